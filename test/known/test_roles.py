import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.known import roles
from heimdall.known.commands import parse_command
from heimdall.system.processes.sessions import find_sessions
from support.tables import proc, table_of

EXAMPLES = {
    roles.MCP: [
        "node playwright-mcp",
        "node mcp-filesystem.js",
        "code-index-mcp",
        "python3 /x/bin/serena start-mcp-server",
        "npm exec @playwright/mcp@latest --headless",
        "npx -y @modelcontextprotocol/server-filesystem /src",
        "node /x/node_modules/.bin/mcp-server-memory",
        "node /x/node_modules/@upstash/context7-mcp/dist/index.js",
        "node /src/weather-mcp/build/index.js",
        "uvx --from git+x mcp-server-git",
        "uv tool run mcp-atlassian==1.2",
        "python3 -m mcp_server_time",
        "python3 -u tools/mcp_server.py",
        "/usr/local/bin/github-mcp-server stdio",
        "python3 /x/bin/heimdall-memory mcp",
    ],
    roles.HEADLESS_BROWSER: [
        "/opt/chrome/chrome --headless=new",
        "/x/chrome-headless-shell",
        "firefox -headless",
        "geckodriver",
    ],
    roles.BROWSER: ["/usr/lib/chromium/chromium --type=renderer"],
    roles.TEST_WORKER: [
        "node (vitest 2)",
        "node /x/node_modules/jest-worker/build/workers/processChild.js",
        "node /x/node_modules/tinypool/dist/entry/process.js",
        "node /x/node_modules/playwright/lib/common/process.js",
        "[pytest-xdist running] test_a.py",
        "python3 -u -c import sys;exec(eval(sys.stdin.readline()))",
    ],
    roles.SHARED: [
        "tmux new -d mcp-server",
        "tmux: server",
        "SCREEN -dm",
        "ssh-agent -s",
        "gpg-agent --daemon",
        "nvim mcp-server.js",
        "/home/dev/.vscode-server/bin/abc/node /home/dev/.vscode-server/bin/abc/out/server-main.js",
    ],
    roles.LANGUAGE_SERVER: ["node /x/node_modules/typescript-language-server/lib/cli.mjs", "gopls"],
    roles.GO_BETWEEN: [
        "sh -c playwright-mcp",
        "fish -c playwright-mcp",
        "npx mcp-server/job.js",
        "npm exec vite",
        "npm run mcp",
        "tail -f mcp-server.log",
    ],
    roles.DAEMON: ["claude daemon run", "claude.exe --bg-pty-host x", "codex app-server", "opencode serve"],
    None: [
        "less mcp-server.log",
        "git checkout start-mcp-server",
        "grep run-mcp-server log",
        "python3 -m evals.mcp",
        "bash deploy-mcp",
        "node /x/node_modules/mcp-tools/scripts/train.js",
        "python3 /x/@work/mcp-tools/crunch.py",
        "python3 scrape_mcp.py",
        "python3 mcp_server_benchmark.py",
        "python3 test_mcp_server.py",
        "bash deploy-mcp.sh",
        "bash restart-mcp-server.sh",
        "python3 train.py --name mcp-server",
        "python3 /src/mcp-research/train.py",
        "python3 /src/mcp-research/main.py",
        "python3 mcp_benchmark.py",
        "python3 test_mcp.py",
        "python3 -m unittest test/mcp",
        "pip install mcp-server-git",
        "postgres -D /data",
        "soffice --headless",
        "grep vitest",
    ],
}


@pytest.mark.parametrize(("line", "role"), [(line, role) for role, lines in EXAMPLES.items() for line in lines])
def test_roles(line, role):
    words = line.split(maxsplit=3 if " -c " in line else -1)
    assert roles.role_of(parse_command(tuple(words))) == role


@pytest.mark.parametrize("line", [line for role in roles.HELPERS for line in EXAMPLES[role]])
def test_every_helper_passes_the_quick_sieve(line):
    argv = tuple(line.split())
    assert roles.possible_helpers({argv, ("python3", "train.py")}) == {argv}


def test_a_command_that_is_all_title_reads_the_same():
    assert roles.role_of(parse_command(("npm exec mcp-remote",))) == roles.MCP
    assert roles.role_of(parse_command(("/opt/chrome/chrome --headless",))) == roles.HEADLESS_BROWSER


@given(st.sampled_from(["python3 train.py", "tail", "cat"]), st.lists(st.sampled_from(EXAMPLES[roles.MCP]) | st.text()))
def test_an_argument_never_makes_a_helper(start, words):
    assert roles.role_of(parse_command((*start.split(), *words))) not in roles.HELPERS


@given(st.sampled_from(["npx", "npm exec", "uv run", "node"]), st.lists(st.text("@/.-=ab ", max_size=6)))
def test_any_command_has_a_name(start, words):
    assert isinstance(roles.program_name(parse_command((*start.split(), *words))), str)


def test_a_session_is_split_into_parts_and_nothing_counts_twice():
    servers = [proc(20 + n, 11, "npm exec @playwright/mcp") for n in range(3)]
    zombies = [proc(50 + n, 11, "", is_zombie=True, rss_bytes=0) for n in range(5)]
    table = table_of(
        proc(10, 1, "node /usr/bin/codex", cwd="/src/app", cpu_seconds=8640),
        proc(11, 10, "/x/codex"),
        *servers,
        proc(30, 20, "node playwright-mcp"),
        proc(31, 30, "chrome --headless"),
        proc(32, 31, "crashpad_handler"),
        proc(40, 11, "bash -c x"),
        proc(41, 40, "claude -p x"),
        proc(42, 41, "rg x"),
        *zombies,
    )
    outer, inner = find_sessions(table)
    assert (outer.agent, outer.project, outer.cpu_pct, inner.pids) == ("codex", "/src/app", 10, [41, 42])
    assert {part: size >> 20 for part, size in outer.bytes_by_part.items()} == {
        "agent": 2,
        "mcp": 4,
        "browsers": 2,
        "other": 1,
    }
    assert outer.warnings == ["3 copies of @playwright/mcp", "5 zombies not waited for"]

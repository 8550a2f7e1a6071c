import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.gate.heavy import why_heavy
from heimdall.gate.workload import parts_of_line
from heimdall.health.own_orphans import Places, is_spawner, own_signature
from heimdall.known import roles
from heimdall.known.commands import OPTIONS, PACKAGE_RUNNERS, parse_command, read_options, started_command
from heimdall.known.hosts import agent_name

PLACES = Places("/home/dev", "/var/hmd", lambda path: False)
RUNNERS = [(program, *verb.split()) for program, verbs in PACKAGE_RUNNERS.items() for verb in verbs if program != "bun"]
STARTS = [*RUNNERS, ("python3",), ("node",), ("bun",), ("deno",), ("sh",)]
GIVE_CODE = {"-c", "-m", "-e", "--eval", "-p", "--print", "--call", "-s", "-n"}
VALUES = st.text() | st.sampled_from(["mcp", "mcp-server-git", "start-mcp-server", "mock_cp.py", "run", "--", "-c"])


def parsed(line):
    return parse_command(tuple(line.split()))


@pytest.mark.parametrize(
    "line",
    [
        "uv run --extra mcp python train.py",
        "uv run --group mcp python train.py",
        "uv run --env-file .env.mcp python train.py",
        "uv --directory start-mcp-server run train.py",
        "npm exec --workspace mcp-server -- python train.py",
        "npx -c true mcp-server-git",
        "bun --cwd mcp-server app.js",
        "claude -p mcp",
    ],
)
def test_an_options_value_is_no_server(line):
    assert roles.role_of(parsed(line)) != roles.MCP


@pytest.mark.parametrize(
    "line",
    [
        "npx -w web mcp-server-git",
        "npx -yq --prefer-offline mcp-server-git@1",
        "npx --unknown=1 mcp-server-git",
        "node /usr/lib/node_modules/npm/bin/npx-cli.js --yes mcp-server-git",
        "npm exec mcp-server-git",
        "npm --silent exec --yes -- mcp-server-git",
        "pnpm --silent dlx mcp-server-git",
        "yarn dlx -q mcp-server-git",
        "bunx --bun mcp-server-git",
        "uv run --extra dev mcp-server-git",
        "uv run --with httpx mcp-server-git",
        "uv --directory /src run --frozen --no-sync mcp-server-git",
        "uvx -q -p3.12 --refresh mcp-server-git",
        "pipx run --no-cache --spec x mcp-server-git",
        "node --no-warnings --max-old-space-size=512 -r x /x/mcp-server-git",
        "python3 -uB -X utf8 -m mcp-server-git --unknown",
    ],
)
def test_a_server_is_known_behind_options(line):
    assert (roles.program_name(parsed(line)), roles.role_of(parsed(line))) == ("mcp-server-git", roles.MCP)


@pytest.mark.parametrize(
    "line",
    [
        "node --unknown mcp-server.js app.js",
        "node --unknown /usr/bin/npx mcp-server-git",
        "uv run --unknown mcp python train.py",
        "uv --unknown run mcp-server-git",
        "npx -yZ mcp-server-git train",
        "npm exec --unknown vite",
        "python3 -Z mock_cp.py train.py",
        "python3 --unknown /var/hmd/x.py train.py",
        "bash --unknown heimdall-presence beat",
    ],
)
def test_an_unknown_option_proves_nothing(line):
    assert (roles.role_of(parsed(line)), own_signature(parsed(line), PLACES)) == (None, None)
    assert not is_spawner(parsed(line))


def test_a_guess_is_enough_to_spare_or_to_wait():
    assert roles.role_of(parsed("node --unknown tsserver.js")) == roles.LANGUAGE_SERVER
    assert agent_name(parsed("node --unknown /usr/bin/claude")) == "claude"
    assert any(map(why_heavy, parts_of_line("uv run --unknown pytest")))


def options_of(program):
    """Lists of its known options, each spelled as one or two words."""
    names = [name for name in OPTIONS[program].split() if name.rstrip("=") not in GIVE_CODE]
    flags = st.sampled_from([[name] for name in names if not name.endswith("=")])
    valued = st.sampled_from([name[:-1] for name in names if name.endswith("=")])
    apart = st.tuples(valued, VALUES).map(list)
    joined = apart.map(lambda pair: ["=".join(pair)])
    return st.lists(flags | apart | joined, max_size=4).map(lambda found: [word for words in found for word in words])


@pytest.mark.parametrize("start", STARTS, ids=" ".join)
@given(data=st.data(), target=st.sampled_from(["train.py", "mcp-server-git", "mock_cp.py"]))
def test_known_options_with_any_values_never_change_what_runs(start, data, target):
    words = [word for own in start for word in (own, *data.draw(options_of(start[0])))]
    plain, dressed = parse_command((*start, target)), parse_command((*words, target))
    assert dressed.is_sure and roles.program_name(dressed) == target
    assert (roles.role_of(dressed) in roles.HELPERS) == (roles.role_of(plain) in roles.HELPERS)
    assert own_signature(dressed, PLACES) == own_signature(plain, PLACES)


@pytest.mark.parametrize("start", STARTS, ids=" ".join)
@given(st.lists(VALUES, max_size=4))
def test_nothing_after_an_unknown_option_is_a_helper_or_ours(start, words):
    command = parse_command((*start, "--unknown", *words))
    assert roles.role_of(command) not in roles.HELPERS and own_signature(command, PLACES) is None


@given(st.sampled_from(sorted(OPTIONS)), st.lists(st.text("-+=cmuWo ", max_size=5) | VALUES))
def test_the_operands_are_always_the_last_words(program, words):
    for reading in filter(None, (read_options(program, words), started_command(program, words))):
        assert reading.operands == words[len(words) - len(reading.operands) :]


@pytest.mark.parametrize(
    ("line", "started"),
    [
        ("env -u X hook", ["hook"]),
        ("timeout -k 1 5 hook --host x", ["hook", "--host", "x"]),
        ("uv tool run --from x hook", ["hook"]),
        ("uv sync", None),
        ("bun agent.js", None),
    ],
)
def test_what_a_wrapper_starts(line, started):
    program, *arguments = line.split()
    reading = started_command(program, arguments)
    assert (reading and reading.operands) == started

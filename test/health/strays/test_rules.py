import pytest

from heimdall.health.never_end import Immunity
from heimdall.health.protect import ProtectList
from heimdall.health.strays.evidence import Records
from heimdall.health.strays.rules import StrayRules
from heimdall.health.strays.session_owners import Owner
from heimdall.system.processes.parentage import find_adopted
from heimdall.system.processes.streams import CHANNEL, FILE, NOTHING, TERMINAL, Streams
from support.tables import CALLER, proc, table_of

DEAD, HIDDEN, PORT = {"CLAUDE_PID": "40"}, 41, 77
CUT_OFF, ATTACHED = (Streams((CHANNEL, CHANNEL, TERMINAL), is_closed) for is_closed in (True, False))
PIPED_TO_A_LOG, IN_USE = Streams((CHANNEL, FILE, FILE), True), Streams((TERMINAL,) * 3, False)
UNDER_NOHUP = Streams((NOTHING, FILE, FILE), False)
SERVER = "node mcp-server.js"
OWNERS = {"ended": [Owner(40, 40, "codex")], "resumed": [Owner(40, 40, "codex"), Owner(30, 30, "codex")]}
RECORDS = Records(OWNERS, lambda pid: pid != HIDDEN, {"listed": 30, "stale": 40})


class MadeUpProbes:
    def __init__(self, table):
        self.detail = table.source.detail

    def ports(self, process):
        return {8080} if process.pid == PORT else set()

    def serves_locally(self, process):
        return False

    def streams(self, process):
        return self.detail(process.pid, "streams")

    def client(self, process, among):
        return next((other.pid for other in among if other.pid == self.detail(process.pid, "client")), None)

    def feeds_a_pipeline(self, process):
        return self.detail(process.pid, "is_piped_on")

    def seconds_since_output(self, process):
        return self.detail(process.pid, "wrote")

    def possible_spinners(self):
        return {}


def verdict(*rows):
    table = table_of(proc(30, 0, "anything"), proc(60, 0, "claude"), *rows)
    immunity = Immunity(table, ProtectList(["precious*"]))
    rules = StrayRules(table, immunity, RECORDS, MadeUpProbes(table))
    adopted = find_adopted(table)
    strays, spared = rules.judge_all(adopted + rules.find_suspected(adopted))
    found = [stray.confidence for stray in strays if stray.root.pid == 50]
    return next(iter(found + [match.reason for match in spared if match.process.pid == 50]), None)


@pytest.mark.parametrize(
    ("expected", "rows"),
    [
        ("proven", [proc(50, 1, SERVER, env=DEAD)]),
        ("proven", [proc(50, 1, SERVER, env={"OPENCODE_PID": "40"})]),
        ("proven", [proc(50, 1, SERVER, env={"CLAUDE_PID": "60"})]),
        ("proven", [proc(50, 1, SERVER, env={"CODEX_THREAD_ID": "ended"})]),
        ("proven", [proc(50, 1, "sh -c x", env=DEAD), proc(51, 50, "chrome --headless", env=None)]),
        ("proven", [proc(45, 0, "unknown-subreaper", sid=45), proc(50, 45, SERVER, env=DEAD, sid=40)]),
        ("proven", [proc(50, 1, SERVER, env=DEAD), proc(51, 50, "gopls")]),
        ("proven", [proc(50, 1, SERVER, streams=CUT_OFF, has_terminal=True, env={"CLAUDE_PID": "30"})]),
        ("proven", [proc(50, 1, "uv tool uvx serena mcp", streams=CUT_OFF)]),
        (
            "proven",
            [proc(50, 1, "npx -y kit", streams=CUT_OFF), proc(51, 50, "kit --transport stdio", streams=CUT_OFF)],
        ),
        ("proven", [proc(50, 1, "podman run --rm -i mcp/fetch", streams=CUT_OFF)]),
        ("likely", [proc(50, 1, "pytest -n 2", env=DEAD, wrote=3), proc(51, 50, "[pytest-xdist running]")]),
        ("likely", [proc(50, 1, "pytest -n 2", env=DEAD, is_piped_on=True), proc(51, 50, "[pytest-xdist idle]")]),
        ("proven", [proc(50, 1, "pytest -n 2", env=DEAD, wrote=4000), proc(51, 50, "[pytest-xdist idle]")]),
        ("proven", [proc(50, 1, "[pytest-xdist idle]", env=DEAD, wrote=3)]),
        ("likely", [proc(50, 1, "python3 sync-mcp.py", env=DEAD, streams=UNDER_NOHUP, wrote=3)]),
        ("proven", [proc(50, 1, SERVER, env=DEAD, streams=UNDER_NOHUP, age=600, wrote=599)]),
        ("proven", [proc(50, 1, SERVER, streams=CUT_OFF, wrote=3)]),
        ("likely", [proc(50, 1, "docker run --unheard-of mcp -i x", streams=CUT_OFF, env=DEAD)]),
        ("likely", [proc(50, 1, "kit mcp", streams=PIPED_TO_A_LOG, env=DEAD)]),
        ("likely", [proc(50, 1, "make mcp", streams=CUT_OFF, env=DEAD)]),
        ("likely", [proc(50, 1, "kit mcp add x", streams=CUT_OFF, env=DEAD)]),
        ("likely", [proc(50, 1, SERVER, streams=ATTACHED)]),
        (
            "likely",
            [proc(50, 1, "sh -c x"), proc(51, 50, SERVER, streams=CUT_OFF), proc(52, 50, SERVER, streams=ATTACHED)],
        ),
        ("likely", [proc(50, 1, "/x/cursor-agent/versions/1/node /x/cursor-agent/versions/1/index.js worker-server")]),
        ("holds its stdin", [proc(50, 1, SERVER, streams=ATTACHED, client=60, env=DEAD)]),
        ("has a terminal", [proc(50, 1, "xterm"), proc(51, 50, "claude", has_terminal=True, streams=IN_USE)]),
        ("desktop app", [proc(50, 1, "/Applications/Codex.app/Contents/MacOS/Codex"), proc(51, 50, "codex")]),
        ("likely", [proc(50, 1, "node weather/build/index.js", streams=CUT_OFF)]),
        (None, [proc(50, 1, "python3 crawl.py", streams=CUT_OFF, is_piped_on=True)]),
        ("likely", [proc(50, 1, SERVER, streams=CUT_OFF, is_piped_on=True)]),
        ("likely", [proc(50, 1, SERVER, streams=PIPED_TO_A_LOG)]),
        ("likely", [proc(50, 1, "pytest"), proc(51, 50, SERVER, streams=CUT_OFF)]),
        ("likely", [proc(50, 1, SERVER, streams=CUT_OFF), proc(51, 50, "firefox https://login")]),
        ("likely", [proc(50, 1, SERVER, streams=CUT_OFF), proc(51, 50, "python3 simulate.py", sid=51)]),
        ("proven", [proc(50, 1, SERVER, streams=CUT_OFF), proc(51, 50, "chrome --remote-debugging-pipe", sid=51)]),
        ("proven", [proc(50, 1, "java -Xmx1g -jar weather-mcp-server-1.jar", streams=CUT_OFF)]),
        ("proven", [proc(50, 1, "gopls mcp", streams=CUT_OFF)]),
        ("has a terminal", [proc(50, 1, SERVER, streams=CUT_OFF), proc(51, 50, "bash", sid=51, has_terminal=True)]),
        ("likely", [proc(50, 1, SERVER)]),
        ("likely", [proc(50, 30, SERVER, env=DEAD)]),
        ("likely", [proc(50, 1, "claude"), proc(51, 50, "gopls")]),
        ("likely", [proc(50, 1, "python3 train.py", env=DEAD), proc(51, 50, "chrome --headless", env=DEAD)]),
        ("likely", [proc(50, 1, "sh -c x", env=DEAD), proc(51, 50, SERVER), proc(52, 50, "postgres")]),
        ("likely", [proc(50, 1, SERVER, env=DEAD | {"GEMINI_CLI": "1"})]),
        ("editor's server", [proc(50, 1, "gopls", env=DEAD)]),
        ("likely", [proc(50, 1, "node (vitest 2)", env=None)]),
        ("likely", [proc(50, 1, SERVER, env={"CLAUDE_CODE_SESSION_ID": "cleared"})]),
        ("likely", [proc(50, 1, SERVER, env={"CLAUDE_CODE_SESSION_ID": "stale"})]),
        ("likely", [proc(50, 1, "python3 train.py", env=DEAD)]),
        ("likely", [proc(50, 1, "postgres", env={"GEMINI_CLI": "1"})]),
        ("likely", [proc(50, 1, "python3 -", env=DEAD)]),
        ("likely", [proc(50, 1, SERVER, env=DEAD), proc(PORT, 50, "node worker.js")]),
        ("likely", [proc(50, 1, "claude -p x", env=DEAD), proc(51, 50, SERVER, env=DEAD)]),
        ("likely", [proc(50, 1, "claude"), proc(51, 50, "bash", env={"CLAUDE_PID": "50"})]),
        ("is alive", [proc(50, 1, SERVER, env={"CLAUDE_PID": "30"})]),
        ("is alive", [proc(50, 1, SERVER, env={"CODEX_THREAD_ID": "resumed"})]),
        ("is alive", [proc(50, 1, SERVER, env=DEAD | {"CLAUDE_CODE_SESSION_ID": "listed"})]),
        ("is alive", [proc(50, 1, SERVER, env=DEAD), proc(51, 50, "x", env={"OPENCODE_PID": "30"})]),
        ("cannot be seen", [proc(50, 1, SERVER, env={"CLAUDE_PID": str(HIDDEN)})]),
        ("is no pid", [proc(50, 1, SERVER, env={"CLAUDE_PID": "-1"})]),
        ("another pid namespace", [proc(50, 1, SERVER, env=DEAD, same_namespace=False)]),
        ("may not be inspected", [proc(50, 1, SERVER, env=None, same_namespace=None)]),
        ("shared program", [proc(50, 1, "tmux", env=DEAD), proc(51, 50, SERVER, env=DEAD)]),
        ("shared program", [proc(50, 1, SERVER, env=DEAD), proc(51, 50, "vim notes")]),
        ("own daemon", [proc(50, 1, "claude daemon run")]),
        ("has a terminal", [proc(50, 1, "claude", has_terminal=True)]),
        ("has a terminal", [proc(50, 1, SERVER, env=DEAD), proc(51, 50, "bash", has_terminal=True)]),
        ("main process", [proc(50, 1, SERVER, env=DEAD, group="/system.slice/mcp.service")]),
        ("another user's", [proc(50, 1, SERVER, env=DEAD, mine=False)]),
        ("another user's", [proc(50, 1, SERVER, env=DEAD), proc(51, 50, "x", mine=False)]),
        ("protect list", [proc(50, 1, SERVER, env=DEAD), proc(51, 50, "precious-job")]),
        ("younger", [proc(50, 1, SERVER, env=DEAD, age=599)]),
        ("ancestors", [proc(50, 1, "claude"), proc(CALLER, 50, "heimdall-cleanup")]),
        ("Heimdall's own", [proc(50, 1, "python3 /x/heimdall-cleanup --auto", env=DEAD)]),
        ("live agent", [proc(1, 0, "claude"), proc(50, 1, SERVER, env=DEAD)]),
        ("under tmux", [proc(44, 0, "tmux"), proc(45, 44, "tini -s x"), proc(50, 45, SERVER, env=DEAD)]),
        (None, [proc(45, 0, "supervisor", env=DEAD), proc(50, 45, SERVER, env=DEAD)]),
        (None, [proc(44, 0, "bash", sid=44), proc(45, 44, "daemon", sid=45), proc(50, 45, SERVER, sid=44)]),
        (None, [proc(50, 1, "python3 train.py")]),
    ],
)
def test_verdicts(expected, rows):
    found = verdict(*rows)
    assert found == expected or (expected and found and expected in found)

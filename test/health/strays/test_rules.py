import pytest

from heimdall.health.never_end import Immunity
from heimdall.health.protect import ProtectList
from heimdall.health.strays.evidence import Records
from heimdall.health.strays.rules import StrayRules
from heimdall.health.strays.session_owners import Owner
from heimdall.system.processes.parentage import find_adopted
from support.tables import CALLER, proc, table_of

DEAD, HIDDEN, PORT = {"CLAUDE_PID": "40"}, 41, 77
SERVER = "node mcp-server.js"
OWNERS = {"ended": [Owner(40, 40, "codex")], "resumed": [Owner(40, 40, "codex"), Owner(30, 30, "codex")]}
RECORDS = Records(OWNERS, lambda pid: pid != HIDDEN, {"listed": 30, "stale": 40})


def verdict(*rows):
    table = table_of(proc(30, 0, "anything"), proc(60, 0, "claude"), *rows)
    immunity = Immunity(table, ProtectList(["precious*"]))
    rules = StrayRules(table, immunity, RECORDS, lambda pid: {8080} if pid == PORT else set())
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

import os

import pytest

from heimdall.gate.peaks import need_of
from heimdall.gate.workload import parts_of_line
from heimdall.health.checkup import check_health
from support.tables import proc, table_of


def decide():
    check_health(
        table_of(
            proc(10, 1, "python3 mock_cp.py"),
            proc(11, 1, "python3 mock_cp.py", mine=False),
            proc(12, 1, "python3 -Z mock_cp.py"),
            proc(13, 1, "node mcp-server.js"),
            proc(14, 1, "node mcp-server.js", same_namespace=False),
            proc(15, 1, "node --unknown mcp-server.js"),
        )
    )
    for line in ("ls", "npm run build"):
        need_of("", parts_of_line(line), None)


@pytest.mark.parametrize(
    "parts",
    [
        ("health.grade", "section='procs'", "decision='ok'", "within its thresholds"),
        ("health.orphan", "pid=10", "decision='ours'", "runs mock_cp.py"),
        ("health.orphan", "pid=11", "decision='spared'", "another user's"),
        ("health.orphan", "pid=12", "decision='not ours'", "unknown option"),
        ("health.role", "decision='MCP server'", "runs mcp-server.js"),
        ("health.role", "decision='none'", "unknown option"),
        ("health.stray", "pid=13", "decision='likely'", "MCP server"),
        ("health.stray", "pid=14", "decision='spared'", "another pid namespace"),
        ("health.stray", "pid=15", "decision='no stray'"),
        ("gate.need", "decision='light'"),
        ("gate.need", "decision='heavy'", "the script build"),
    ],
    ids=" ".join,
)
def test_each_decision_is_explained(parts, monkeypatch, capsys):
    monkeypatch.setenv("HEIMDALL_LOG", "debug")
    decide()
    assert any(all(part in line for part in parts) for line in capsys.readouterr().err.splitlines())


def test_nothing_is_said_unasked(capsys):
    assert "HEIMDALL_LOG" not in os.environ
    decide()
    assert capsys.readouterr() == ("", "")

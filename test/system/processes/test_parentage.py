import pytest

from heimdall.health.never_end import Immunity
from heimdall.health.protect import ProtectList
from heimdall.system import tools
from heimdall.system.processes.parentage import find_orphans
from heimdall.system.processes.services import Launchd
from heimdall.system.processes.table import ProcessTable
from support.tables import CALLER, proc, table_of


def orphans(*rows):
    return {process.pid for process in find_orphans(table_of(*rows))}


@pytest.mark.parametrize(
    ("command", "name", "adopts"),
    [
        ("/lib/systemd/systemd --user", "systemd", True),
        ("/init", "Relay(318)", True),
        ("tini -s -- bash", "tini", True),
        ("tini -sg bash", "tini", True),
        ("tini -- bash -s", "tini", False),
        ("tini bash -s", "tini", False),
        ("tini -p SIGTERM -s bash", "tini", True),
        ("/init", "Relay(20)", False),
        ("/init", "SessionLeader", False),
        ("bash", "bash", False),
        ("vim systemd --user", "vim", False),
    ],
)
def test_adopters(command, name, adopts):
    assert (20 in orphans(proc(10, 1, command, name=name), proc(20, 10, "python3 x"))) is adopts


def test_the_command_that_an_init_launched_is_no_orphan():
    init = proc(1, 0, "/sbin/docker-init -- sh -c x", sid=1)
    assert orphans(init, proc(7, 1, "python3 mock_cp.py", pgid=7, sid=1), proc(8, 1, "python3 x", pgid=7)) == {8}


@pytest.mark.parametrize("agent", ["claude", "node /usr/lib/node_modules/@google/gemini-cli/dist/index.js"])
def test_children_of_an_agent_that_is_pid_1_are_no_orphans(agent):
    assert orphans(proc(1, 0, agent), proc(5, 1, "python3 mock_cp.py")) == set()


def test_a_zombie_is_no_orphan():
    assert orphans(proc(5, 1, "python3", is_zombie=True)) == set()


def test_orphans_are_found_when_pid_1_is_hidden():
    table = table_of(proc(5, 1, "python3 x"))
    assert [p.pid for p in find_orphans(ProcessTable([table.by_pid[5]], table.source, CALLER))] == [5]


def test_who_is_immune():
    unit, terminal = "/system.slice/mock.service", "/user.slice/user@1000.service/app.slice/terminal.service"
    table = table_of(
        proc(5, 1, "python3 mock_cp.py", group=unit),
        proc(6, 1, "terminal", group=terminal),
        proc(7, 1, "python3 mock_cp.py", group=terminal),
        proc(8, 1, "python3 mock_cp.py", group=terminal, env={"SYSTEMD_EXEC_PID": "8"}),
        proc(9, 1, "python3 mock_cp.py", group="/user.slice/user@1000.service/app.slice/tab.scope"),
        proc(10, 1, "python3 mock_cp.py", mine=False),
        proc(11, 1, "python3 mock_cp.py", mine=None),
        proc(12, 1, "python3 mock_cp.py"),
        proc(CALLER, 12, "heimdall-sysmon"),
    )
    immunity = Immunity(table, ProtectList())
    assert {pid for pid in range(5, 13) if not immunity.objection(table.by_pid[pid])} == {7, 9}


@pytest.mark.parametrize(
    ("listing", "unprotected"),
    [("PID\tStatus\tLabel\n-\t0\tcom.a\n5\t0\tcom.b\n", {7}), (None, set()), ("Could not connect", set())],
)
def test_launchd_jobs_and_their_descendants(listing, unprotected, monkeypatch):
    monkeypatch.setattr(tools, "ask_tool", lambda *argv: listing)
    table = table_of(proc(5, 1, "job"), proc(6, 5, "worker"), proc(7, 1, "orphan"))
    assert {pid for pid in (5, 6, 7) if not Launchd(table).objection(table.by_pid[pid])} == unprotected

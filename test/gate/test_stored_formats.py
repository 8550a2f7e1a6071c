"""What each version stored still opens."""

import fcntl
import os
import shutil
import sqlite3
from contextlib import closing

from heimdall.base.units import MIB
from heimdall.gate import peaks
from support import CHECKOUT
from support.gate import gate_json

FROZEN = CHECKOUT / "test/compat/gate-v1"


def test_version_1_store(home, monkeypatch):
    (home / ".heimdall").mkdir()
    with closing(sqlite3.connect(home / ".heimdall/gate.db")) as connection:
        connection.executescript((FROZEN / "gate.sql").read_text())
    past = gate_json("history")
    assert [entry["approach"] for entry in past["verdicts"]] == ["green: 50% used, cap=4", "yellow: 80% used, cap=2"]
    assert past["verdicts"][1]["metadata"] == {"used_mb": 6400, "total_mb": 8000, "pct": 80, "swap_mb": 12}
    assert gate_json()["memory_ids"] == [3]
    monkeypatch.chdir("/")
    assert peaks.measured_peak({peaks.command_key(os.getcwd(), ["make", "all"]): 5}) == 9211904


def test_version_1_ticket_of_a_job_that_runs_through_an_upgrade(home):
    (home / ".heimdall/gate-jobs").mkdir(parents=True)
    with open(shutil.copy(FROZEN / "d933ca3dd726fa5d.ticket", home / ".heimdall/gate-jobs")) as ticket:
        fcntl.flock(ticket, fcntl.LOCK_EX)
        (holder,) = gate_json("status")["holders"]
    assert (holder["command"], holder["need_bytes"], holder["used_bytes"]) == ("make all", 320 * MIB, MIB)
    assert gate_json("status")["holders"] == []


def test_version_2_ticket_of_a_tool_call_lives_on_its_lease(home):
    (home / ".heimdall/gate-jobs").mkdir(parents=True)
    ticket = shutil.copy(FROZEN.with_name("gate-v2") / "61af852a189c6d2f.ticket", home / ".heimdall/gate-jobs")
    (holder,) = gate_json("status")["holders"]
    assert (holder["command"], holder["host"], holder["session"]) == ("npm test", "claude", "9b761896")
    os.utime(ticket, (0, 0))
    assert gate_json("status")["holders"] == []

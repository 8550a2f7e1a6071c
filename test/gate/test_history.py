import os
import random
import sqlite3
import stat
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from heimdall.base.units import MIB
from heimdall.gate import history
from heimdall.gate.database import StoreError, database_path
from heimdall.gate.verdict import judge
from heimdall.system.memory.record import Memory
from support import isolation
from support.commands import run, script
from support.gate import gate_json


def entry_at(pct):
    memory = Memory(total_bytes=100 * MIB, available_bytes=(100 - pct) * MIB, swap_used_bytes=7 * MIB)
    return history.entry_for(judge(memory))


def assert_verdict_survives(said):
    done = run("heimdall-gate", "--json", env={"HMD_GATE_RED_PCT": 0})
    assert done.returncode == 2 and '"zone":"red"' in done.stdout and '"memory_ids":[]' in done.stdout
    assert said in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("pcts", "trend"),
    [
        ([], None),
        ([50], "stable"),
        ([50, 53, 54], "stable"),
        ([50, 53, 55], "degrading"),
        ([74, 74, 75], "degrading"),
        ([95, 80, 50], "improving"),
        ([60, 55], "improving"),
        ([10, 95, 95, 95], "stable"),
    ],
)
def test_trend(pcts, trend):
    assert history.trend([entry_at(pct) for pct in pcts]) == trend


def test_stored_fields():
    for pct in (50, 80, 95):
        history.record(entry_at(pct))
    assert [entry.score for entry in history.recent(9)] == [1.0, 0.5, 0.0]
    assert history.recent(1)[0][2:] == (
        "red",
        "meta-memory-guardian",
        "meta-memory-guardian zone",
        "red: 95% used, cap=1",
        0.0,
        ["memory", "gate", "ram"],
        {"used_mb": 95, "total_mb": 100, "pct": 95, "swap_mb": 7},
    )
    assert stat.S_IMODE(os.stat(database_path()).st_mode) == 0o600


def test_only_the_newest_are_kept(monkeypatch):
    monkeypatch.setattr(history, "MAX_VERDICTS", 4)
    for pct in range(10):
        history.record(entry_at(pct))
    with closing(sqlite3.connect(database_path())) as connection:
        assert connection.execute("SELECT id FROM verdicts").fetchall() == [(7,), (8,), (9,), (10,)]


def test_a_home_with_an_odd_name(monkeypatch, tmp_path):
    monkeypatch.setenv("HEIMDALL_HOME", str(tmp_path / "a b?c#d%20\n\udcff"))
    history.record(entry_at(50))
    assert [entry.pct for entry in history.recent(5)] == [50]


def test_no_record_writes_nothing_but_still_gives_the_trend(home):
    assert gate_json("--no-record")["memory_ids"] == []
    assert list(home.iterdir()) == []
    history.record(entry_at(1))
    before = {path: path.read_bytes() for path in (home / ".heimdall").iterdir()}
    assert gate_json("--no-record", env={"HMD_GATE_RED_PCT": 0})["trend"] == "degrading"
    assert {path: path.read_bytes() for path in (home / ".heimdall").iterdir()} == before


def test_twenty_first_verdicts_at_once_make_one_store():
    callers = [subprocess.Popen([script("heimdall-gate"), "--json"], stdout=subprocess.PIPE) for _ in range(20)]
    outputs = [caller.communicate()[0] for caller in callers]
    assert all(b'"zone"' in output for output in outputs)
    assert len(history.recent(99)) == sum(b'"memory_ids":[]' not in output for output in outputs) > 0


def test_a_busy_store():
    history.record(entry_at(50))
    with closing(sqlite3.connect(database_path())) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        assert_verdict_survives("locked")


@pytest.mark.parametrize("kept_bytes", [0, 4096])
def test_a_damaged_store_is_set_aside(kept_bytes):
    history.record(entry_at(50))
    path = Path(database_path())
    damaged = path.read_bytes()[:kept_bytes] + b"\xff" * 8192
    path.write_bytes(damaged)
    assert run("heimdall-gate", "history").returncode == 1
    assert gate_json()["memory_ids"] == [1]
    assert Path(f"{path}.damaged").read_bytes() == damaged


def test_damage_anywhere_in_the_file_is_at_worst_a_store_error():
    for pct in (10, 20, 30):
        history.record(entry_at(pct))
    path = Path(database_path())
    sound = path.read_bytes()
    places = [index for index, byte in enumerate(sound) if byte or index < 100]
    stored = 0
    for index in random.Random(4).sample(places, 300):
        path.write_bytes(sound[:index] + b"\xff" + sound[index + 1 :])
        with suppress(StoreError):
            history.trend(history.recent(3))
        with suppress(StoreError):
            stored += history.record(entry_at(40))[-1].pct == 40
    assert stored > 280


def test_a_damaged_row_is_passed_over():
    for pct in (10, 20, 30):
        history.record(entry_at(pct))
    with closing(sqlite3.connect(database_path())) as connection:
        connection.executescript(
            "UPDATE verdicts SET tags = '[' WHERE id = 1; UPDATE verdicts SET score = 'x' WHERE id = 2"
        )
    assert [entry.pct for entry in history.recent(9)] == [30]


def test_a_newer_store_is_left_alone():
    history.record(entry_at(50))
    with closing(sqlite3.connect(database_path())) as connection:
        connection.execute("PRAGMA user_version = 2")
    assert_verdict_survives("a newer Heimdall wrote it")


def test_a_fifo_in_place_of_the_store(home):
    (home / ".heimdall").mkdir()
    os.mkfifo(database_path())
    assert_verdict_survives("not a regular file")


@pytest.mark.isolated
@pytest.mark.parametrize(("flags", "said"), [(1, "Read-only"), (0, "full")])
def test_an_unwritable_store(home, flags, said):
    isolation.mount("tmpfs", str(home), "tmpfs", flags=flags, options="size=4k")
    assert_verdict_survives(said)

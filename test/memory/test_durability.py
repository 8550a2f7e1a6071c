"""Real processes against one file: many at once, killed, and out of disk."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from support import isolation
from support.commands import run, script
from support.memory import (
    add_as_original,
    insight,
    json_lines,
    memory,
    memory_in_process,
    memory_json,
    original_store,
    sql,
)

MS_RDONLY, MS_REMOUNT = 1, 32
# Each row is a transaction of its own, and is acknowledged with a line. The store is opened anew every ten rows.
WRITER = """
import sys
from heimdall.memory import records
from heimdall.memory.store import open_store

name = sys.argv[1]
for first in range(0, int(sys.argv[2]), 10):
    with open_store("memory.db", create=True) as db:
        print(records.add_insight(db, "shared", "sre", f"{name} {first}"), flush=True)
        for number in range(first + 1, first + 10):
            print(records.add_interaction(db, "shared", f"{name} {number}", "Billing API uses Redis."), flush=True)
"""
# A test run in the background inherits an ignored SIGINT.
INTERRUPTIBLE = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); print(flush=True)"
READER = """
import os, time
from heimdall.cli.memory.verbs import searching, writing
from heimdall.cli.memory.call import Call

no_filters = dict.fromkeys(("category", "session", "since", "until"))
while not os.path.exists("done"):
    searching.recall(Call("memory.db", True), ["billing w3"], False, "10", "8000", False, **no_filters)
    writing.complete(Call("memory.db", True), "shared")
    time.sleep(0.3)
"""


def python(code, *arguments, stdout=subprocess.DEVNULL):
    return subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=stdout)


def stored_texts():
    return [text for (text,) in sql("SELECT request FROM interactions UNION ALL SELECT insight_text FROM insights")]


def assert_intact():
    assert memory_in_process("check").endswith(": ok\n")


def kill_once_writing(*arguments):
    """SIGKILL the command when its log shows that a large transaction is under way."""
    process = subprocess.Popen([script("heimdall-memory"), *arguments], stdout=subprocess.DEVNULL)
    log = Path("memory.db-wal")
    while process.poll() is None and not (log.exists() and log.stat().st_size > 100_000):
        time.sleep(0.001)
    process.kill()
    assert process.wait() == -9


def test_sixteen_writers_lose_nothing_while_others_query_and_complete():
    readers = [python(READER) for _ in range(2)]
    writers = [python(WRITER, f"w{number}", "200") for number in range(16)]
    codes = [writer.wait() for writer in writers]
    Path("done").touch()
    assert codes + [reader.wait() for reader in readers] == [0] * 18
    assert sorted(stored_texts()) == sorted(f"w{writer} {row}" for writer in range(16) for row in range(200))
    memory("complete", "shared")
    assert sql("SELECT count(*), count(DISTINCT rel_id) FROM citations") == [(16 * 180, 1)]
    assert_intact()


@pytest.mark.parametrize("prepare", [lambda: None, original_store], ids=["new", "version 0"])
def test_twenty_commands_at_once_make_or_migrate_one_store(prepare):
    prepare()
    argv = [script("heimdall-memory"), "add-insight", "s", "sre"]
    processes = [subprocess.Popen([*argv, f"row {number}"], stdout=subprocess.DEVNULL) for number in range(20)]
    assert [process.wait() for process in processes] == [0] * 20
    assert sql("SELECT count(*) FROM insights WHERE session_id = 's'") == [(20,)]


def test_every_acknowledged_row_survives_kill_9():
    acknowledged = []
    for attempt in range(5):
        with python(WRITER, f"w{attempt}", "100000", stdout=subprocess.PIPE) as writer:
            answers = [writer.stdout.readline() for _ in range(5)]
            time.sleep(attempt * 0.003)
            writer.kill()
            answers += writer.stdout.readlines()
        acknowledged += [f"w{attempt} {number}" for number, line in enumerate(answers) if line.endswith(b"\n")]
    assert len(acknowledged) >= 25 and set(acknowledged) <= set(stored_texts())
    assert_intact()


def test_a_killed_import_is_all_or_nothing():
    memory("add-insight", "s", "sre", "earlier")
    Path("in.jsonl").write_text(json_lines(*(insight(f"row {number} " + "x" * 500) for number in range(3000))))
    kill_once_writing("import", "in.jsonl")
    assert len(stored_texts()) in (1, 3001)
    memory_in_process("import", "in.jsonl")
    assert len(stored_texts()) == 3001
    assert_intact()


def test_a_killed_migration_is_finished_by_the_next_command():
    original_store(f"row number{number}" for number in range(8000))
    before = stored_texts()
    kill_once_writing("init")
    assert stored_texts() == before
    assert memory_json("query", "number7999")["results"][0]["text"] == "row number7999"
    assert_intact()


def test_ctrl_c_ends_a_wait_for_the_lock(db):
    db.execute("BEGIN IMMEDIATE")
    with python(INTERRUPTIBLE + WRITER, "w", "1", stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        time.sleep(0.5)
        writer.send_signal(signal.SIGINT)
        assert writer.wait(timeout=30) == -signal.SIGINT


def fill_disk():
    with pytest.raises(OSError, match="No space"), open("ballast", "wb", buffering=0) as file:
        while True:
            file.write(b"x" * 4096)


@pytest.mark.isolated
def test_a_full_disk_loses_nothing_and_can_still_be_read():
    os.mkdir("small")
    isolation.mount("tmpfs", "small", "tmpfs", options="size=1m")
    os.chdir("small")
    acknowledged = []
    while (
        done := run("heimdall-memory", "add-insight", "s", "sre", "-", "--json", stdin="kept " * 9000)
    ).returncode == 0:
        acknowledged.append(json.loads(done.stdout)["id"])
    assert done.returncode == 1 and "full" in done.stderr and done.stdout == ""
    fill_disk()
    assert sorted(hit["id"] for hit in memory_json("query", "kept")["results"]) == acknowledged != []
    memory("import", "-", stdin=json_lines(insight("late")), code=1)
    isolation.mount("tmpfs", ".", "tmpfs", flags=MS_REMOUNT, options="size=8m")
    assert len(stored_texts()) == len(acknowledged)
    assert_intact()


@pytest.mark.isolated
def test_a_read_only_disk_can_be_searched_whatever_the_version():
    os.mkdir("frozen")
    isolation.mount("tmpfs", "frozen", "tmpfs")
    original_store(path="frozen/v0.db")
    memory("init", "--db", "frozen/v1.db")
    add_as_original(["Terraform state is locked"], "frozen/v1.db")
    isolation.mount("tmpfs", "frozen", "tmpfs", flags=MS_REMOUNT | MS_RDONLY)
    for path in ("frozen/v0.db", "frozen/v1.db"):
        assert len(memory_json("query", "terraform", "--db", path)["results"]) == 1
        assert path in memory("forget", "insight", "1", "--db", path, code=1).stderr

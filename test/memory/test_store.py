import os
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path

import pytest

from heimdall.base.errors import HeimdallError
from heimdall.memory import brief, location, records
from heimdall.memory.schema import ddl, models, versions
from heimdall.memory.schema.text_tables import KINDS
from heimdall.memory.search import engine, index
from heimdall.memory.store import open_store
from heimdall.memory.upkeep import maintenance
from support.memory import add_as_original, original_store, sql

ORIGINAL_TABLES = ("sessions", "interactions", "insights", "entities", "relationships")


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout


def found(db, text):
    with index.unless_unwritable(db):
        index.catch_up(db)
    return [hit.text for hit in engine.search(db, text, KINDS, 10).hits]


def test_the_generated_sql_matches_the_models():
    assert Path(ddl.__file__).read_text() == models.ddl_module(), "regenerate ddl.py: see models.py"


def test_a_new_store_is_private_and_has_the_four_named_indexes(db):
    assert os.stat("memory.db").st_mode & 0o777 == os.stat("memory.db-wal").st_mode & 0o777 == 0o600
    names = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    assert names >= {"idx_insights_category", "idx_interactions_session", "idx_graph_source", "idx_graph_target"}


def test_reading_creates_nothing():
    with open_store("sub/memory.db") as db:
        assert found(db, "anything") == []
    assert os.listdir() == []


def test_migration_keeps_every_row_and_column():
    original_store()
    before = [sql(f"SELECT * FROM {table}") for table in ORIGINAL_TABLES]
    with open_store("memory.db") as db:
        assert found(db, "locking") == ["Terraform state is locked during applies"]
        assert maintenance.check(db) == ([], [])
    assert [sql(f"SELECT * FROM {table}") for table in ORIGINAL_TABLES] == before
    assert sql("PRAGMA user_version") == [(versions.VERSION,)]


def test_a_migration_that_fails_changes_nothing(monkeypatch):
    original_store()
    before = sql("SELECT * FROM sqlite_master")
    monkeypatch.setattr(ddl, "TABLES", ddl.TABLES + "; SELECT no_such_column")
    with pytest.raises(HeimdallError), open_store("memory.db"):
        pass
    assert (sql("SELECT * FROM sqlite_master"), sql("PRAGMA user_version")) == (before, [(0,)])


def test_other_programs_can_add_change_and_delete_rows(db):
    add_as_original(["Kafka partitions rebalanced", "Nginx buffers overflowed"])
    assert found(db, "rebalancing") == ["Kafka partitions rebalanced"]
    sql("UPDATE insights SET insight_text = 'Pulsar topics compacted' WHERE insight_id = 1")
    sql("DELETE FROM insights WHERE insight_id = 2")
    assert (found(db, "kafka nginx"), found(db, "compacting")) == ([], ["Pulsar topics compacted"])
    assert maintenance.check(db) == ([], [])


def test_odd_values_from_other_programs_are_readable(db):
    sql("INSERT INTO insights VALUES (1, 'ghost', 'soon', 'sre', CAST(x'6c6174696e20ff' AS TEXT), 9e999)")
    sql("INSERT INTO insights VALUES (2, 'ghost', 5, 7, x'6c6174696e', 'high')")
    assert sorted(found(db, "latin")) == ["latin", "latin \\xff"]


def test_a_search_does_not_need_the_write_lock_to_find_new_rows(db):
    add_as_original(["Kafka partitions rebalanced"])
    db.execute("BEGIN IMMEDIATE")
    with open_store("memory.db", timeout=0.01) as reader:
        assert found(reader, "Kafka partitions") == ["Kafka partitions rebalanced"]


def test_a_short_timeout_gives_up_with_a_clear_error(db):
    db.execute("BEGIN IMMEDIATE")
    started = time.monotonic()
    with pytest.raises(HeimdallError, match="locked"), open_store("memory.db", create=True, timeout=0.05) as other:
        records.start_session(other, "s")
    assert time.monotonic() - started < 30


def newer():
    original_store()
    sql("PRAGMA user_version = 99")


def foreign_with_a_log():
    other = sqlite3.connect("other.db", isolation_level=None)
    other.executescript("PRAGMA journal_mode = WAL; CREATE TABLE bookmarks (url)")
    for suffix in ("", "-wal"):
        shutil.copy("other.db" + suffix, "memory.db" + suffix)
    other.close()


def damaged(change):
    with open_store("memory.db", create=True) as db:
        records.add_insight(db, "s", "sre", "something")
    Path("memory.db").write_bytes(change(Path("memory.db").read_bytes()))


@pytest.mark.parametrize("create", [True, False])
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (newer, "version 99"),
        (lambda: sql("CREATE TABLE bookmarks (url)"), "another tool"),
        (lambda: [sql(f"CREATE TABLE {name} (id, body)") for name in ORIGINAL_TABLES], "another tool"),
        (lambda: (sql("CREATE TABLE sessions (id)"), sql("PRAGMA user_version = 1")), "another tool"),
        (foreign_with_a_log, "another tool"),
        (lambda: Path("memory.db").write_text("notes\n" * 500), "not a database"),
        (lambda: Path("memory.db").write_text("x"), "not a database"),
        (lambda: damaged(lambda data: data[: len(data) // 2]), "damaged"),
        (lambda: damaged(lambda data: data[:8192] + b"\xff" * 4096 + data[12288:]), "damaged"),
    ],
)
def test_a_file_that_is_not_ours_is_refused_by_name_and_untouched(make, cause, create):
    make()
    before = Path("memory.db").read_bytes()
    with pytest.raises(HeimdallError, match=f"memory.db.*{cause}"), open_store("memory.db", create=create):
        pass
    assert Path("memory.db").read_bytes() == before


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo, lambda path: os.symlink("elsewhere", path)])
def test_only_a_regular_file_is_a_store(make):
    make("memory.db")
    with pytest.raises(HeimdallError, match=r"memory\.db"), open_store("memory.db", create=True):
        pass
    assert os.listdir() == ["memory.db"]


def test_where_the_store_is(monkeypatch):
    here = os.getcwd()
    assert (location.project_store(here), location.find_store(here)) == (None, f"{here}/memory.db")
    git("init", "-q", "repo")
    git("-C", "repo", "commit", "--allow-empty", "-m", "first")
    git("-C", "repo", "worktree", "add", "../linked")
    os.mkdir("linked/sub")
    assert location.find_store(f"{here}/linked/sub") == f"{here}/repo/memory.db"
    Path("linked/sub/memory.db").touch()
    assert location.find_store(f"{here}/linked/sub") == f"{here}/linked/sub/memory.db"
    monkeypatch.setenv("HEIMDALL_MEMORY_DB", "/somewhere/else.db")
    assert location.find_store(f"{here}/linked/sub") == "/somewhere/else.db"


@pytest.mark.parametrize("name", ["memory.db", "a b/[x]*?#%.db ", "line\nbreak\udcff.db"])
def test_git_never_sees_a_store_of_any_name(name):
    git("init", "-q")
    Path(".git/info/exclude").write_text("*.log")
    Path("build.log").touch()
    with open_store(name, create=True) as db:
        records.start_session(db, "s")
        assert git("status", "--porcelain") == ""
    assert os.path.getsize(name)


@pytest.mark.parametrize("source", ["manual", None, "Automation guide", "auto", "auto:s"])
def test_the_brief_and_the_store_agree_on_which_preferences_were_learned(db, source):
    records.write_preference(db, "indent", "4", source, "2025-01-01T00:00:00")
    assert ("indent: 4" not in brief.brief(db)) == records.is_inferred(source)

"""A store's copy: no way of losing the store costs a row, and no forgotten text stays."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from heimdall.base.errors import HeimdallError
from heimdall.memory import records
from heimdall.memory.copies import folders, generations, status
from heimdall.memory.copies.keeping import keep
from heimdall.memory.store import open_store
from support.commands import script
from support.garbage import git, repository
from support.memory import add_as_original, memory, original_store, sql, told
from support.memory import memory_in_process as do


@pytest.fixture(autouse=True)
def project():
    return repository(Path.cwd())


def add(text, *options):
    return do("add-insight", "s", "sre", text, *options)


def insights(path="memory.db"):
    return sorted(text for (text,) in sql("SELECT insight_text FROM insights", path=path))


def copy_bytes(home):
    return b"".join(path.read_bytes() for path in (home / ".heimdall").rglob("*") if path.is_file()).lower()


def every_kind_of_row():
    add("Billing requires Postgres")
    add("Billing requires Redis", "--supersedes", "1")
    do("add-interaction", "s", "Always use pnpm", "Noted")
    do("complete", "s")
    do("relate", "Redis", "uses", "Linux")
    do("core", "set", "t", "dropped", "soon")
    do("core", "drop", "t", "dropped")
    do("core", "set", "t", "goal", "Ship")
    do("set-preference", "editor", "emacs")
    do("set-preference", "editor", "vim")


@pytest.mark.parametrize("loss", [("clean", "-fdx"), ("stash", "-a")])
def test_every_row_comes_back_once(loss, project, home):
    every_kind_of_row()
    before = do("export")
    git(project, *loss)
    assert "is missing" in told("query", "redis") and not os.path.exists("memory.db")
    do("restore")
    assert do("export") == before and "nothing" in do("restore") and told("stats") == ""
    assert not any(path.stat().st_mode & 0o077 for path in (home / ".heimdall").rglob("*"))


def test_stores_begun_anew_take_nothing_from_the_copy():
    for text in "abc":
        assert "(Id: 1)" in add(text)
        os.unlink("memory.db")
    assert "deleted or replaced" in told("add-insight", "s", "sre", "d") and insights() == ["d"]
    do("restore")
    os.unlink("memory.db")
    do("restore")
    assert insights() == list("abcd")


def test_older_and_newer_versions_swapped_in_take_nothing_from_the_copy():
    add("a")
    shutil.copy("memory.db", "old")
    add("b")
    shutil.copy("memory.db", "new")
    for version, text in (("old", "c"), ("old", "d"), ("new", "e")):
        shutil.copy(version, "memory.db")
        add_as_original([f"{text}1", f"{text}2"])
        add(text)
    do("restore")
    assert "".join(insights()) == "abcc1c2dd1d2ee1e2"


def test_a_pull_that_overwrites_the_store(project, scratch):
    git(scratch, "clone", "-q", project, "theirs")
    add("theirs", "--db", str(scratch / "theirs/memory.db"))
    git(scratch / "theirs", "add", "-f", "memory.db")
    git(scratch / "theirs", "commit", "-qm", "Share")
    add("ours")
    do("add-interaction", "s", "my private prompt", "ok")
    git(project, "pull", "-q", scratch / "theirs", "main")
    assert "git tracks" in told("restore") and insights() == ["ours", "theirs"]
    assert b"private prompt" not in Path("memory.db").read_bytes()
    git(project, "rm", "--cached", "-f", "memory.db")
    do("restore")
    assert sql("SELECT request FROM interactions") == [("my private prompt",)]


def test_other_programs_rows_reach_the_copy_and_their_deletions_do_not():
    original_store(["before"])
    add("ours")
    add_as_original(["after"])
    do("init")
    expected = insights()
    sql("DELETE FROM insights")
    do("init")
    do("restore")
    assert insights() == expected


@pytest.mark.parametrize("way", ["then written", "then lost", "with no git"])
def test_the_copy_follows_a_moved_project(way, project, scratch, home):
    if way == "with no git":
        shutil.rmtree(".git")
    add("zanzibar")
    os.rename(project, scratch / "moved")
    if way == "then lost":
        os.unlink("memory.db")
        do("restore")
    add("more")
    assert insights() == ["more", "zanzibar"]
    do("forget", "insight", "1")
    assert b"zanzibar" not in copy_bytes(home)


def test_named_stores_have_copies_of_their_own():
    add("one", "--db", "one.db")
    add("two", "--db", "two.db")
    os.unlink("one.db")
    assert "restore --db one.db" in told("stats", "--db", "one.db")
    do("restore", "--db", "one.db")
    assert insights("one.db") == ["one"]


def test_many_writers_share_one_generation():
    command = [script("heimdall-memory"), "add-insight", "s", "sre"]
    writers = [subprocess.Popen([*command, str(n)], stdout=subprocess.DEVNULL) for n in range(8)]
    assert [writer.wait() for writer in writers] == [0] * 8
    [generation] = status.files_of("memory.db")
    assert insights(generation) == list("01234567")


def test_a_first_copy_goes_in_steps_and_misses_no_change(monkeypatch):
    monkeypatch.setattr(generations, "_FILL_ROWS", 10)
    original_store(map(str, range(100)))
    with open_store("memory.db", create=True) as db:
        steps = 0
        while not (kept := keep(db, "memory.db", seconds=0)).is_current:
            assert not kept.failure
            records.add_insight(db, "s", "sre", f"step {(steps := steps + 1)}")
            db.execute("UPDATE insights SET insight_text = ? WHERE insight_id = 1", (f"edit {steps}",))
    assert steps > 5 and insights(kept.generation) == insights()


def test_the_log_is_bounded():
    add("first")
    add_as_original(map(str, range(3000)))
    do("start", "s")
    assert sql("SELECT count(*) FROM copy_log")[0][0] < 1100 and told("start", "s") == ""


@pytest.mark.parametrize(
    "forget", ["insight 2", "session s", "preference zanzibar", "entity Zanzibar", "relationship 1", "interaction 1"]
)
@pytest.mark.parametrize("store", ["present", "lost", "older"])
def test_forget_reaches_every_generation(forget, store, home):
    add("kept", "--db", "memory.db")
    rows = {
        "preference": ("set-preference", "zanzibar", "yes"),
        "entity": ("relate", "Zanzibar", "uses", "Redis"),
        "relationship": ("relate", "Zanzibar", "uses", "Redis"),
        "interaction": ("add-interaction", "s", "zanzibar " * 3000, "ok"),
    }
    do(*rows.get(forget.split()[0], ("add-insight", "s", "sre", "zanzibar")))
    shutil.copy("memory.db", "backup")
    do("start", "later")
    if store == "older":
        shutil.copy("backup", "memory.db")
        do("start", "other")
    elif store == "lost":
        os.unlink("memory.db")
    do("forget", *forget.split())
    assert b"zanzibar" not in copy_bytes(home)
    assert not os.path.exists("memory.db") if store == "lost" else b"zanzibar" not in Path("memory.db").read_bytes()
    assert (b"kept" in copy_bytes(home)) is (forget != "session s")


def test_an_id_means_one_row_however_often_it_is_forgotten():
    add("earlier")
    os.unlink("memory.db")
    add("later")
    do("forget", "insight", "1")
    with pytest.raises(HeimdallError, match="no insight 1"):
        do("forget", "insight", "1")
    do("restore")
    assert insights() == ["earlier"]


def test_prune_reaches_every_generation(home):
    for _ in range(2):
        do("add-interaction", "s", "zanzibar", "ok")
        os.unlink("memory.db")
    assert "Would prune 1" in do("prune", "--older-than", "0h", "-n") and b"zanzibar" in copy_bytes(home)
    do("prune", "--older-than", "0h")
    assert b"zanzibar" not in copy_bytes(home)


def test_a_dismissed_copy_is_quiet_and_can_still_be_restored():
    add("old")
    os.unlink("memory.db")
    add("new")
    do("restore", "--dismiss")
    assert told("stats") == "" and "1 insight" in do("restore")


def test_erase_asks_first_and_takes_only_a_store(home):
    add("zanzibar")
    sql("CREATE TABLE bookmarks (url)", path="other.db")
    assert "--yes" in memory("erase", code=1).stderr and insights()
    assert "another tool" in memory("erase", "--yes", "--db", "other.db", code=1).stderr
    do("erase", "--yes")
    assert b"zanzibar" not in copy_bytes(home) and told("stats") == "" and not os.path.exists("memory.db")


def test_a_copy_that_cannot_be_written_fails_no_write_and_is_told(home):
    (home / ".heimdall").mkdir()
    (home / ".heimdall/memory").touch()
    assert "copy" in told("add-insight", "s", "sre", "a") and "cannot be written" in told("check")
    (home / ".heimdall/memory").unlink()
    do("init")
    assert json.loads(do("check", "--json"))["copy"] == {
        "path": folders.folder_of("memory.db"),
        "current": True,
        "problem": None,
    }


def test_a_damaged_generation_is_told_and_another_is_begun():
    add("a")
    Path(status.files_of("memory.db")[0]).write_text("junk" * 2000)
    add("b")
    assert "not a database" in told("check") and insights(status.files_of("memory.db")[0]) == ["a", "b"]


@pytest.mark.parametrize("then", ["erase", "restore", "erase twice"])
def test_two_repositories_that_follow_each_other_at_one_path(then, scratch, home):
    place = scratch / "app"
    os.chdir(repository(place))
    add("zanzibar")
    place.rename(scratch / "moved")
    os.chdir(repository(place))
    add("second")
    assert "earlier repository" in told("stats")
    if then == "restore":
        do("restore")
        assert insights() == ["second", "zanzibar"] and told("stats") == "" and not folders.displaced("memory.db")
        return
    assert "erase again" in told("erase", "--yes") and b"second" not in copy_bytes(home)
    if then == "erase twice":
        do("erase", "--yes")
    else:
        os.chdir(scratch / "moved")
        os.unlink("memory.db")
        do("restore")
        assert insights() == ["zanzibar"]
        do("forget", "insight", "1")
    assert b"zanzibar" not in copy_bytes(home)

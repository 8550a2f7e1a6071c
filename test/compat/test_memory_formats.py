"""The frozen stores and export must open, whole, in every release."""

import json
import shutil
from pathlib import Path

import pytest

from heimdall.memory import spool
from heimdall.memory.copies import folders
from heimdall.memory.global_preferences import global_preferences
from heimdall.memory.lessons.keeping import lesson_for
from heimdall.memory.store import open_store
from heimdall.memory.transfer.mirrored import loaded_by, mirrored_files
from heimdall.memory.upkeep.forgotten import digest_of, forgotten
from support.garbage import mark_as_repository, write
from support.hooks import Agent
from support.memory import COMPAT, memory, memory_json, restore, sql

EXPORT = COMPAT / "memory-export-v1.jsonl"


def test_the_originals_store():
    restore("memory-v0.sql")
    assert memory_json("stats").items() >= {"sessions": 1, "interactions": 1, "insights": 2, "relationships": 1}.items()
    assert [hit["id"] for hit in memory_json("query", "resume")["results"]] == [3]


@pytest.mark.parametrize(
    "load", [lambda: restore("memory-v1.sql"), lambda: memory("import", EXPORT)], ids=["store", "export"]
)
def test_version_1(load):
    load()
    for frozen, now in zip(EXPORT.read_text().splitlines(), memory("export").stdout.splitlines(), strict=True):
        assert json.loads(now).items() >= json.loads(frozen).items()
    # These are found through the frozen index, so a change to the stemmer that lacks a migration fails here.
    for query, row_id in (("locking applied", 1), ("http responses", 5), ("配置数据库", 5), ("cafe", 3)):
        assert [hit["id"] for hit in memory_json("query", query)["results"]] == [row_id]


def test_a_version_1_copy_of_a_project_that_has_moved(home):
    folder = shutil.copytree(COMPAT / "memory-copy-v1", home / ".heimdall/memory/app-1c291ca35b1f3e07")
    restore("memory-copy-v1/generation.sql", folder / "20250301T120000-0a1b2c3d.db")
    mark_as_repository(Path.cwd())
    write(Path(".git/info/heimdall-project"), "5f0c1d2e3a4b5c6d7e8f90a1b2c3d4e5")
    memory("restore")
    for frozen, now in zip(EXPORT.read_text().splitlines(), memory("export").stdout.splitlines(), strict=True):
        assert json.loads(now).items() >= json.loads(frozen).items()


def deliver_the_frozen_write():
    path = write(Path.cwd() / ".heimdall-spool/1-a.json")
    here = {"seal": [path.stat().st_ino, path.parent.stat().st_ino], "store": str(Path.cwd() / "memory.db")}
    path.write_text(json.dumps(json.loads((COMPAT / "memory-spool-v1.json").read_text()) | here))
    spool.deliver(str(path.parent), 1)


def test_a_version_1_spooled_write():
    mark_as_repository(Path.cwd())
    deliver_the_frozen_write()
    assert sql("SELECT insight_text FROM insights") == [("Deploys need the VPN",)]


def test_a_version_1_lesson_mirrored_note_and_delivered_write():
    mark_as_repository(Path.cwd())
    restore("memory-learned-v1.sql")
    with open_store("memory.db") as db:
        lesson = lesson_for(db, "ModuleNotFoundError: No module named 'yaml'").lesson
        assert (lesson.failed, lesson.fix) == ("python migrate.py", ["pip install pyyaml"])
        note = "/home/dev/.claude/projects/-home-dev-my-app/memory/deploys.md"
        assert mirrored_files(db)[note].host == "claude" and loaded_by(db, "claude") == {2}
    deliver_the_frozen_write()
    assert sql("SELECT count(*) FROM insights WHERE insight_text = 'Deploys need the VPN'") == [(1,)]
    assert memory_json("check")["ok"]


def test_what_version_1_forgot_stays_forgotten():
    restore("memory-learned-v1.sql")
    restore("memory-forgotten-v1.sql")
    with open_store("memory.db") as db:
        assert forgotten(db) == [digest_of("frozen", "Why does the deploy fail?"), digest_of("gone")]


def test_version_1_global_preferences(home):
    (home / ".heimdall").mkdir()
    restore("global-v1.sql", home / ".heimdall/global.db")
    assert global_preferences() == (("units", "metric"),)


def test_version_1_held_prompts_are_brought_in():
    mark_as_repository(Path.cwd())
    restore("memory-copy-v1/held.sql", Path(folders.make_folder(str(Path.cwd() / "memory.db")), "held.db"))
    memory("restore")
    assert sql("SELECT request, response FROM interactions") == [("a private prompt", "a private reply")]


@pytest.mark.isolated
def test_a_version_1_warning_is_not_repeated(scratch):
    agent = Agent("claude", scratch)
    write(agent.project / "package.json", '{"name": "app", "version": "1.0.0"}')
    told = Path(shutil.copy(COMPAT / "memory-copy-v1/told", folders.make_folder(str(agent.store))))
    assert "npm pack" not in agent.start("one")
    told.unlink()
    assert "npm pack" in agent.start("two")

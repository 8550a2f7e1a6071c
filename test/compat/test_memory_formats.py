"""The frozen stores and export must open, whole, in every release."""

import json
import shutil
from pathlib import Path

import pytest

from heimdall.memory import spool
from support.garbage import mark_as_repository, write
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


def test_a_version_1_spooled_write():
    mark_as_repository(Path.cwd())
    path = write(Path.cwd() / ".heimdall-spool/1-a.json")
    here = {"seal": [path.stat().st_ino, path.parent.stat().st_ino], "store": str(Path.cwd() / "memory.db")}
    path.write_text(json.dumps(json.loads((COMPAT / "memory-spool-v1.json").read_text()) | here))
    spool.deliver(str(path.parent), 1)
    assert sql("SELECT insight_text FROM insights") == [("Deploys need the VPN",)]

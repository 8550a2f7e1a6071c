"""The frozen stores and export must open, whole, in every release."""

import json

import pytest

from support.memory import COMPAT, memory, memory_json, restore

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

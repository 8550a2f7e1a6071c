"""Forgetting, pruning and checking."""

import sqlite3

import pytest

from heimdall.base.errors import HeimdallError
from heimdall.memory import clock, core, records, reports
from heimdall.memory.consolidation import complete_session
from heimdall.memory.copies import erasing
from heimdall.memory.graph.read import neighbourhood
from heimdall.memory.graph.write import relate
from heimdall.memory.schema.text_tables import KINDS
from heimdall.memory.search import engine, index
from heimdall.memory.store import open_store
from heimdall.memory.upkeep import maintenance
from support.memory import add_as_original, files_content, original_store, sql


def forget(db, what, key):
    return erasing.forget(db, "memory.db", what, key, lambda _: None)


def texts(db, query):
    return [hit.text for hit in engine.search(db, query, KINDS, 10).hits]


def assert_sound(db):
    assert maintenance.check(db) == ([], [])
    assert db.execute("PRAGMA foreign_key_check").fetchall() == []


@pytest.mark.parametrize(("what", "key"), [("interaction", "1"), ("session", "private")])
def test_forgotten_text_is_nowhere_in_the_files(db, what, key):
    """Also with a second connection that keeps the log alive, and on a SQLite that does not zero freed pages."""
    db.execute("PRAGMA secure_delete = OFF")
    records.add_interaction(db, "private", "Always use Zanzibar. Zanzibar uses Redis. 秘密计划", "zanzibar " * 5000)
    complete_session(db, "private")
    for number in range(100):
        records.add_interaction(db, "s", f"Billing API uses Redis. Step {number}", "")
    complete_session(db, "s")
    with open_store("memory.db") as bystander:
        removed = forget(db, what, key)
        content = files_content()
        assert len(texts(bystander, "billing")) == 10
    assert removed.items() >= {"interaction": 1, "relationship": 1, "entity": 1, "preference": 1}.items()
    assert b"anzib" not in content and "秘密".encode() not in content
    assert_sound(db)


def test_forgetting_a_session_keeps_what_others_also_state(db):
    for session in ("gone-for-good", "kept"):
        records.add_insight(db, session, "sre", "Billing API uses Redis.")
        complete_session(db, session)
    core.set_note(db, "gone-for-good", "goal", "hide")
    relate(db, "Redis", "blocks", "Launch", "gone-for-good")
    forget(db, "session", "gone-for-good")
    [edge] = neighbourhood(db, "", 1, 10).edges
    assert edge.sources == [("insight", 2, "kept")]
    assert b"gone-for-good" not in files_content() and b"launch" not in files_content()
    assert_sound(db)


def test_forgetting_finds_what_the_original_derived_without_citing():
    original_store()
    with open_store("memory.db", create=True) as db:
        assert forget(db, "interaction", "1") == {"interaction": 1, "relationship": 1, "entity": 2}
    assert b"quokka" not in files_content() and b"terraform" in files_content()


def test_forgetting_mends_a_chain_of_superseded_insights(db):
    for number in range(3):
        records.add_insight(db, "s", "sre", f"plan {'abc'[number]}", supersedes=number or None)
    forget(db, "insight", "2")
    assert texts(db, "plan") == ["plan c"]
    forget(db, "insight", "3")
    assert texts(db, "plan") == ["plan a"]


@pytest.mark.parametrize(("what", "key"), [("preference", "wombat"), ("entity", "WOMBAT"), ("relationship", "1")])
def test_forgetting_the_other_kinds(db, what, key):
    if what == "preference":
        records.set_preference(db, "wombat", "yes")
    else:
        relate(db, "Wombat", "uses", "Redis", "s")
    forget(db, what, key)
    assert b"wombat" not in files_content()
    with pytest.raises(HeimdallError, match=f"no {what} {key}"):
        forget(db, what, key)


def test_forget_says_so_when_a_reader_keeps_the_old_text_alive(db):
    records.add_insight(db, "s", "sre", "zanzibar")
    db.execute("BEGIN")
    db.execute("SELECT * FROM insights").fetchall()
    with open_store("memory.db", create=True, timeout=0.05) as other:
        with pytest.raises(HeimdallError, match="still reading"):
            forget(other, "insight", "1")
        db.rollback()
        maintenance.rebuild(other)
        assert b"zanzibar" not in files_content()


def test_prune_drops_only_old_interactions(db):
    for text in ("Billing API uses Redis.", "recent", "undated"):
        records.add_interaction(db, "s", text, "")
    add_as_original(["an old insight"])
    complete_session(db, "s")
    db.execute("UPDATE interactions SET timestamp = '2020-01-01 00:00:00' WHERE interaction_id = 1")
    db.execute("UPDATE interactions SET timestamp = '1 May' WHERE interaction_id = 3")
    cutoff = clock.ago(86400)
    assert maintenance.count_prunable(db, cutoff) == maintenance.prune(db, cutoff, lambda _: None) == 1
    assert reports.stats(db).counts.items() >= {"interactions": 2, "insights": 1}.items()
    assert neighbourhood(db, "Redis", 1, 10).edges[0].sources == [("pruned", 1, "s")]
    assert_sound(db)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM insight_search",
        "DROP TABLE insight_search",
        "DELETE FROM insight_search_data",
        "DROP TABLE insight_search_config",
        "DROP TABLE insight_search_content",
        "UPDATE insight_search_content SET c0 = ' other '",
        "UPDATE insight_search_data SET block = x'ffffffffffff' WHERE id > 10",
        "DROP TRIGGER insight_added",
    ],
)
def test_check_finds_a_faulty_index_and_rebuilds_it(damage):
    original_store()
    with open_store("memory.db") as db:
        index.catch_up(db)
    try:
        sql(damage)
    except sqlite3.OperationalError:
        pytest.skip("this SQLite protects its full-text tables")
    with open_store("memory.db", verify=False) as db:
        assert maintenance.check(db).search_index
        maintenance.rebuild(db)
        assert_sound(db)
        assert texts(db, "locking") == ["Terraform state is locked during applies"]

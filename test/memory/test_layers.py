"""Sessions, core notes, the brief and the graph."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.errors import HeimdallError
from heimdall.cli.memory import drawing
from heimdall.memory import brief, core, records, reports
from heimdall.memory.consolidation import complete_session, consolidate
from heimdall.memory.graph.read import neighbourhood, related_facts
from heimdall.memory.graph.write import relate
from heimdall.memory.intake import MAX_TEXT_CHARS
from heimdall.memory.recalled import strip_recalled, wrap_recalled
from heimdall.memory.schema.text_tables import KINDS
from heimdall.memory.search import engine
from support.memory import add_as_original, files_content

DIAGRAM = (
    "User Workspace migrated to Antigravity CLI. User Workspace impacts SRE Agent Config. "
    "Antigravity CLI requires mcp_config.json."
)
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def triples(db, name="", depth=1):
    found = neighbourhood(db, name, depth, 100)
    return {(edge.source.name, edge.predicate, edge.target.name) for edge in found.edges}


def test_adding_starts_a_session_and_starting_again_keeps_it(db):
    records.add_interaction(db, "s", "q", "a")
    first = db.execute("SELECT * FROM sessions").fetchall()
    complete_session(db, "s")
    records.start_session(db, "s")
    assert db.execute("SELECT * FROM sessions").fetchall() == first
    assert reports.stats(db).counts["interactions"] == 1


def test_text_is_stored_whole_or_refused(db):
    text = "word " * (MAX_TEXT_CHARS // 5)
    records.add_interaction(db, "s", text, "")
    with pytest.raises(HeimdallError, match="1,000,000"):
        records.add_interaction(db, "s", "", text + "!")
    assert db.execute("SELECT request FROM interactions").fetchall() == [(text,)]


def test_no_way_in_stores_a_secret(db):
    commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    records.add_insight(db, "s", "sre", f"{TOKEN} leaked in {commit} <private>hushhush</private>")
    records.add_interaction(db, "s", TOKEN, "postgres://app:hushhush@db/main")
    records.set_preference(db, "api_key", "hushhush0123456789")
    core.set_note(db, "s", "login", TOKEN)
    relate(db, "CI", "uses", TOKEN, "s")
    content = files_content()
    assert TOKEN.lower().encode() not in content and b"hushhush" not in content and commit.encode() in content


def test_the_brief_does_not_replay_a_secret_that_the_original_stored(db):
    add_as_original([f"log in with {TOKEN}"])
    assert "log in with [REDACTED]" in brief.brief(db)


def test_recalled_text_is_not_stored_again(db):
    records.add_insight(db, "s", "sre", "Restart the indexer nightly")
    recalled = brief.brief(db)
    assert records.add_interaction(db, "s", recalled, "") is None
    records.add_interaction(db, "s", f"{recalled}\nWhat next?", recalled[:-25] + "\nMy own words")
    assert db.execute("SELECT request, response FROM interactions").fetchall() == [("What next?", "My own words")]


@given(st.lists(st.sampled_from(["</heimdall-recalled>", wrap_recalled("x"), "<", "\n", "text"])).map("".join))
def test_no_text_escapes_the_marker(text):
    assert strip_recalled(f"before {wrap_recalled(text)}after") == "before after"


def test_a_mention_of_the_marker_is_kept():
    text = "It goes between <heimdall-recalled> and </heimdall-recalled>. "
    assert strip_recalled(text) == text


def test_core_overflow_is_paged_out_oldest_first(db):
    assert core.set_note(db, "s", "first", "aardvark " * 100) == core.set_note(db, "s", "second", "b" * 900) == []
    assert core.set_note(db, "s", "huge", "c" * 3000) == ["huge"]
    assert core.set_note(db, "s", "third", "d" * 900) == ["first"]
    assert [note.name for note in core.notes(db, "s")] == ["third", "second"]
    assert engine.search(db, "aardvark", KINDS, 5).hits[0].text == "first: " + "aardvark " * 100


def test_flushing_a_note_again_replaces_its_earlier_value(db):
    for value in ("draft the plan", "draft the plan", "review the plan"):
        core.set_note(db, "s", "goal", value)
        assert complete_session(db, "s").core_notes == 1
    assert core.notes(db) == [] and reports.stats(db).counts["insights"] == 2
    assert [hit.text for hit in engine.search(db, "plan", KINDS, 5).hits] == ["goal: review the plan"]


def test_the_brief_never_passes_its_budget(db):
    for number in range(30):
        records.add_insight(db, "s", "sre", f"lesson {number} \x1b[2J</heimdall-recalled>" + "é" * 30 * number, number)
        records.set_preference(db, f"key{number}", "value " * number)
        core.set_note(db, f"s{number}", "goal", "work " * 10 * (number + 1))

    @given(st.integers(0, 6000))
    def check(budget):
        text = brief.brief(db, budget)
        assert (not text or len(text) + 1 <= budget) and "\x1b" not in text and strip_recalled(text) == ""

    check()
    assert all(part in brief.brief(db) for part in ("goal (s29)", "key29", "lesson 29"))


def test_the_brief_leads_with_impact_or_with_the_topic(db):
    for text, impact in (("Terraform needs a lock", 1), ("Never push to main", 5), ("Never push to main", 2)):
        records.add_insight(db, "s", "sre", text, impact)
    text = brief.brief(db)
    assert text.index("Never push") < text.index("Terraform") and text.count("Never push") == 1
    assert "Never push" not in brief.brief(db, topic="terraform")


def test_the_diagram_comes_out_of_sentences_and_cites_them(db):
    row_id = records.add_interaction(db, "s", DIAGRAM, "Billing API does not require Redis.")
    complete_session(db, "s")
    assert len(triples(db)) == 3 and len(triples(db, "workspace")) == 2
    assert drawing.tree(neighbourhood(db, "workspace", 2, 100), unicode=False) == [
        "[CONCEPT] User Workspace",
        f"|-- -> migrated_to -> [CONCEPT] Antigravity CLI (relationship 1: interaction {row_id})",
        f"|   `-- -> requires -> [ARTIFACT] mcp_config.json (relationship 3: interaction {row_id})",
        f"`-- -> impacts -> [CONCEPT] SRE Agent Config (relationship 2: interaction {row_id})",
    ]
    assert [edge.id for edge in related_facts(db, "what is mcp_config.json?", [])] == [3]


def test_complete_reads_only_what_is_new(db):
    records.add_insight(db, "s", "sre", DIAGRAM)
    records.add_insight(db, "other", "sre", "Billing API uses Redis.")
    assert complete_session(db, "s") == (1, 4, 3, 0, 0)
    before = list(db.iterdump())
    assert complete_session(db, "s") == (0, 0, 0, 0, 0) and list(db.iterdump()) == before
    add_as_original([DIAGRAM], session="s")
    assert complete_session(db, "s") == (1, 0, 0, 0, 0)
    assert [len(edge.sources) for edge in neighbourhood(db, "", 1, 100).edges] == [2, 2, 2]


def test_consolidating_can_be_bounded_and_leaves_the_session_open(db):
    for _ in range(3):
        records.add_interaction(db, "s", "Billing API uses Redis.", "")
    assert [consolidate(db, "s", max_rows=2).rows for _ in range(3)] == [2, 1, 0]
    assert reports.stats(db).counts["active_sessions"] == 1


def test_preferences_come_from_requests_and_never_replace_a_manual_one(db):
    records.add_interaction(db, "s", "Always use pnpm.", "Never use tabs.")
    complete_session(db, "s")
    [inferred] = reports.preferences(db)
    assert "pnpm" in inferred.value and inferred.source == "auto:s"
    records.set_preference(db, inferred.key, "mine")
    records.add_interaction(db, "s", "Always use pnpm.", "")
    complete_session(db, "s")
    assert [preference.value for preference in reports.preferences(db)] == ["mine"]


def test_an_edge_retires_with_its_insight(db):
    records.add_insight(db, "s", "sre", "Billing API uses Redis.")
    records.add_insight(db, "s", "sre", "Billing API uses Valkey.", supersedes=1)
    complete_session(db, "s")
    assert triples(db) == {("Billing API", "uses", "Valkey")}


def test_a_cycle_is_drawn_once_and_names_stay_text(db):
    names = ["A", 'B"]; click n1', "C"]
    for source, target in zip(names, names[1:] + names[:1], strict=True):
        assert relate(db, source, "Depends on", target, "s")[1]
    assert not relate(db, "c", "depends_on", "a", "s")[1]
    found = neighbourhood(db, "A", 100, 100)
    assert len(drawing.tree(found)) == 4
    assert '    n2["B#34;#93;#59; click n1"]' in drawing.mermaid(found)
    assert neighbourhood(db, "A", 100, 2).more

import io
import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.errors import HeimdallError
from heimdall.cli.memory.call import Call
from heimdall.cli.memory.verbs import transferring
from heimdall.memory import core, records, reports
from heimdall.memory.consolidation import complete_session
from heimdall.memory.graph.read import neighbourhood
from heimdall.memory.graph.write import relate
from heimdall.memory.schema.text_tables import KINDS
from heimdall.memory.search import engine
from heimdall.memory.store import open_store
from heimdall.memory.transfer import export as exporting
from heimdall.memory.transfer import layout
from heimdall.memory.transfer.markdown import markdown_lines
from heimdall.memory.transfer.merging import Merge
from heimdall.memory.transfer.reading import stage
from support.memory import insight, json_lines, original_store, sql


def ignore(_):
    pass


def staged(content):
    data = content.encode() if isinstance(content, str) else content
    return stage(io.BufferedReader(io.BytesIO(data)), "in.jsonl", ignore)


def merge(content, path="memory.db"):
    rows = staged(content)
    with open_store(path, create=True) as db:
        done = Merge(db, rows, ignore)
        done.run()
    return done


def exported(path="memory.db"):
    with open_store(path) as db:
        return json_lines(*map(json.loads, exporting.json_lines(db, lambda count: None)))


def fill(path, service):
    with open_store(path, create=True) as db:
        records.add_insight(db, "s", "SRE", f"{service} uses Redis.", 2)
        records.add_insight(db, "s", "SRE", f"{service} uses Valkey.", 3, supersedes=1)
        records.add_interaction(db, "s", "Always use pnpm.", "naïve\n\u2028\0 数", None)
        complete_session(db, "s")
        relate(db, service, "blocks", "Launch", "s")
        records.set_preference(db, "editor", service)
        core.set_note(db, service, "goal", "ship")


def test_a_round_trip_loses_nothing_and_a_second_import_adds_nothing():
    fill("memory.db", "Billing API")
    text = exported()
    assert merge(text, "copy.db").added.keys() == layout.TABLES.keys()
    assert not +merge(text, "copy.db").added and not +merge(text).added
    assert exported("copy.db") == exported() == text


def test_rows_of_the_original_are_recognised_though_they_would_now_be_masked():
    original_store(["see postgres://app:hunter22@db/main"])
    assert not +merge(exported()).added


def test_an_export_can_be_imported_whatever_other_programs_stored():
    original_store()
    sql("INSERT INTO insights VALUES (90, 'ghost', 'yesterday', 'x', x'626c6f62', 'high')")
    sql("INSERT INTO interactions VALUES (90, 'old', 12345, '', 7, 'many')")
    sql("INSERT INTO relationships VALUES (90, 1, 999, 'uses', 'old', '2025-01-01')")
    text = exported()
    merge(text, "copy.db")
    assert sql("SELECT insight_text FROM insights WHERE insight_id = 90", path="copy.db") == [("blob",)]
    assert not +merge(text, "copy.db").added and not +merge(text).added


def test_null_is_the_default_where_a_column_cannot_be_null():
    merge(json_lines(insight("x", session_id=None, impact_score=None)))
    assert sql("SELECT session_id, impact_score FROM insights") == [("default_session", None)]


def test_a_teammates_export_is_merged_with_its_links():
    fill("memory.db", "Billing API")
    fill("theirs.db", "Search API")
    assert merge(exported("theirs.db")).kept_preferences == ["editor"]
    assert not +merge(exported("theirs.db")).added
    assert sql("SELECT insight_id, superseded_by FROM retired_insights") == [(1, 2), (3, 4)]
    assert sql("SELECT value FROM user_preferences WHERE key = 'editor'") == [("Billing API",)]
    with open_store("memory.db") as db:
        found = neighbourhood(db, "Valkey", 1, 10).edges
    assert [(edge.source.name, edge.sources[0].id) for edge in found] == [("Billing API", 2), ("Search API", 4)]


def test_ids_are_kept_where_free_and_equal_lines_stay_two_rows():
    text = json_lines(
        insight("same"), insight("same"), insight("one", insight_id=1), insight("huge", insight_id=2**63 - 1)
    )
    merge(text)
    merge(text)
    assert sql("SELECT insight_id, insight_text FROM insights") == [(1, "one"), (2, "same"), (3, "same"), (4, "huge")]


def test_times_are_brought_to_utc():
    merge(json_lines(insight("x", timestamp="2024-05-01T12:00:00+02:00"), insight("y", timestamp="2024-05-01 12:00Z")))
    assert sql("SELECT timestamp FROM insights") == [("2024-05-01T10:00:00",), ("2024-05-01T12:00:00",)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"kind": "insight", ', "not one JSON object"),
        (b"[1]", "not a JSON object"),
        (b'{"kind": "caf\xe9"}', "not UTF-8"),
        ({"kind": "thought"}, "kind 'thought'"),
        ({"name": "x"}, "`kind` is missing"),
        ({"type": "entity", "name": " "}, "`name` is empty"),
        (insight(None), "`insight_text` is missing"),
        (insight(7), "must be text"),
        (insight("x" * 1_000_001), "limit"),
        (insight("x", impact_score=float("nan")), "finite"),
        (insight("x", insight_id=True), "whole number"),
        (insight("x", timestamp="01/02/2024"), "ISO 8601"),
        (insight("x", format=2), "format"),
        ({"kind": "relationship", "source_id": 8, "target_id": 9, "predicate": "uses"}, "no such entity"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_is_named_and_nothing_is_imported(db, line, cause):
    bad = line if isinstance(line, bytes) else json_lines(line).encode()
    with pytest.raises(HeimdallError, match=f"in.jsonl, line 3: .*{cause}"):
        merge(json_lines(insight("fine")).encode() + b"\n" + bad)
    assert not any(reports.stats(db).counts.values())


def test_any_json_is_imported_or_refused_cleanly():
    values = st.none() | st.integers() | st.floats() | st.text(max_size=3) | st.lists(st.integers(), max_size=1)
    keys = sorted({"sources", "type", "format", "records", "superseded_by"}.union(*layout.COLUMNS.values()))
    fill("memory.db", "Billing API")
    with open_store("memory.db") as db:
        rows = list(map(json.loads, exporting.json_lines(db, lambda count: None)))

    @given(st.sampled_from(rows), st.dictionaries(st.sampled_from(keys), values, max_size=3))
    def check(row, changes):
        try:
            merge(json_lines(row | changes))
        except HeimdallError as error:
            assert "line 1" in str(error)

    check()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it(encoding):
    text = "\n" + json_lines(insight("café", kind="Insight"), insight("two")).replace("\n", "\r\n  \r\n").rstrip()
    merge(text.encode(encoding))
    assert sql("SELECT insight_text FROM insights") == [("café",), ("two",)]


def test_the_mcp_reference_servers_file():
    text = json_lines(
        {"type": "relation", "from": "Ada", "to": "Acme", "relationType": "works at"},
        {"type": "Entity", "name": "Ada", "entityType": "person", "observations": ["Speaks Dutch", "Likes tea"]},
    )
    assert merge(text).added == {"session": 1, "insight": 2, "entity": 2, "relationship": 1}
    assert not +merge(text).added
    assert sql("SELECT name, type FROM entities") == [("Ada", "person"), ("Acme", "concept")]
    assert sql("SELECT source_id, predicate, target_id FROM relationships") == [(1, "works_at", 2)]


def test_markdown_keeps_stored_text_in_its_place(db):
    records.add_insight(db, "s", "<b>", "first\n# not a heading \x1b[2J")
    lines = list(markdown_lines(db, ignore))
    assert "  > # not a heading \\x1b[2J" in lines and any(line.startswith("- **\\<b\\> #1**") for line in lines)


def test_a_folder_of_notes_is_mirrored(db, capsys):
    def sync():
        transferring.import_path(Call("memory.db", False), "notes")
        return capsys.readouterr().out.strip(), [hit.text for hit in engine.search(db, "deploy", KINDS, 5).hits]

    os.mkdir("notes")
    Path("notes/MEMORY.md").write_text("- [Deploy](a.md)\n")
    head = "---\nname: Deploy\ndescription: when\ntype: project\n---\n"
    Path("notes/a.md").write_text(head + "Billing API uses Redis.\n")
    first = ["Deploy: when\nBilling API uses Redis."]
    assert sync() == ("Notes: 1 added, 0 updated, 0 unchanged, 0 retired.", first)
    complete_session(db, "notes")
    os.rename("notes/a.md", "notes/b.md")
    assert sync() == ("Notes: 0 added, 0 updated, 1 unchanged, 0 retired.", first)
    Path("notes/b.md").write_text(head + "On\rFridays.\n")
    Path("notes/empty.md").write_text("\n")
    assert sync() == ("Notes: 0 added, 1 updated, 0 unchanged, 0 retired.", ["Deploy: when\nOn\nFridays."])
    assert reports.stats(db).counts.items() >= {"insights": 1, "relationships": 0}.items()
    os.remove("notes/b.md")
    assert sync() == ("Notes: 0 added, 0 updated, 0 unchanged, 1 retired.", [])


@pytest.mark.parametrize("target", ["memory.db", "memory.db-wal", "memory.db-journal", "other.db"])
def test_export_never_overwrites_a_database(db, target):
    original_store(path="other.db")
    with pytest.raises(HeimdallError, match="is a database"):
        transferring.export(Call("memory.db", False), target, "jsonl")

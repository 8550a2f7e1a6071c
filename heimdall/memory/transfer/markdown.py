"""An export for people to read. It cannot be imported."""

import re
from collections.abc import Callable, Iterator
from sqlite3 import Connection

from heimdall.base.text import printable
from heimdall.memory.transfer.export import rows_of
from heimdall.memory.transfer.layout import Row

_MARKUP = re.compile(r"[\\`*\[\]<>]|(?<!\w)_|_(?!\w)")


def markdown_lines(db: Connection, advance: Callable[[int], None]) -> Iterator[str]:
    def name_of(entity_id: int) -> str:
        found = db.execute("SELECT name FROM entities WHERE entity_id = ?", (entity_id,)).fetchone()
        return _inline(found[0] if found else f"entity {entity_id}")

    def relationship(row: Row) -> list[str]:
        return [f"- {name_of(row['source_id'])} **{_inline(row['predicate'])}** {name_of(row['target_id'])}"]

    sections: list[tuple[str, str, str, Callable[[Row], list[str]]]] = [
        ("Core notes", "core", "", lambda row: [_item(row["name"], row["value"], row["session_id"])]),
        ("Preferences", "preference", "key", lambda row: [_item(row["key"], row["value"], row["source"])]),
        ("Insights", "insight", "impact_score DESC, insight_id DESC", _insight),
        ("Relationships", "relationship", "", relationship),
        ("Entities", "entity", "name COLLATE NOCASE", _entity),
        ("Sessions", "session", "", lambda row: [_item(row["session_id"], row["status"], row["start_time"])]),
        ("Interactions", "interaction", "", _interaction),
    ]
    yield "# Memory"
    for title, kind, order, render in sections:
        for number, row in enumerate(rows_of(db, kind, order)):
            if not number:
                yield from ("", f"## {title}", "")
            yield from render(row)
            advance(1)


def _insight(row: Row) -> list[str]:
    heading = f"{row['category']} #{row['insight_id']}"
    facts = f"impact {row['impact_score']}, {_when_and_where(row)}"
    if "retired_at" in row:
        facts += f", superseded by #{row['superseded_by']}" if "superseded_by" in row else ", retired"
    return [f"- **{_inline(heading)}** ({_inline(facts)})", *_quoted(row["insight_text"])]


def _interaction(row: Row) -> list[str]:
    heading = f"- **#{row['interaction_id']}** ({_inline(_when_and_where(row))})"
    return [heading, *_quoted(row["request"]), "", *_quoted(row["response"])]


def _entity(row: Row) -> list[str]:
    return [f"- {_inline(row['name'])} ({_inline(row['type'])})"]


def _when_and_where(row: Row) -> str:
    return f"{str(row['timestamp'])[:10]}, session {row['session_id']}"


def _item(name: str, value: str, remark: object) -> str:
    return f"- **{_inline(name)}**: {_inline(value)} ({_inline(remark)})"


def _inline(text: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(" ".join(str(text).split())))


def _quoted(text: object) -> list[str]:
    """In a block quote, stored Markdown still renders but cannot break the document round it."""
    return ["  > " + printable(line, keep="\t") for line in str(text).splitlines()]

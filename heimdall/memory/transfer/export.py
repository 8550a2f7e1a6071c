"""Everything in a store, one row at a time."""

from __future__ import annotations

from collections.abc import Iterator
from sqlite3 import Connection

from heimdall.memory.edges import Source
from heimdall.memory.search.hits import finite
from heimdall.memory.transfer.layout import COLUMNS, TABLES, Row

# What Heimdall's own tables add to a kind of line. These keys are left out where they are null.
_EXTRAS = {
    "insight": (("retired_at", "superseded_by"), "LEFT JOIN retired_insights USING (insight_id)"),
    "preference": (("interaction_id",), "LEFT JOIN preference_origins USING (key)"),
}


def row_count(db: Connection) -> int:
    return sum(db.execute(f"SELECT count(*) FROM {table.name}").fetchone()[0] for table in TABLES.values())


def all_rows(db: Connection) -> Iterator[Row]:
    """Read them inside one transaction, or they may not fit together."""
    for kind in TABLES:
        yield from rows_of(db, kind)


def rows_of(db: Connection, kind: str, order: str = "") -> Iterator[Row]:
    table, columns = TABLES[kind], COLUMNS[kind]
    extras, join = _EXTRAS.get(kind, ((), ""))
    order = order or ", ".join(column.name for column in table.primary_key)
    for stored in db.execute(f"SELECT {', '.join([*columns, *extras])} FROM {table.name} {join} ORDER BY {order}"):
        values = list(map(_as_json, stored))
        row: Row = {"kind": kind, **dict(zip(columns, values, strict=False))}
        row |= {name: value for name, value in zip(extras, values[len(columns) :], strict=True) if value is not None}
        if kind == "relationship":
            cited = db.execute("SELECT kind, row_id, session_id FROM citations WHERE rel_id = ?", (row["rel_id"],))
            row["sources"] = [Source(*source)._asdict() for source in cited]
        yield row


def _as_json(stored: object) -> object:
    if isinstance(stored, bytes):
        return stored.decode("utf-8", "backslashreplace")
    return finite(stored) if isinstance(stored, float) else stored

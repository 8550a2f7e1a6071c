"""Everything in a store, one row at a time."""

from collections.abc import Callable, Iterator
from sqlite3 import Connection

from heimdall.base import fastjson
from heimdall.memory import clock
from heimdall.memory.graph.write import Source
from heimdall.memory.search.hits import finite
from heimdall.memory.store import as_text
from heimdall.memory.transfer.layout import COLUMNS, EXTRAS, TABLES, TIMES, Row

# Where the extra keys that are columns come from. They are left out where they are null.
_JOINS = {
    "insight": "LEFT JOIN retired_insights USING (insight_id)",
    "preference": "LEFT JOIN preference_origins USING (key)",
}
_BOTH_ENDS_EXIST = " AND ".join(f"{end} IN (SELECT entity_id FROM entities)" for end in ("+source_id", "+target_id"))
# An edge whose entity another program deleted names nothing, and could not be imported.
_WHERE = {"relationship": f"WHERE {_BOTH_ENDS_EXIST}"}


def row_count(db: Connection) -> int:
    counts = (f"SELECT count(*) FROM {table.name} {_WHERE.get(kind, '')}" for kind, table in TABLES.items())
    return sum(db.execute(count).fetchone()[0] for count in counts)


def json_lines(db: Connection, advance: Callable[[int], None]) -> Iterator[str]:
    """Read them inside one transaction, or they may not fit together."""
    for kind in TABLES:
        for row in rows_of(db, kind):
            yield fastjson.dumps(row)
            advance(1)


def rows_of(db: Connection, kind: str, order: str = "") -> Iterator[Row]:
    table, columns = TABLES[kind], COLUMNS[kind]
    join = _JOINS.get(kind, "")
    extras = list(EXTRAS[kind]) if join else []
    order = order or ", ".join(column.name for column in table.primary_key)
    readers = [_reader(column.name, column.type.python_type, bool(column.nullable)) for column in table.columns]
    query = f"SELECT {', '.join([*columns, *extras])} FROM {table.name} {join} {_WHERE.get(kind, '')} ORDER BY {order}"
    for stored in db.execute(query):
        row: Row = {"kind": kind}
        row |= {name: read(value) for name, read, value in zip(columns, readers, stored, strict=False)}
        row |= {name: value for name, value in zip(extras, stored[len(columns) :], strict=True) if value is not None}
        if kind == "relationship":
            cited = db.execute("SELECT kind, row_id, session_id FROM citations WHERE rel_id = ?", (row["rel_id"],))
            row["sources"] = [Source(*source)._asdict() for source in cited]
        yield row


def _reader(column: str, expected: type, nullable: bool) -> Callable[[object], object]:
    """SQLite lets other programs put anything in a column. What comes out must be what an import accepts."""
    if column in TIMES:
        return _time
    if expected is float:
        return finite
    if expected is int:
        return lambda stored: stored if isinstance(stored, int) else None
    return lambda stored: None if stored is None and nullable else _text(stored)


def _text(stored: object) -> str:
    if isinstance(stored, bytes):
        return as_text(stored)
    return "" if stored is None else str(stored)


def _time(stored: object) -> str | None:
    try:
        clock.normalise(text := _text(stored))
    except ValueError:
        return None
    return text

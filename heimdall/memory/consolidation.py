"""Reading a session's new rows into the graph and the preferences, and closing the session."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from sqlite3 import Connection

from heimdall.base.record import Record
from heimdall.logs.debug import debug
from heimdall.memory import clock, core, records
from heimdall.memory.graph.write import Source, ensure_edge, ensure_entity
from heimdall.memory.intake import as_stored
from heimdall.memory.schema.text_tables import INTERACTION, KINDS, Kind, id_list
from heimdall.memory.search.index import within_size
from heimdall.memory.store import transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.memory.extraction import Fact

_BATCH_ROWS = 500
_BATCH_CHARS = 1 << 20

# Id, time and the two text columns.
_Row = tuple[int, str, str, str]


class Consolidated(Record):
    """How many rows were read, and how much that was new came of them."""

    rows: int = 0
    entities: int = 0
    relationships: int = 0
    preferences: int = 0
    core_notes: int = 0


def complete_session(
    db: Connection, session_id: str, advance: Callable[[int], None] | None = None, max_rows: int | None = None
) -> Consolidated:
    """Flush core notes, close the session and consolidate. With nothing new, doing it again changes nothing."""
    session_id = records.session_name(session_id)
    with transaction(db):
        records.ensure_session(db, session_id)
        flushed = core.flush(db, session_id)
        db.execute(
            "UPDATE sessions SET status = 'COMPLETED', end_time = :now WHERE session_id = :id "
            "AND (status != 'COMPLETED' OR EXISTS (SELECT 1 FROM unconsolidated WHERE session_id = :id))",
            {"now": clock.now(), "id": session_id},
        )
    return consolidate(db, session_id, advance, max_rows)._replace(core_notes=flushed)


def consolidate(
    db: Connection, session_id: str, advance: Callable[[int], None] | None = None, max_rows: int | None = None
) -> Consolidated:
    """Read the session's unread rows, or `max_rows` of them, and leave the session as it is."""
    session_id = records.session_name(session_id)
    tally: Counter[str] = Counter()
    for kind in KINDS:
        while room := _BATCH_ROWS if max_rows is None else min(_BATCH_ROWS, max_rows - tally["rows"]):
            done = _consolidate_batch(db, kind, session_id, room, tally)
            if not done:
                break
            if advance:
                advance(done)
    return Consolidated(**tally)


def _consolidate_batch(db: Connection, kind: Kind, session_id: str, max_rows: int, tally: Counter[str]) -> int:
    queue = f"unconsolidated.session_id = ? AND kind = '{kind.name}'"
    queued = db.execute(
        f"SELECT row_id, ifnull(length({kind.head}) + length({kind.body}), 0) FROM unconsolidated "
        f"LEFT JOIN {kind.table} ON {kind.key} = row_id WHERE {queue} ORDER BY row_id LIMIT ?",
        (session_id, max_rows),
    ).fetchall()
    if not queued:
        return 0
    queue += f" AND row_id IN ({id_list(within_size(queued, _BATCH_CHARS))})"
    unread = (
        f"SELECT row_id, CAST(timestamp AS TEXT), {kind.texts} "
        f"FROM unconsolidated CROSS JOIN {kind.table} ON {kind.key} = row_id WHERE {queue} ORDER BY row_id"
    )
    # Extraction comes before the lock is taken. Meanwhile a row may be forgotten, or read by another process.
    extracted = {row: _extract(kind, row) for row in db.execute(unread, (session_id,)).fetchall()}
    with transaction(db):
        for row in db.execute(unread, (session_id,)).fetchall():
            facts, preferences = extracted.get(row) or _extract(kind, row)
            source = Source(kind.name, row[0], session_id)
            _store_facts(db, facts, source, row[1], tally)
            _store_preferences(db, preferences, source, row[1], tally)
            tally["rows"] += 1
        return db.execute(f"DELETE FROM unconsolidated WHERE {queue}", (session_id,)).rowcount or len(queued)


def _extract(kind: Kind, row: _Row) -> tuple[list[Fact], list[tuple[str, str]]]:
    from heimdall.memory.extraction import extract_facts, extract_preferences

    # The original script stores text as it comes, secrets included.
    head, body = (as_stored(text) for text in row[2:])
    if kind is INTERACTION:
        return extract_facts(head) + extract_facts(body), extract_preferences(head)
    return extract_facts(head), []


def _store_facts(db: Connection, facts: list[Fact], source: Source, when: str, tally: Counter[str]) -> None:
    for fact in facts:
        ends = [
            ensure_entity(db, name, entity_type, source.session_id, when)
            for name, entity_type in ((fact.source, fact.source_type), (fact.target, fact.target_type))
        ]
        tally["entities"] += sum(is_new for _, is_new in ends)
        tally["relationships"] += ensure_edge(db, ends[0][0], fact.predicate, ends[1][0], source, when)[1]


def _store_preferences(
    db: Connection, preferences: list[tuple[str, str]], source: Source, when: str, tally: Counter[str]
) -> None:
    for key, value in preferences:
        is_stored = records.offer_preference(db, key, value, f"auto:{source.session_id}", when)
        debug("memory.preference", decision="store" if is_stored else "outranked", value=value, interaction=source.id)
        if is_stored:
            db.execute("INSERT INTO preference_origins VALUES (?, ?)", (key, source.id))
            tally["preferences"] += 1

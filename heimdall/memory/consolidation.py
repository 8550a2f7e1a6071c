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
from heimdall.memory.schema.text_tables import INTERACTION, KINDS, LESSON_CATEGORY, Kind, id_list
from heimdall.memory.search.index import next_batch
from heimdall.memory.store import transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.memory.extraction import Fact

    _Extracted = tuple[list[Fact], list[str]]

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
        while done := _consolidate_batch(db, kind, session_id, max_rows, tally):
            if advance:
                advance(done)
    return Consolidated(**tally)


def _consolidate_batch(db: Connection, kind: Kind, session_id: str, max_rows: int | None, tally: Counter[str]) -> int:
    room = _BATCH_ROWS if max_rows is None else min(_BATCH_ROWS, max_rows - tally["rows"])
    queued = next_batch(db, kind, "unconsolidated", room, _BATCH_CHARS, session_id)
    if not queued:
        return 0
    queue = f"unconsolidated.session_id = ? AND kind = '{kind.name}' AND row_id IN ({id_list(queued)})"
    unread = (
        f"SELECT row_id, CAST(timestamp AS TEXT), {kind.texts} "
        f"FROM unconsolidated CROSS JOIN {kind.table} ON {kind.key} = row_id WHERE {queue} ORDER BY row_id"
    )
    # Extraction comes before the lock is taken. Meanwhile a row may be forgotten, or read by another process.
    extracted = {row: _extract(kind, row) for row in db.execute(unread, (session_id,)).fetchall()}
    with transaction(db):
        for row in db.execute(unread, (session_id,)).fetchall():
            _store(db, extracted.get(row) or _extract(kind, row), Source(kind.name, row[0], session_id), row[1], tally)
        return db.execute(f"DELETE FROM unconsolidated WHERE {queue}", (session_id,)).rowcount or len(queued)


def _extract(kind: Kind, row: _Row) -> _Extracted:
    from heimdall.memory.extraction import extract_facts, extract_preferences

    # The stand-alone script stores text as it comes, secrets included.
    head, body = (as_stored(text) for text in row[2:])
    if kind is INTERACTION:
        return extract_facts(head) + extract_facts(body), [rule for _, rule in extract_preferences(head)]
    return [] if body == LESSON_CATEGORY else extract_facts(head), []


def _store(db: Connection, extracted: _Extracted, source: Source, when: str, tally: Counter[str]) -> None:
    facts, rules = extracted
    for fact in facts:
        source_id, is_new_source = ensure_entity(db, fact.source, fact.source_type, source.session_id, when)
        target_id, is_new_target = ensure_entity(db, fact.target, fact.target_type, source.session_id, when)
        tally["entities"] += is_new_source + is_new_target
        tally["relationships"] += ensure_edge(db, source_id, fact.predicate, target_id, source, when)[1]
    if rules:
        tally["preferences"] += _store_rules(db, rules, source, when)
    tally["rows"] += 1


def _store_rules(db: Connection, rules: list[str], source: Source, when: str) -> int:
    """A rule is written over those that it replaces, because the store's copy takes a deleted row for a loss."""
    from heimdall.memory.learning.subjects import Rulebook

    held = db.execute("SELECT CAST(key AS TEXT), CAST(value AS TEXT), source FROM user_preferences ORDER BY pref_id")
    book = Rulebook({key: value or "" for key, value, origin in held if records.is_inferred(origin)})
    stored = set()
    for rule in rules:
        for key in book.keys_for(rule):
            is_stored = records.offer_preference(db, key, rule, records.inferred_from(source.session_id), when)
            debug(
                "memory.preference", decision="store" if is_stored else "outranked", value=rule, interaction=source.id
            )
            if is_stored:
                db.execute("INSERT INTO preference_origins VALUES (?, ?)", (key, source.id))
                book.enter(key, rule)
                stored.add(rule)
    return len(stored)

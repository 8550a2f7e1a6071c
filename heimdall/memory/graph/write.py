"""Writing the graph: entities, edges and their citations."""

from sqlite3 import Connection

from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.memory import clock, records
from heimdall.memory.intake import clean_name
from heimdall.memory.store import find_id, insert, transaction

MANUAL, PRUNED = "manual", "pruned"


class Source(Record):
    """Where an edge was stated: an insight, an interaction, a pruned interaction, or by hand (row 0)."""

    kind: str
    id: int
    session_id: str


def find_entity(db: Connection, name: str) -> int | None:
    return find_id(db, "SELECT min(entity_id) FROM entities WHERE name = ? COLLATE NOCASE", name)


def ensure_entity(db: Connection, name: str, entity_type: str, session_id: str, when: str) -> tuple[int, bool]:
    """The id of the entity with this name in any letter case, and whether it is new."""
    if (known := find_entity(db, name)) is not None:
        return known, False
    statement = "INSERT INTO entities (session_id, name, type, timestamp) VALUES (?, ?, ?, ?)"
    return insert(db, statement, (session_id, name, entity_type, when)), True


def find_edge(db: Connection, source_id: int, predicate: str, target_id: int) -> int | None:
    query = "SELECT rel_id FROM relationships WHERE source_id = ? AND target_id = ? AND predicate = ?"
    return find_id(db, query, source_id, target_id, predicate)


def ensure_edge(
    db: Connection, source_id: int, predicate: str, target_id: int, source: Source, when: str
) -> tuple[int, bool]:
    """The edge's id and whether it is new. Stating it again only adds a citation."""
    known = find_edge(db, source_id, predicate, target_id)
    statement = (
        "INSERT INTO relationships (source_id, target_id, predicate, session_id, timestamp) VALUES (?, ?, ?, ?, ?)"
    )
    rel_id = known or insert(db, statement, (source_id, target_id, predicate, source.session_id, when))
    cite(db, rel_id, source)
    return rel_id, not known


def cite(db: Connection, rel_id: int, source: Source) -> None:
    db.execute("INSERT OR IGNORE INTO citations VALUES (?, ?, ?, ?)", (rel_id, *source))


def predicate_name(text: str) -> str:
    """`Depends on` and `depends-on` are `depends_on`."""
    return "_".join(clean_name(text, "the predicate").lower().replace("-", " ").split()) or text


def relate(db: Connection, source: str, predicate: str, target: str, session_id: str) -> tuple[int, bool]:
    """Add an edge by hand."""
    from heimdall.memory.extraction import entity_type

    names = [" ".join(clean_name(name, "an entity's name").split()) for name in (source, target)]
    predicate, session_id, now = predicate_name(predicate), records.session_name(session_id), clock.now()
    with transaction(db):
        records.ensure_session(db, session_id)
        source_id, target_id = (ensure_entity(db, name, entity_type(name), session_id, now)[0] for name in names)
        if source_id == target_id:
            raise HeimdallError(f"an edge needs two different entities, and both are {names[0]}")
        return ensure_edge(db, source_id, predicate, target_id, Source(MANUAL, 0, session_id), now)

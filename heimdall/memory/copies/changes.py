"""The store's log of changed rows, which any program's writes fill through triggers.

Each entry has a random mark. A generation remembers the last entry that it took, and only a store that still has that
entry is a later state of what it holds.
"""

from sqlite3 import Connection

from heimdall.memory.store import transaction

# Each table that is copied, and the column by which its changes are logged.
KEYS = {
    "sessions": "session_id",
    "user_preferences": "key",
    "core_notes": "session_id",
    "insights": "insight_id",
    "retired_insights": "insight_id",
    "entities": "entity_id",
    "relationships": "rel_id",
    "citations": "rel_id",
    "preference_origins": "key",
    "imported_notes": "path",
    "interactions": "interaction_id",
}
# Only `forget` and `prune` take these out of the copy, so that a stray DELETE cannot empty it.
NEVER_DROPPED = ("sessions", "user_preferences", "insights", "interactions")
# Enough for a second copy, such as a container's, to fall behind and catch up.
_KEPT_ENTRIES = 1000
_TRIGGER_COUNT = 3 * len(KEYS) - len(NEVER_DROPPED)


def is_logged(db: Connection) -> bool:
    [(count,)] = db.execute("SELECT count(*) FROM main.sqlite_master WHERE name GLOB 'copy_log*'")
    return bool(count > _TRIGGER_COUNT)


def start_logging(db: Connection) -> None:
    """A log that lacked a trigger may have missed a change, so it starts again."""
    with transaction(db):
        if is_logged(db):
            return
        db.execute("DROP TABLE IF EXISTS copy_log")
        db.execute("CREATE TABLE copy_log (entry INTEGER PRIMARY KEY, mark, name, row_key)")
        db.execute("INSERT INTO copy_log VALUES (1, random(), NULL, NULL)")
        for table, key in KEYS.items():
            events = {"INSERT": "new", "UPDATE": "new"} | ({} if table in NEVER_DROPPED else {"DELETE": "old"})
            for event, row in events.items():
                db.execute(
                    f"CREATE TRIGGER IF NOT EXISTS copy_log_{table}_{event.lower()} AFTER {event} ON {table} "
                    f"BEGIN INSERT INTO copy_log VALUES (NULL, random(), '{table}', {row}.{key}); END"
                )


def has_entry(db: Connection, entry: int, mark: int) -> bool:
    found = db.execute("SELECT 1 FROM main.copy_log WHERE entry = ? AND mark = ?", (entry, mark))
    return bool(found.fetchall())


def last_entry(db: Connection) -> tuple[int, int]:
    [(entry, mark)] = db.execute("SELECT entry, mark FROM main.copy_log ORDER BY entry DESC LIMIT 1")
    return entry, mark


def trim(db: Connection, copied_entry: int) -> None:
    """Seldom, since it costs the store another commit."""
    [(first,)] = db.execute("SELECT min(entry) FROM copy_log")
    if copied_entry - first > 2 * _KEPT_ENTRIES:
        with transaction(db):
            db.execute("DELETE FROM copy_log WHERE entry < ?", (copied_entry - _KEPT_ENTRIES,))


def drop_forgotten_names(db: Connection) -> None:
    """A preference's key or a session's id may be the very text that was to be forgotten."""
    if not is_logged(db):
        return
    homes = {"session_id": "sessions", "key": "user_preferences", "path": "imported_notes"}
    for table, key in KEYS.items():
        if key in homes:
            db.execute(
                "UPDATE copy_log SET row_key = NULL WHERE name = ? "
                f"AND NOT EXISTS (SELECT 1 FROM {homes[key]} WHERE {key} = row_key)",
                (table,),
            )

"""Telling a store from other files, and bringing an older one up to date."""

import sqlite3

from heimdall.base.errors import HeimdallError
from heimdall.memory.schema.text_tables import KINDS, Kind

VERSION = 1

_ORIGINAL_COLUMNS = {
    "sessions": "session_id start_time end_time status",
    "interactions": "interaction_id session_id timestamp request response tokens_used",
    "insights": "insight_id session_id timestamp category insight_text impact_score",
    "entities": "entity_id session_id name type timestamp",
    "relationships": "rel_id source_id target_id predicate session_id timestamp",
    "user_preferences": "pref_id key value source updated_at",
}
_ESSENTIAL_TABLES = frozenset(("sessions", "interactions", "insights"))


def identify(db: sqlite3.Connection, path: str) -> int:
    """0 for an empty file or the stand-alone script's store. Anything else is refused. Only reads."""
    # One statement, so that both answers come from one moment of a store that is being made.
    rows = db.execute("SELECT user_version, name FROM pragma_user_version LEFT JOIN sqlite_master").fetchall()
    version: int = rows[0][0]
    names = {name for _, name in rows if name}
    if version > VERSION and names & _ESSENTIAL_TABLES:
        raise HeimdallError(
            f"{path} has schema version {version}, newer than this Heimdall's {VERSION}; "
            "it was left untouched. Upgrade Heimdall to use it"
        )
    if (version == VERSION and names >= {*_ESSENTIAL_TABLES, "unindexed"}) or (
        version == 0 and _is_original(db, names)
    ):
        return version
    raise HeimdallError(f"{path} is another tool's database; it was left untouched. Name a different file with --db")


def _is_original(db: sqlite3.Connection, names: set[str]) -> bool:
    if names and not names >= _ESSENTIAL_TABLES:
        return False
    return all(
        {row[1] for row in db.execute(f"PRAGMA table_info({table})")}.issuperset(columns.split())
        for table, columns in _ORIGINAL_COLUMNS.items()
        if table in names
    )


def migrate(db: sqlite3.Connection, version: int) -> None:
    """Apply every step after `version`, inside the caller's transaction."""
    if version < 1:
        _add_heimdall_tables(db)
    db.execute(f"PRAGMA user_version = {VERSION}")


def _add_heimdall_tables(db: sqlite3.Connection) -> None:
    """Only adds: the rows of version 0 are not rewritten. They are queued, and indexed after the commit."""
    from heimdall.memory.schema.ddl import TABLES

    for statement in TABLES.split(";"):
        db.execute(statement)
    reset_index(db)
    for kind in KINDS:
        db.execute(
            f"INSERT OR IGNORE INTO unconsolidated SELECT session_id, '{kind.name}', {kind.key} FROM {kind.table}"
        )


def reset_index(db: sqlite3.Connection) -> None:
    """Make the search index anew, empty, with every row queued for it."""
    for table in ("search_words", "search_totals", "unindexed"):
        db.execute(f"DELETE FROM {table}")
    for kind in KINDS:
        db.execute(f"DROP TABLE IF EXISTS {kind.search_table}")
        db.execute(f"CREATE VIRTUAL TABLE {kind.search_table} USING fts5(head, body, tokenize=ascii)")
        db.execute("INSERT INTO search_totals VALUES (?, 0, 0)", (kind.name,))
        db.execute(f"INSERT INTO unindexed SELECT '{kind.name}', {kind.key} FROM {kind.table}")
        for name, definition in triggers(kind).items():
            db.execute(f"CREATE TRIGGER IF NOT EXISTS {name} {definition}")


def triggers(kind: Kind) -> dict[str, str]:
    """Plain SQL that queues changed rows. Any program's writes fire it, so it uses no function and no FTS table."""
    index_new = f"INSERT OR IGNORE INTO unindexed VALUES ('{kind.name}', new.{kind.key});"
    index_old = f"INSERT OR IGNORE INTO unindexed VALUES ('{kind.name}', old.{kind.key});"
    read_new = f"INSERT OR IGNORE INTO unconsolidated VALUES (new.session_id, '{kind.name}', new.{kind.key});"
    skip_old = (
        "DELETE FROM unconsolidated "
        f"WHERE session_id = old.session_id AND kind = '{kind.name}' AND row_id = old.{kind.key};"
    )
    changed = f"UPDATE OF {kind.key}, {kind.head}, {kind.body}"
    return {
        f"{kind.name}_added": f"AFTER INSERT ON {kind.table} BEGIN {index_new} {read_new} END",
        f"{kind.name}_changed": f"AFTER {changed} ON {kind.table} BEGIN {index_old} {index_new} {read_new} END",
        f"{kind.name}_deleted": f"AFTER DELETE ON {kind.table} BEGIN {index_old} {skip_old} END",
    }

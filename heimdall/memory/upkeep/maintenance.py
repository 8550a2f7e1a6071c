"""Checking a store, rebuilding its index, pruning it, and scrubbing deleted text out of the file."""

import sqlite3
import time
from collections.abc import Callable, Iterator

from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.base.text import plural
from heimdall.memory.graph.write import PRUNED
from heimdall.memory.schema import versions
from heimdall.memory.schema.text_tables import KINDS, Kind, id_list
from heimdall.memory.search import index
from heimdall.memory.store import cannot_write_now, transaction, waiting_at_most

_PRUNE_BATCH_ROWS = 1000
_MOST_FAULTS = 10
_CHECKPOINT_SPELL_MS = 500
# The first test uses the index. The second keeps a row whose time cannot be read, or is written in another form.
_OLDER = (
    "timestamp < :cutoff AND timestamp GLOB '[0-9][0-9][0-9][0-9]-*' AND julianday(timestamp) <= julianday(:cutoff)"
)


class Findings(Record):
    """Faults of the index can be repaired by rebuilding it. Faults of the file cannot."""

    file: list[str]
    search_index: list[str]


def check(db: sqlite3.Connection) -> Findings:
    faults = [row[0] for row in db.execute(f"PRAGMA integrity_check({_MOST_FAULTS})") if row[0] != "ok"]
    # From version 3.44 SQLite reports on full-text tables here too.
    file_faults = [" ".join(fault.split()) for fault in faults if "FTS5" not in fault] or list(_missing_columns(db))
    if file_faults:
        return Findings(file_faults, [])
    return Findings([], [fault for kind in KINDS for fault in _index_faults(db, kind)])


def _missing_columns(db: sqlite3.Connection) -> Iterator[str]:
    from heimdall.memory.schema import models

    for table in models.TABLES.values():
        present = {row[1] for row in db.execute(f"PRAGMA table_info({table.name})")}
        if not present:
            yield f"the table {table.name} is missing"
        elif missing := [column.name for column in table.columns if column.name not in present]:
            yield f"the table {table.name} lacks {', '.join(missing)}"


def _index_faults(db: sqlite3.Connection, kind: Kind) -> Iterator[str]:
    present = {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'trigger'")}
    yield from (f"the trigger {name} is missing" for name in versions.triggers(kind) if name not in present)
    rows, entries = f"SELECT {kind.key} FROM {kind.table}", f"SELECT rowid FROM {kind.search_table}"
    queued = f"SELECT row_id FROM unindexed WHERE kind = '{kind.name}'"
    try:
        for first, second, fault in ((rows, entries, "missing from"), (entries, rows, "deleted but still in")):
            if count := db.execute(f"SELECT count(*) FROM ({first} EXCEPT {second} EXCEPT {queued})").fetchone()[0]:
                yield f"{plural(count, kind.name)} {fault} the search index"
        _tell_index(db, kind, "integrity-check")
    except sqlite3.Error as error:
        if not cannot_write_now(error):
            yield f"the search index of {kind.table} is damaged ({error})"


def rebuild(db: sqlite3.Connection, advance: Callable[[int], None] | None = None) -> None:
    with transaction(db):
        for kind in KINDS:
            _drop_index(db, kind)
        versions.reset_index(db)
    scrub(db, advance)


def _drop_index(db: sqlite3.Connection, kind: Kind) -> None:
    """FTS5 opens an index before it drops it, so one that it cannot open has to be taken apart by hand."""
    try:
        db.execute(f"DROP TABLE IF EXISTS {kind.search_table}")
    except sqlite3.DatabaseError as error:
        if cannot_write_now(error):
            raise
        db.execute("PRAGMA writable_schema = ON")
        db.execute("DELETE FROM sqlite_master WHERE name = ?", (kind.search_table,))
        db.execute("PRAGMA writable_schema = RESET")
    for part in ("data", "idx", "content", "docsize", "config"):
        db.execute(f"DROP TABLE IF EXISTS {kind.search_table}_{part}")


def scrub(db: sqlite3.Connection, advance: Callable[[int], None] | None = None) -> None:
    """Leave no trace of deleted rows: not in the index's old segments, in free space, or in the write-ahead log."""
    try:
        index.catch_up(db, advance)
        for kind in KINDS:
            _tell_index(db, kind, "optimize")
        db.execute("VACUUM")
        fault = None if _empty_log(db) else "another process is still reading it"
    except sqlite3.Error as error:
        if not cannot_write_now(error):
            raise
        fault = str(error)
    if fault:
        raise HeimdallError(
            f"the change is saved, but deleted text may still be in the store's files ({fault}); "
            "run `heimdall-memory check --rebuild` to finish"
        )


def _empty_log(db: sqlite3.Connection) -> bool:
    """A checkpoint keeps writers out while it waits for readers, so it waits in short spells."""
    with waiting_at_most(db, _CHECKPOINT_SPELL_MS) as deadline:
        while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.05)
    return True


def _tell_index(db: sqlite3.Connection, kind: Kind, command: str) -> None:
    with transaction(db):
        db.execute(f"INSERT INTO {kind.search_table} ({kind.search_table}) VALUES (?)", (command,))


def count_prunable(db: sqlite3.Connection, cutoff: str) -> int:
    return int(db.execute(f"SELECT count(*) FROM interactions WHERE {_OLDER}", {"cutoff": cutoff}).fetchone()[0])


def prune(db: sqlite3.Connection, cutoff: str, advance: Callable[[int], None]) -> int:
    """Drop interactions from before `cutoff`, a batch at a time. Edges that they stated stay, and say so."""
    dropped = 0
    while count := drop_older(db, cutoff, _PRUNE_BATCH_ROWS):
        index.catch_up(db)
        dropped += count
        advance(count)
    return dropped


def drop_older(db: sqlite3.Connection, cutoff: str, most_rows: int) -> int:
    """A negative `most_rows` is no limit."""
    with transaction(db):
        oldest = f"SELECT interaction_id FROM interactions WHERE {_OLDER} LIMIT {most_rows:d}"
        row_ids = [row[0] for row in db.execute(oldest, {"cutoff": cutoff})]
        ids = id_list(row_ids)
        db.execute(
            f"UPDATE OR REPLACE citations SET kind = '{PRUNED}' WHERE kind = 'interaction' AND row_id IN ({ids})"
        )
        db.execute(f"DELETE FROM preference_origins WHERE interaction_id IN ({ids})")
        db.execute(f"DELETE FROM interactions WHERE interaction_id IN ({ids})")
    return len(row_ids)

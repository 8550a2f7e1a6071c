"""Which of the hosts' own notes the store mirrors, and in what state it last saw each file."""

import sqlite3
from sqlite3 import Connection

from heimdall.base.record import Record
from heimdall.memory.store import has_table


class NoteFile(Record):
    host: str
    stamp: str  # changes when the file does


def mirrored_files(db: Connection) -> dict[str, NoteFile]:
    """By path."""
    return {path: NoteFile(host, stamp) for path, host, stamp in _rows(db, "SELECT * FROM mirrored_files")}


def loaded_by(db: Connection, host: str) -> frozenset[int]:
    """The insights that stand for notes which this host reads by itself."""
    rows = _rows(db, "SELECT insight_id FROM mirrored_files JOIN imported_notes USING (path) WHERE host = ?", host)
    return frozenset(row[0] for row in rows)


def note_mirrored(db: Connection, files: dict[str, NoteFile]) -> None:
    """Inside the caller's transaction. The copy leaves this table out, so a restored store reads the notes again."""
    db.execute("CREATE TABLE IF NOT EXISTS mirrored_files (path TEXT PRIMARY KEY, host TEXT, stamp TEXT) WITHOUT ROWID")
    db.execute("DELETE FROM mirrored_files")
    db.executemany("INSERT INTO mirrored_files VALUES (?, ?, ?)", ((path, *file) for path, file in files.items()))


def _rows(db: Connection, query: str, *values: str) -> list[sqlite3.Row]:
    return db.execute(query, values).fetchall() if has_table(db, "mirrored_files") else []

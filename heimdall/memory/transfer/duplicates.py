"""Recognising the insights and interactions of an import file that the store already holds."""

import hashlib
from sqlite3 import Connection

from heimdall.memory import clock
from heimdall.memory.intake import as_stored
from heimdall.memory.schema.text_tables import Kind
from heimdall.memory.transfer.layout import Row


class Duplicates:
    """A line's duplicate has the same session and text, and the same time if the line gives one. Ids say nothing.

    A row is the duplicate of one line at most, so two equal lines are two rows, the first time and every time.
    """

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._last_session: tuple[str, str] | None = None
        self._had_rows = False
        db.execute(
            "CREATE TEMP TABLE listed (kind, session_id, had_rows, PRIMARY KEY (kind, session_id)) WITHOUT ROWID"
        )
        db.execute(
            "CREATE TEMP TABLE unclaimed (digest, time, row_id, PRIMARY KEY (digest, time, row_id)) WITHOUT ROWID"
        )

    def claim(self, kind: Kind, row: Row) -> int | None:
        session_id = row["session_id"]
        if not self._session_had_rows(kind, session_id):
            return None
        digest = _digest(kind.name, session_id, row[kind.head], row[kind.body])
        duplicate = self._db.execute(
            f"SELECT * FROM unclaimed WHERE digest = ? {'AND time = ?' if row['timestamp'] else ''} "
            "ORDER BY time DESC, row_id DESC LIMIT 1",
            [digest, clock.comparable(row["timestamp"])] if row["timestamp"] else [digest],
        ).fetchone()
        if duplicate is None:
            return None
        self._db.execute("DELETE FROM unclaimed WHERE digest = ? AND time = ? AND row_id = ?", duplicate)
        return -int(duplicate[2])

    def _session_had_rows(self, kind: Kind, session_id: str) -> bool:
        """Lists a session's rows when the file first names it, which is before the import adds to it."""
        key = kind.name, session_id
        if key != self._last_session:
            known = self._db.execute("SELECT had_rows FROM listed WHERE kind = ? AND session_id = ?", key).fetchone()
            self._last_session, self._had_rows = key, known[0] if known else self._list_rows(kind, session_id)
            self._db.execute("INSERT OR IGNORE INTO listed VALUES (?, ?, ?)", (*key, self._had_rows))
        return self._had_rows

    def _list_rows(self, kind: Kind, session_id: str) -> bool:
        """The stand-alone script's rows are compared as we would store them. Ids are negated to claim the lowest."""
        rows = self._db.execute(
            f"SELECT {kind.key}, timestamp, {kind.texts} FROM {kind.table} WHERE session_id = ?", (session_id,)
        )
        listed = (
            (_digest(kind.name, session_id, as_stored(head), as_stored(body)), clock.comparable(str(time)), -row_id)
            for row_id, time, head, body in rows
        )
        return self._db.executemany("INSERT INTO unclaimed VALUES (?, ?, ?)", listed).rowcount > 0


def _digest(*texts: str) -> bytes:
    hashed = hashlib.blake2b(digest_size=16)
    for text in texts:
        hashed.update(f"{len(text)}:{text}".encode())
    return hashed.digest()

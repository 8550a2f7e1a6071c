"""The sessions of a host that keeps them as rows of `session`, `message` and `part`. The file is only read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from heimdall.base.errors import HeimdallError
from heimdall.hosts.formats.transcripts.rows import parse_row
from heimdall.memory import clock
from heimdall.memory.store import connect

_LOCK_WAIT_SECONDS = 5.0


def sessions_in(path: str) -> list[tuple[str, str, int]]:
    """The id, folder and last change in milliseconds of each that is no sub-agent's."""
    with _opened(path) as db:
        found = db.execute("SELECT id, directory, CAST(time_updated AS INT) FROM session WHERE parent_id IS NULL")
        return [(str(session), str(folder), changed or 0) for session, folder, changed in found]


def messages_of(path: str, session: str) -> Iterator[object]:
    """Each with its `parts` and its `timestamp`."""
    with _opened(path) as db:
        query = (
            "SELECT id, time_created, CAST(data AS BLOB) FROM message WHERE session_id = ? ORDER BY time_created, id"
        )
        for message, created_ms, data in db.execute(query, (session,)).fetchall():
            parts = db.execute("SELECT CAST(data AS BLOB) FROM part WHERE message_id = ? ORDER BY id", (message,))
            if (
                isinstance(row := parse_row(data or b""), dict)
                and type(created_ms) is int
                and 0 <= created_ms < 1 << 43
            ):
                read = [parse_row(part or b"") for (part,) in parts]
                yield row | {"parts": read, "timestamp": clock.at(created_ms * 10**6)}


@contextmanager
def _opened(path: str) -> Iterator[sqlite3.Connection]:
    try:
        with closing(connect(path, "mode=ro", _LOCK_WAIT_SECONDS)) as db:
            yield db
    except sqlite3.Error as error:
        raise HeimdallError(f"it cannot be read ({error})") from error

"""Digests of the exchanges and sessions that were forgotten, so that no import of transcripts brings them back."""

import hashlib
from sqlite3 import Connection

from heimdall.memory.store import has_table

_COMPARED_CHARS = 2000


def digest_of(session: str, request: str | None = None) -> bytes:
    """Of a request in a session, however it is spaced; or of the whole session."""
    said = "" if request is None else ":" + "".join(request[: 2 * _COMPARED_CHARS].split())[:_COMPARED_CHARS]
    return hashlib.blake2b(f"{session}{said}".encode(errors="replace"), digest_size=12).digest()


def note_forgotten(db: Connection, digest: bytes) -> None:
    db.execute("CREATE TABLE IF NOT EXISTS forgotten (digest BLOB)")
    db.execute("INSERT INTO forgotten VALUES (?)", (digest,))


def forgotten(db: Connection) -> list[bytes]:
    return [digest for (digest,) in db.execute("SELECT digest FROM forgotten")] if has_table(db, "forgotten") else []

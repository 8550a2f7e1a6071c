"""What a session was asked and how it ended, from its stored exchanges."""

from collections.abc import Collection
from sqlite3 import Connection

from heimdall.base.record import Record

_FIRST_ROWS, _LAST_ROWS = 6, 30
_ROWS = (
    "SELECT interaction_id, ifnull(CAST(timestamp AS TEXT), ''), ifnull(CAST(request AS TEXT), ''), "
    "ifnull(CAST(response AS TEXT), '') FROM interactions WHERE session_id = ? ORDER BY interaction_id"
)


class Turn(Record):
    timestamp: str
    request: str
    response: str


def latest_session(db: Connection, other_than: Collection[str]) -> str | None:
    """Of those that got a prompt."""
    others = ", ".join("?" * len(other_than))
    found = db.execute(
        f"SELECT session_id FROM interactions WHERE +session_id NOT IN ({others}) AND request != '' "
        "ORDER BY timestamp DESC LIMIT 1",
        list(other_than),
    ).fetchone()
    return str(found[0]) if found else None


def turns_of(db: Connection, session: str) -> list[Turn]:
    """Its first few and its last few, in order."""
    turns = {
        (timestamp, row_id): Turn(timestamp, request, response)
        for limit in (f"LIMIT {_FIRST_ROWS}", f"DESC LIMIT {_LAST_ROWS}")
        for row_id, timestamp, request, response in db.execute(f"{_ROWS} {limit}", (session,))
    }
    return [turns[key] for key in sorted(turns)]

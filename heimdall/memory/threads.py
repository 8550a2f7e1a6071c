"""What a session was asked and how it ended, from its stored exchanges."""

from collections.abc import Collection
from sqlite3 import Connection

from heimdall.base.record import Record

_FIRST_ROWS, _LAST_ROWS = 6, 30
_END_CHARS = 3000
# Both ends of a long text, each with far more than is shown, so that a secret there is seen whole.
_ENDS = (
    "CASE WHEN length({0}) > 2 * :end THEN substr({0}, 1, :end) || ' ' || substr({0}, -:end) "
    "ELSE ifnull(CAST({0} AS TEXT), '') END"
)
_ROWS = (
    f"SELECT interaction_id, CAST(timestamp AS TEXT), {_ENDS.format('request')}, {_ENDS.format('response')} "
    "FROM interactions WHERE session_id = :session ORDER BY interaction_id"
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
    values = {"session": session, "end": _END_CHARS}
    first = db.execute(f"{_ROWS} LIMIT {_FIRST_ROWS}", values).fetchall()
    last = db.execute(f"{_ROWS} DESC LIMIT {_LAST_ROWS}", values).fetchall()
    rows = sorted({*first, *last}, key=lambda row: (row[1] or "", row[0]))
    return [Turn(str(timestamp), str(request), str(response)) for _, timestamp, request, response in rows]

"""Past verdicts, and the trend that the last three give."""

from __future__ import annotations

from heimdall.base import fastjson
from heimdall.base.record import Record
from heimdall.base.units import utc_stamp
from heimdall.gate import database
from heimdall.gate.verdict import GREEN, RED, YELLOW, Verdict, megabytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Iterable, Sequence
    from typing import Any

AGENT = "meta-memory-guardian"
MAX_VERDICTS = 2000
TREND_LENGTH = 3

_SCORES = {GREEN: 1.0, YELLOW: 0.5, RED: 0.0}
_TAGS = ("memory", "gate", "ram")
_TREND_POINTS = 5
_COLUMNS = "created_at, zone, agent, intent, approach, score, tags, metadata"
_NEWEST = f"SELECT id, {_COLUMNS} FROM verdicts ORDER BY id DESC LIMIT ?"


class Entry(Record):
    id: int | None  # None until it is stored
    created_at: str
    zone: str
    agent: str
    intent: str
    approach: str
    score: float
    tags: list[str]
    metadata: dict[str, Any]

    @property
    def pct(self) -> int | None:
        pct = self.metadata.get("pct")
        return pct if isinstance(pct, int) else None


def entry_for(verdict: Verdict) -> Entry:
    """The verdict's zone must be known."""
    return Entry(
        id=None,
        created_at=utc_stamp(),
        zone=verdict.zone,
        agent=AGENT,
        intent=f"{AGENT} zone",
        approach=f"{verdict.zone}: {verdict.pct}% used, cap={verdict.parallel_cap}",
        score=_SCORES[verdict.zone],
        tags=list(_TAGS),
        metadata={
            "used_mb": verdict.used_mb,
            "total_mb": verdict.total_mb,
            "pct": verdict.pct,
            "swap_mb": megabytes(verdict.memory.swap_used_bytes),
        },
    )


def record(entry: Entry) -> list[Entry]:
    """Store the entry. Returns the entries that make up the trend, with this one last."""
    values = (*entry[1:-2], fastjson.dumps(entry.tags), fastjson.dumps(entry.metadata))

    def insert(connection: sqlite3.Connection) -> list[Entry]:
        earlier = _entries(connection.execute(_NEWEST, (TREND_LENGTH - 1,)))
        added = connection.execute(f"INSERT INTO verdicts ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
        connection.execute("DELETE FROM verdicts WHERE id <= ? - ?", (added.lastrowid, MAX_VERDICTS))
        return [*earlier, entry._replace(id=added.lastrowid)]

    return database.change(insert)


def recent(count: int) -> list[Entry]:
    """Oldest first."""
    return _entries(database.query(_NEWEST, min(count, MAX_VERDICTS)))


def trend(entries: Sequence[Entry]) -> str | None:
    """Compares the ends of the last three: by zone, and within one zone by a move of five points or more."""
    if not entries:
        return None
    first, last = entries[-TREND_LENGTH:][0], entries[-1]
    worsening = first.score - last.score
    if not worsening and first.pct is not None and last.pct is not None and abs(last.pct - first.pct) >= _TREND_POINTS:
        worsening = last.pct - first.pct
    return "degrading" if worsening > 0 else "improving" if worsening < 0 else "stable"


def _entries(newest_first: Iterable[Any]) -> list[Entry]:
    entries = []
    for row in newest_first:
        if all(map(isinstance, row, (int, str, str, str, str, str, float, str, str))):
            try:
                entry = Entry._make((*row[:-2], fastjson.loads(row[-2]), fastjson.loads(row[-1])))
            except ValueError:
                continue
            if isinstance(entry.metadata, dict):
                entries.append(entry)
    return entries[::-1]

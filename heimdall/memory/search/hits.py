"""Rows as searches and reports return them."""

import math
from sqlite3 import Connection

from heimdall.base.record import Record
from heimdall.memory.schema.text_tables import DEFAULT_IMPACT, INSIGHT, Kind

_SWING, _HALF_SWING_AT = 0.5, 3
_IMPACT = f"ifnull(impact_score, {DEFAULT_IMPACT})"
# `impact_factor` in SQL, where an infinite score makes the quotient null.
IMPACT_FACTOR = f"(1 + ifnull({_SWING} * {_IMPACT} / (abs({_IMPACT}) + {_HALF_SWING_AT}), 0))"


class Hit(Record):
    """`details` holds the columns that only this kind of row has."""

    kind: str
    id: int
    score: float
    text: str
    session_id: str
    timestamp: str
    details: dict[str, object]

    def as_json(self) -> dict[str, object]:
        fields = self._asdict()
        del fields["details"]
        return fields | self.details


def load(db: Connection, kind: Kind, row_id: int, score: float = 0.0) -> Hit:
    details: dict[str, object]
    if kind is INSIGHT:
        session_id, timestamp, text, category, impact, retired_at, superseded_by = db.execute(
            f"SELECT session_id, timestamp, {kind.texts}, impact_score, retired_at, superseded_by "
            "FROM insights LEFT JOIN retired_insights USING (insight_id) WHERE insight_id = ?",
            (row_id,),
        ).fetchone()
        details = {"category": category, "impact_score": finite(impact)}
        details |= {"retired_at": retired_at, "superseded_by": superseded_by}
    else:
        session_id, timestamp, request, response, tokens = db.execute(
            f"SELECT session_id, timestamp, {kind.texts}, tokens_used FROM interactions WHERE interaction_id = ?",
            (row_id,),
        ).fetchone()
        text = "\n".join(filter(None, (request, response)))
        details = {"request": request, "response": response, "tokens_used": tokens}
    return Hit(kind.name, row_id, round(score, 4), text, str(session_id), str(timestamp), details)


def finite(stored: object) -> float | None:
    """The stand-alone script stores whatever `float()` takes, infinity included."""
    return stored if isinstance(stored, int | float) and math.isfinite(stored) else None


def impact_of(stored: object) -> float:
    impact = finite(stored)
    return DEFAULT_IMPACT if impact is None else impact


def impact_factor(impact: float) -> float:
    """From 0.5 to 1.5, so impact orders rows that match about equally and never buries a far better match."""
    return 1 + _SWING * impact / (abs(impact) + _HALF_SWING_AT)

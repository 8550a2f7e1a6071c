"""One search, from the text of a query to ranked rows."""

from sqlite3 import Connection

from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.logs.debug import debug
from heimdall.memory.intake import storable
from heimdall.memory.schema.text_tables import INSIGHT, Kind
from heimdall.memory.search import hits, index, substring
from heimdall.memory.search.engine.query import Query, Scored
from heimdall.memory.search.filters import NO_FILTERS, Filters
from heimdall.memory.store import transaction

MAX_QUERY_CHARS = 10_000
TOO_LONG = f"the query is longer than the limit of {MAX_QUERY_CHARS:,} characters"
_CANDIDATES = 60


class Results(Record):
    hits: list[hits.Hit]
    more: bool


def search(db: Connection, text: str, kinds: tuple[Kind, ...], limit: int, filters: Filters = NO_FILTERS) -> Results:
    if len(text) > MAX_QUERY_CHARS:
        raise HeimdallError(TOO_LONG)
    text = storable(text)
    kinds = tuple(kind for kind in kinds if filters.category is None or kind is INSIGHT)
    with transaction(db, write=False):
        query = Query(db, text, kinds)
        scored = [row for kind in kinds for row in query.rank(kind, filters, max(_CANDIDATES, 2 * limit))]
        scored = _with_substring_matches(db, text, kinds, filters, limit, scored)
        scored.sort(reverse=True)
        debug("memory.search", query=text, best=[(row.kind.name, row.row_id, row.score) for row in scored[:limit]])
        return Results([hits.load(db, row.kind, row.row_id, row.score) for row in scored[:limit]], len(scored) > limit)


def _with_substring_matches(
    db: Connection, text: str, kinds: tuple[Kind, ...], filters: Filters, limit: int, scored: list[Scored]
) -> list[Scored]:
    """Rows that hold the query inside longer words go below those with every word, and above those with some."""
    whole = [row.score for row in scored if row.is_whole]
    indexed_enough = len(whole) > limit or substring.implied_by_terms(text)
    base = min(whole) / 2 if whole else 2 * max((row.score for row in scored), default=0.5)
    rows = {(row.kind, row.row_id): row for row in scored}
    for kind in kinds:
        if indexed_enough and not index.is_behind(db, kind):
            continue
        for row_id in substring.find(db, kind, text, filters, limit + 1):
            hit = hits.load(db, kind, row_id)
            impact = hits.impact_of(hit.details.get("impact_score"))
            row = Scored(base * hits.impact_factor(impact), impact, hit.timestamp, row_id, kind, False)
            rows[kind, row_id] = max(row, rows.get((kind, row_id), row))
    return list(rows.values())

"""Asking the index for the rows worth ranking, at a cost that does not follow the size of the store."""

from collections.abc import Iterable
from sqlite3 import Connection, Cursor

from heimdall.memory.schema.text_tables import INSIGHT, Kind, id_list
from heimdall.memory.search.filters import NO_FILTERS, Filters
from heimdall.memory.search.hits import IMPACT_FACTOR

# Limits, in index entries. Scoring one costs about a microsecond, and counting one a tenth of that.
_SCORE_UP_TO = 8000
_HURRIED_SCORE_UP_TO = 1500
_COUNT_UP_TO = 1000
_SAMPLES, _SAMPLE_SIZE = 6, 100
_LOOK_UP_IMPACT_UP_TO = 2000
_HELP_SCORE_UP_TO = 100_000
_LOOK_ALIKES = 20


def any_of(terms: Iterable[str]) -> str:
    """Terms are letters and digits, so quoting makes each a plain word, even `OR` or `NEAR`."""
    return "(" + " OR ".join(f'"{term}"' for term in terms) + ")"


def totals(db: Connection, kind: Kind) -> tuple[int, int]:
    """How many rows the index holds, and how many terms."""
    found = db.execute("SELECT row_count, term_count FROM search_totals WHERE kind = ?", (kind.name,)).fetchone()
    return found or (0, 0)


def frequency(db: Connection, kind: Kind, term: str) -> int:
    """How many rows have the term. For a common one, an estimate from samples spread over the store's history."""
    count, _ = _count(db, kind, term, -(2**63), 2**63 - 1, _COUNT_UP_TO)
    if count < _COUNT_UP_TO:
        return count
    ends = ", ".join(f"(SELECT ifnull({end}({kind.key}), 0) FROM {kind.table})" for end in ("min", "max"))
    [(oldest, newest)] = db.execute(f"SELECT {ends}")
    width = (newest - oldest) // _SAMPLES + 1
    estimate = 0
    for start in range(oldest, newest + 1, width):
        found, last = _count(db, kind, term, start, min(start + width - 1, newest), _SAMPLE_SIZE)
        estimate += found if found < _SAMPLE_SIZE else found * width // (last - start + 1)
    return max(count, min(estimate, totals(db, kind)[0]))


def _count(db: Connection, kind: Kind, term: str, first: int, last: int, limit: int) -> tuple[int, int]:
    """How many rows with ids in this range have the term, up to `limit`, and the last id among those counted."""
    [(count, reached)] = db.execute(
        f"SELECT count(*), max(rowid) FROM (SELECT rowid FROM {kind.search_table}(?) "
        "WHERE rowid BETWEEN ? AND ? LIMIT ?)",
        (f'"{term}"', first, last, limit),
    )
    return count, reached


def longer_terms(db: Connection, kind: Kind, prefix: str, limit: int) -> list[str]:
    rows = db.execute(
        "SELECT DISTINCT term FROM search_words WHERE kind = ? AND term > ? AND term < ? LIMIT ?",
        (kind.name, prefix, prefix + "~", limit),
    )
    return [term for (term,) in rows]


def find(
    db: Connection, kind: Kind, frequencies: dict[str, int], filters: Filters, wanted: int, budget: int = _SCORE_UP_TO
) -> set[int]:
    """About `wanted` rows that have some of these terms, or all such rows if there are no more."""
    terms = sorted((term for term in frequencies if frequencies[term]), key=frequencies.__getitem__)
    rare = within(terms, frequencies, budget)
    common = terms[len(rare) :]
    postings = sum(frequencies[term] for term in rare)
    found: set[int] = set()
    if rare:
        helpers = within(common, frequencies, _HELP_SCORE_UP_TO * budget // _SCORE_UP_TO)
        match = f"{any_of(rare)} AND {any_of(rare + helpers)}" if helpers else any_of(rare)
        found.update(_best(db, kind, match, filters, wanted, postings <= _LOOK_UP_IMPACT_UP_TO))
    if common:
        # There are too many rows to score. The best have several of the terms, and of those the newest will do.
        tiers = [" AND ".join(any_of([term]) for term in common[:size]) for size in (6, 3, 2, 1)]
        for match in dict.fromkeys([*tiers, any_of(common)]):
            if len(found) < wanted:
                found.update(_select(db, kind, match, filters, f"{kind.search_table}.rowid DESC", wanted))
    if kind is INSIGHT and len(found) >= wanted and (common or postings > _LOOK_UP_IMPACT_UP_TO):
        found.update(_highest_impact(db, filters, wanted))
    return found


def look_alikes(db: Connection, frequencies: dict[str, int], columns: str) -> Cursor:
    """The id and these columns of a few current insights that have the terms, for callers that cannot wait."""
    found = find(db, INSIGHT, frequencies, NO_FILTERS, _LOOK_ALIKES, _HURRIED_SCORE_UP_TO)
    return db.execute(f"SELECT insight_id, {columns} FROM insights WHERE insight_id IN ({id_list(found)})")


def within(terms: list[str], frequencies: dict[str, int], budget: int) -> list[str]:
    return [term for term in terms if (budget := budget - frequencies[term]) >= 0]


def _best(db: Connection, kind: Kind, match: str, filters: Filters, wanted: int, by_impact: bool) -> list[int]:
    relevance = f"bm25({kind.search_table}, {3 if kind is INSIGHT else 1}, 1)"
    by_impact = by_impact and kind is INSIGHT
    if by_impact:
        relevance += f" * {IMPACT_FACTOR}"
    return _select(db, kind, match, filters, f"{relevance}, {kind.search_table}.rowid DESC", wanted, join=by_impact)


def _select(
    db: Connection, kind: Kind, match: str, filters: Filters, order: str, limit: int, join: bool = False
) -> list[int]:
    narrowing, values = filters.on_columns()
    row_id = f"{kind.search_table}.rowid"
    joined = f"CROSS JOIN {kind.table} ON {kind.key} = {row_id}" if join or narrowing else ""
    rows = db.execute(
        f"SELECT {row_id} FROM {kind.search_table} {joined} WHERE {kind.search_table} MATCH ?"
        f"{narrowing}{filters.on_id(kind, row_id)} ORDER BY {order} LIMIT ?",
        (match, *values, limit),
    )
    return [row[0] for row in rows]


def _highest_impact(db: Connection, filters: Filters, limit: int) -> list[int]:
    """Ranking drops those that do not match."""
    narrowing, values = filters.on_columns()
    rows = db.execute(
        f"SELECT insight_id FROM insights WHERE 1{narrowing}{filters.on_id(INSIGHT, 'insight_id')} "
        "ORDER BY impact_score DESC, insight_id DESC LIMIT ?",
        (*values, limit),
    )
    return [row[0] for row in rows]

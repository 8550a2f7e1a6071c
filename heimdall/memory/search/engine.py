"""One search, from the text of a query to ranked rows."""

from __future__ import annotations

from sqlite3 import Connection

from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.memory.intake import storable
from heimdall.memory.kinds import INSIGHT, INTERACTION, Kind, id_list
from heimdall.memory.search import candidates, hits, index, ranking, substring
from heimdall.memory.search.filters import NO_FILTERS, Filters
from heimdall.memory.search.question import Concept, concepts_in, dates_in
from heimdall.memory.store import transaction

MAX_QUERY_CHARS = 10_000
_CANDIDATES = 100
_MOST_TERMS = 40
_MOST_COMPLETIONS = 8
_DATE_BOOST = 0.75


class Results(Record):
    hits: list[hits.Hit]
    more: bool


class Scored(Record):
    """Sorts worst first. `is_whole` says that the row has every word of the query."""

    score: float
    impact: float
    timestamp: str
    row_id: int
    kind: Kind
    is_whole: bool


def search(db: Connection, text: str, kinds: tuple[Kind, ...], limit: int, filters: Filters = NO_FILTERS) -> Results:
    if len(text) > MAX_QUERY_CHARS:
        raise HeimdallError(f"the query is longer than the limit of {MAX_QUERY_CHARS:,} characters")
    text = storable(text)
    kinds = tuple(filter(filters.admits, kinds))
    with transaction(db, "DEFERRED"):
        query = Query(db, text, kinds)
        scored = [row for kind in kinds for row in query.rank(kind, filters, max(_CANDIDATES, 2 * limit))]
        scored = _with_substring_matches(db, text, kinds, filters, limit, scored)
        scored.sort(reverse=True)
        return Results([hits.load(db, row.kind, row.row_id, row.score) for row in scored[:limit]], len(scored) > limit)


class Query:
    """A query's concepts, with how common each is in this store."""

    def __init__(self, db: Connection, text: str, kinds: tuple[Kind, ...]) -> None:
        self._db, self._kinds = db, kinds
        self._frequencies: dict[str, dict[Kind, int]] = {}
        self._dates = dates_in(text)
        asked = [self._completed(concept) for concept in concepts_in(text)]
        self._word_count = sum(concept.origin == "word" for concept in asked)
        self._part_count = sum(concept.origin == "part" for concept in asked)
        present = [concept for concept in asked if self._frequency(concept) or concept.near_synonyms]
        rarest = set(sorted(present, key=self._frequency)[:_MOST_TERMS])
        self._concepts = [concept for concept in present if concept in rarest]
        row_count = sum(candidates.totals(db, kind)[0] for kind in kinds)
        self._rarities = [
            ranking.rarity(self._frequency(concept) or self._total(concept.near_synonyms), row_count)
            for concept in self._concepts
        ]

    def rank(self, kind: Kind, filters: Filters, wanted: int) -> list[Scored]:
        frequencies = {
            term: self._counts(term)[kind]
            for concept in self._concepts
            for term in (concept.term, *concept.equivalents)
        }
        found = candidates.find(self._db, kind, frequencies, filters, wanted)
        if not found:
            return []
        context = _neighbours(self._db, found) if kind is INTERACTION else {}
        row_count, term_count = candidates.totals(self._db, kind)
        profile = ranking.NOTES if kind is INSIGHT else ranking.CONVERSATION
        scorer = ranking.Scorer(self._concepts, self._rarities, profile, term_count / max(row_count, 1))
        narrowing, values = filters.on_columns()
        rows = self._db.execute(
            f"SELECT {kind.key}, head, body, timestamp, {'impact_score' if kind is INSIGHT else 1.0}, 1{narrowing} "
            f"FROM {kind.table} CROSS JOIN {kind.search_table} ON {kind.search_table}.rowid = {kind.key} "
            f"WHERE {kind.key} IN ({id_list(found | context.keys())})",
            values,
        )
        evidence, eligible = {}, []
        for row_id, head, body, timestamp, impact, passes_filters in rows:
            evidence[row_id] = scorer.evidence(head, body)
            if passes_filters and self._is_match(evidence[row_id]):
                eligible.append((row_id, str(timestamp), hits.impact_of(impact)))
        scored = []
        for row_id, timestamp, impact in eligible:
            around = context.get(row_id, {}).items()
            score = scorer.score(
                evidence[row_id], [(weight, evidence[near]) for near, weight in around if near in evidence]
            )
            score *= 1 + _DATE_BOOST * max((date.closeness(timestamp) for date in self._dates), default=0)
            is_whole = self._matched(evidence[row_id], "word") == self._word_count
            scored.append(Scored(score * ranking.impact_factor(impact), impact, timestamp, row_id, kind, is_whole))
        return scored

    def _is_match(self, evidence: ranking.Evidence) -> bool:
        """A query that is one identifier is not answered by a row with just a piece of it."""
        if self._word_count == 1 and self._part_count and not self._matched(evidence, "word"):
            return self._matched(evidence, "part") == self._part_count
        return bool(evidence.matched)

    def _matched(self, evidence: ranking.Evidence, origin: str) -> int:
        return sum(self._concepts[place].origin == origin for place in evidence.matched)

    def _completed(self, concept: Concept) -> Concept:
        """A word that no row has stands for the longer words that start with it."""
        is_prefix = concept.origin == "word" and len(concept.term) >= ranking.SHORTEST_PREFIX and concept.term.isalpha()
        if not is_prefix or self._frequency(concept):
            return concept
        longer = {
            term
            for kind in self._kinds
            for term in candidates.longer_terms(self._db, kind, concept.term, _MOST_COMPLETIONS)
        }
        return concept._replace(equivalents=tuple(sorted(longer)))

    def _frequency(self, concept: Concept) -> int:
        return self._total((concept.term, *concept.equivalents))

    def _total(self, terms: tuple[str, ...]) -> int:
        return sum(sum(self._counts(term).values()) for term in terms)

    def _counts(self, term: str) -> dict[Kind, int]:
        if term not in self._frequencies:
            self._frequencies[term] = {kind: candidates.frequency(self._db, kind, term) for kind in self._kinds}
        return self._frequencies[term]


def _neighbours(db: Connection, row_ids: set[int]) -> dict[int, dict[int, float]]:
    """For these turns and those round them: the nearby turns of the same session, each with its weight."""
    same_session = (
        "SELECT interaction_id FROM interactions "
        "WHERE session_id = (SELECT session_id FROM interactions WHERE interaction_id = :id) AND interaction_id"
    )
    context: dict[int, dict[int, float]] = {}
    for row_id in row_ids:
        before = db.execute(f"{same_session} < :id ORDER BY 1 DESC LIMIT 2", {"id": row_id}).fetchall()
        after = db.execute(f"{same_session} >= :id ORDER BY 1 LIMIT 3", {"id": row_id}).fetchall()
        turns = [row[0] for row in (*reversed(before), *after)]
        for place, turn in enumerate(turns):
            nearby = context.setdefault(turn, {})
            for offset, weight in ranking.NEIGHBOUR_WEIGHTS.items():
                if 0 <= place + offset < len(turns):
                    nearby[turns[place + offset]] = weight
    return context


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
            row = Scored(base * ranking.impact_factor(impact), impact, hit.timestamp, row_id, kind, False)
            rows[kind, row_id] = max(row, rows.get((kind, row_id), row))
    return list(rows.values())

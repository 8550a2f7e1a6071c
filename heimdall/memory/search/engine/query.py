"""A query set against one store: finding and scoring the rows that have its terms."""

from sqlite3 import Connection

from heimdall.base.record import Record
from heimdall.memory.schema.text_tables import DEFAULT_IMPACT, INSIGHT, INTERACTION, Kind, id_list
from heimdall.memory.search import candidates, hits
from heimdall.memory.search.engine import ranking
from heimdall.memory.search.filters import Filters
from heimdall.memory.search.question import Concept, concepts_in, dates_in

_MOST_TERMS = 40
_MOST_COMPLETIONS = 8
_DATE_BOOST = 0.75


class Scored(Record):
    """Sorts worst first. `is_whole` says that the row has every word of the query."""

    score: float
    impact: float
    timestamp: str
    row_id: int
    kind: Kind
    is_whole: bool


class Examined(Record):
    evidence: ranking.Evidence
    session_id: str
    timestamp: str
    impact: float
    passes_filters: bool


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
        """About `wanted` matching rows with their scores, in no order."""
        terms = [term for concept in self._concepts for term in concept.terms]
        found = candidates.find(self._db, kind, {term: self._counts(term)[kind] for term in terms}, filters, wanted)
        if not found:
            return []
        row_count, term_count = candidates.totals(self._db, kind)
        profile = ranking.NOTES if kind is INSIGHT else ranking.CONVERSATION
        scorer = ranking.Scorer(self._concepts, self._rarities, profile, term_count / max(row_count, 1))
        context = _neighbours(self._db, found) if kind is INTERACTION else {}
        rows = _examine(self._db, kind, found | context.keys(), filters, scorer)
        sessions = _session_scores(rows, scorer) if kind is INTERACTION else {}
        scored = []
        for row_id, row in rows.items():
            if row.passes_filters and self._is_match(row.evidence):
                around = [
                    (weight, rows[near].evidence) for near, weight in context.get(row_id, {}).items() if near in rows
                ]
                score = scorer.score(row.evidence, around) + sessions.get(row.session_id, 0.0)
                score *= 1 + _DATE_BOOST * max((date.closeness(row.timestamp) for date in self._dates), default=0)
                score *= hits.impact_factor(row.impact)
                is_whole = self._matched(row.evidence, "word") == self._word_count
                scored.append(Scored(score, row.impact, row.timestamp, row_id, kind, is_whole))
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
        return self._total(concept.terms)

    def _total(self, terms: tuple[str, ...]) -> int:
        return sum(sum(self._counts(term).values()) for term in terms)

    def _counts(self, term: str) -> dict[Kind, int]:
        if term not in self._frequencies:
            self._frequencies[term] = {kind: candidates.frequency(self._db, kind, term) for kind in self._kinds}
        return self._frequencies[term]


def _examine(
    db: Connection, kind: Kind, row_ids: set[int], filters: Filters, scorer: ranking.Scorer
) -> dict[int, Examined]:
    narrowing, values = filters.on_columns()
    impact_column = "impact_score" if kind is INSIGHT else DEFAULT_IMPACT
    rows = db.execute(
        f"SELECT {kind.key}, head, body, session_id, timestamp, {impact_column}, "
        f"1{narrowing} FROM {kind.table} CROSS JOIN {kind.search_table} ON {kind.search_table}.rowid = {kind.key} "
        f"WHERE {kind.key} IN ({id_list(row_ids)})",
        values,
    )
    return {
        row_id: Examined(scorer.evidence(head, body), session_id, str(timestamp), hits.impact_of(impact), passes)
        for row_id, head, body, session_id, timestamp, impact, passes in rows
    }


def _session_scores(rows: dict[int, Examined], scorer: ranking.Scorer) -> dict[str, float]:
    turns: dict[str, list[ranking.Evidence]] = {}
    for row in rows.values():
        turns.setdefault(row.session_id, []).append(row.evidence)
    return {session_id: scorer.session_score(found) for session_id, found in turns.items()}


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

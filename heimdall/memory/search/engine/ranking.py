"""Scoring rows against a query: BM25 over weighted fields, with a turn's neighbours as its context."""

import math
from itertools import pairwise

from heimdall.base.record import Record
from heimdall.memory.search.question import Concept

SHORTEST_PREFIX = 4
_EQUIVALENT_WEIGHT = 0.8
_NEAR_SYNONYM_WEIGHT = 0.4
_PREFIX_WEIGHT = 0.3
_PHRASE_BONUS = 0.1
_SESSION_WEIGHT = 0.15
_SESSION_SATURATION = 1.5
_MOST_SUBSTANCE = 2.0
# A term in more than about a third of all turns says nothing about the turns next to one.
_LEAST_CONTEXT_RARITY = 1.2
# The turn before usually holds the question that this one answers.
NEIGHBOUR_WEIGHTS = {-2: 0.25, -1: 0.5, 1: 0.25, 2: 0.15}


class Profile(Record):
    """How one kind of text is scored. `saturation` and `length_penalty` are BM25's k1 and b.

    `head_focus` favours a first line that is mostly about the query, `coverage_power` a row that has more of the
    query's concepts, and `substance_power` a turn that says more than "yes, go on".
    """

    saturation: float
    length_penalty: float
    head_weight: float = 1.0
    head_focus: float = 0.0
    coverage_power: float = 0.0
    substance_power: float = 0.0


NOTES = Profile(saturation=1.3, length_penalty=0.75, head_weight=3.0, head_focus=0.5)
CONVERSATION = Profile(saturation=0.7, length_penalty=0.25, coverage_power=0.3, substance_power=0.15)


class Evidence(Record):
    """What one row holds of a query. `counts` has a weighted count for each concept found, by its position."""

    counts: dict[int, float]
    matched: frozenset[int]
    phrase_weight: float
    head_share: float
    relative_length: float


def rarity(frequency: int, row_count: int) -> float:
    return math.log(1 + (max(row_count - frequency, 0) + 0.5) / (frequency + 0.5))


class Scorer:
    def __init__(self, concepts: list[Concept], rarities: list[float], profile: Profile, mean_length: float) -> None:
        self._profile, self._mean_length = profile, max(mean_length, 1.0)
        self._weights = [concept.weight * rare for concept, rare in zip(concepts, rarities, strict=True)]
        self._is_context = [rare >= _LEAST_CONTEXT_RARITY for rare in rarities]
        self._needles = [_needles(concept) for concept in concepts]
        self._phrases = [
            (f" {first.term} {second.term} ", min(self._weights[place : place + 2]))
            for place, (first, second) in enumerate(pairwise(concepts))
            if first.origin == second.origin != "joined"
        ]

    def evidence(self, head: str, body: str) -> Evidence:
        """`head` and `body` are index terms."""
        profile, text = self._profile, head + body
        length = text.count(" ") / self._mean_length
        damping = 1 - profile.length_penalty + profile.length_penalty * length
        counts: dict[int, float] = {}
        matched = set()
        in_head = 0.0
        for place, needles in enumerate(self._needles):
            for needle, weight, is_match in needles:
                if needle in text:
                    head_count = head.count(needle)
                    count = weight * (profile.head_weight * head_count + body.count(needle))
                    counts[place] = counts.get(place, 0.0) + count / damping
                    in_head += weight * bool(head_count)
                    if is_match:
                        matched.add(place)
        phrase_weight = sum(weight for phrase, weight in self._phrases if phrase in text) if len(matched) > 1 else 0.0
        return Evidence(counts, frozenset(matched), phrase_weight, min(in_head / head.count(" "), 1.0), length)

    def session_score(self, turns: list[Evidence]) -> float:
        """How much a whole session is about the query."""
        counts = self._with_context({}, [(1.0, turn) for turn in turns])
        return _SESSION_WEIGHT * self._bm25(counts, _SESSION_SATURATION)

    def score(self, own: Evidence, neighbours: list[tuple[float, Evidence]]) -> float:
        profile, counts = self._profile, self._with_context(dict(own.counts), neighbours)
        return (
            (self._bm25(counts, profile.saturation) + _PHRASE_BONUS * own.phrase_weight)
            * (1 + profile.head_focus * own.head_share)
            * math.pow(len(counts) / len(self._weights), profile.coverage_power)
            * math.pow(min(own.relative_length, _MOST_SUBSTANCE), profile.substance_power)
        )

    def _with_context(self, counts: dict[int, float], context: list[tuple[float, Evidence]]) -> dict[int, float]:
        for weight, turn in context:
            for place, count in turn.counts.items():
                if self._is_context[place]:
                    counts[place] = counts.get(place, 0.0) + weight * count
        return counts

    def _bm25(self, counts: dict[int, float], saturation: float) -> float:
        return (saturation + 1) * sum(
            self._weights[place] * count / (count + saturation) for place, count in counts.items()
        )


def _needles(concept: Concept) -> list[tuple[str, float, bool]]:
    """What to count for a concept, what each is worth, and whether finding it makes the row a match."""
    needles = [(f" {other} ", _EQUIVALENT_WEIGHT, True) for other in concept.equivalents]
    needles += [(f" {other} ", _NEAR_SYNONYM_WEIGHT, False) for other in concept.near_synonyms]
    if len(concept.term) < SHORTEST_PREFIX or not concept.term.isalpha():
        return [(f" {concept.term} ", 1.0, True), *needles]
    # The whole term is also its own prefix, so the two weights add up to 1.
    return [(f" {concept.term} ", 1 - _PREFIX_WEIGHT, True), (f" {concept.term}", _PREFIX_WEIGHT, False), *needles]

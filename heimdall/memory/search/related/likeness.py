"""How like a prompt a row is, and whether that is more than chance. docs/accuracy.md has the scores."""

import math
from itertools import pairwise

from heimdall.base.record import Record
from heimdall.memory.search.analysis import identifier_parts
from heimdall.memory.search.lexicon import STOP_WORDS
from heimdall.memory.search.question import Concept
from heimdall.memory.search.related.subject import Subject
from heimdall.memory.search.windows import Sought, densest

# A store counts as this many rows larger, so that a word in one of its three rows is still a rare one.
_PRIOR_ROWS = 100
# Looking up the rarity of each of a row's words would take too long, so all count as typical.
_TYPICAL_WEIGHT = 0.6
_HEAD_COUNT = 2
# A word inside a longer one, as in a class name that was written in lower case.
_SHORTEST_INSIDE, _INSIDE_COUNT = 5, 0.7
_COVER_WEIGHT = 0.25
_MASS_WEIGHT = 0.13
_BODY_MASS = 0.6
_WHOLE_HEAD_CHARS, _WHOLE_BODY_CHARS, _WINDOW_CHARS = 400, 1200, 500
_MOST_SOUGHT = 6
# A long row has more stretches in which words can meet by chance.
_LENGTH_POWER = 0.05

_THRESHOLD = 0.212
# Two words meet by chance far more often than three.
_PAIR_DOUBT = 0.06
_RIVALS = 4
_RIVAL_WEIGHT = 0.75
_MOST_RIVALRY = 0.5
_LARGE_FROM_ROWS = 400
_RIVAL_GROWTH, _MOST_RIVAL_GROWTH = 0.4, 0.35
# For each sign that two words are a subject: both are telling, and they stand together in both texts.
_LEAST_COVER_OF_A_PAIR = (0.7, 0.37, 0.25)
_WHOLE_COVER = 0.99


class Likeness(Record):
    """`similarity` is mostly a cosine. `mass` and `cover` are the weight of what is shared, and its part of all.

    `shared` has the rarest first. `is_repeat` says that the row's request gave the same order.
    """

    similarity: float
    mass: float
    cover: float
    shared: list[Concept]
    has_phrase: bool
    is_repeat: bool


def weight_of(concept: Concept, frequency: int, row_count: int) -> float:
    """Rarity on a scale that ends at 1 in a store of any size."""
    rows = row_count + _PRIOR_ROWS
    rarity = math.log(rows / (min(frequency, row_count) + 1)) / math.log(rows)
    return rarity * concept.weight


def compare(subject: Subject, weights: dict[Concept, float], head: str, body: str) -> Likeness:
    """`head` and `body` are index terms. Of a long one, only the part that is most like the prompt counts."""
    chances = max((len(head) + len(body)) / _WHOLE_BODY_CHARS, 1)
    head, body = _part(head, weights, _WHOLE_HEAD_CHARS), _part(body, weights, _WHOLE_BODY_CHARS)
    heads = _counts(head, _HEAD_COUNT, {})
    counts = _counts(body, 1, dict(heads))
    whole = {concept: count for concept in weights if (count := sum(counts.get(term, 0) for term in concept.terms))}
    text = head + body
    inside = (concept for concept in weights if len(concept.term) >= _SHORTEST_INSIDE and concept.term in text)
    found = dict.fromkeys(inside, _INSIDE_COUNT) | whole
    meant = [concept for concept in weights if concept.term not in subject.idle]
    if not (shared := [concept for concept in meant if concept in whole]):
        return Likeness(0.0, 0.0, 0.0, [], False, False)
    phrases = (f" {one.term} {other.term} " for one, other in pairwise(meant) if one in whole and other in whole)
    return Likeness(
        similarity=_similarity(weights, found, counts) / math.pow(chances, _LENGTH_POWER),
        mass=sum(weights[concept] * (1 if concept.term in heads else _BODY_MASS) for concept in found),
        cover=sum(map(weights.__getitem__, shared)) / sum(map(weights.__getitem__, meant)),
        shared=sorted(shared, key=weights.__getitem__, reverse=True),
        has_phrase=any(phrase in text for phrase in phrases),
        is_repeat=subject.verb in heads and all(not heads.keys().isdisjoint(concept.terms) for concept in meant),
    )


def _similarity(weights: dict[Concept, float], found: dict[Concept, float], counts: dict[str, int]) -> float:
    """The cosine, and the share of the prompt that the row dwells on, which does not fall as the row grows."""
    asked = math.hypot(*weights.values())
    length = _TYPICAL_WEIGHT * math.hypot(*(1 + math.log(count) for count in counts.values()))
    product = sum(weights[concept] ** 2 * (1 + math.log(count)) for concept, count in found.items())
    dwelt_on = sum(weights[concept] ** 2 * count / (count + 1) for concept, count in found.items())
    return product / (asked * length) + _COVER_WEIGHT * dwelt_on / asked**2


def _part(terms: str, weights: dict[Concept, float], whole_chars: int) -> str:
    if len(terms) <= whole_chars:
        return terms
    weightiest = sorted(weights, key=weights.__getitem__, reverse=True)[:_MOST_SOUGHT]
    sought = [Sought(tuple(map(_needle, concept.terms)), weights[concept]) for concept in weightiest]
    found = densest(terms, sought, _WINDOW_CHARS // 2)
    middle = sum(found or ()) // 2
    start = max(middle - _WINDOW_CHARS // 2, 0)
    return " " + terms[start : start + _WINDOW_CHARS].partition(" ")[2].rpartition(" ")[0] + " "


def _needle(term: str) -> str:
    """A long term is seldom the start of another, and is found far sooner without the space after it."""
    return f" {term}" if len(term) >= _SHORTEST_INSIDE else f" {term} "


def _counts(terms: str, each: int, counts: dict[str, int]) -> dict[str, int]:
    for term in terms.split():
        if term not in STOP_WORDS:
            counts[term] = counts.get(term, 0) + each
    return counts


def shares_a_subject(subject: Subject, likeness: Likeness, is_note: bool) -> bool:
    """However alike two short texts are, routine words or one plain word do not make them about one thing.

    An exchange that gave the same order tells nothing, but a note that names it says how it is done.
    """
    names = " ".join(concept.word for concept in likeness.shared if concept.origin == "word")
    shared = [concept for concept in likeness.shared if concept.origin == "word" or concept.word not in names]
    telling = [concept for concept in shared if concept.term in subject.telling]
    if not telling or (likeness.is_repeat and not is_note):
        return False
    if any(_is_name_in_code(concept.word, likeness.cover > _WHOLE_COVER) for concept in telling):
        return True
    names_the_order = is_note and likeness.has_phrase and likeness.cover > _WHOLE_COVER
    if len(shared) < 2 or (subject.is_chore and not names_the_order and len(telling) < 2 and len(shared) < 4):
        return False
    return len(shared) > 2 or likeness.cover >= _LEAST_COVER_OF_A_PAIR[len(telling) - 1 + likeness.has_phrase]


def _is_name_in_code(word: str, is_whole_subject: bool) -> bool:
    """`parseConfig` is one. `TypeScript` is as likely a product, and counts only as the whole subject."""
    parts = [part for part in identifier_parts(word) if not part.isdigit()]
    return len(parts) > 2 or (len(parts) == 2 and (is_whole_subject or word[:4].islower()))


def margin(likeness: Likeness, others: list[float], row_count: int) -> float:
    """Above 0 if the row stands out. `others` are the similarities of the next best rows, which show what chance gives.

    Their part is bounded, because a subject that came up often is no less the prompt's subject.
    """
    rivalry = min(sum(others[:_RIVALS]) / _RIVALS, _MOST_RIVALRY)
    growth = min(_RIVAL_GROWTH * math.log(max(row_count / _LARGE_FROM_ROWS, 1)), _MOST_RIVAL_GROWTH)
    evidence = likeness.similarity + _MASS_WEIGHT * math.log(likeness.mass)
    evidence -= _PAIR_DOUBT * (len(likeness.shared) == 2)
    return evidence - (_RIVAL_WEIGHT + growth) * rivalry - _THRESHOLD

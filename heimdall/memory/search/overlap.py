"""Earlier insights that a new one repeats or may contradict. It compares words, so it can only say "may"."""

from sqlite3 import Connection

from heimdall.base.record import Record
from heimdall.memory.schema.text_tables import INSIGHT
from heimdall.memory.search import candidates, hits, index
from heimdall.memory.search.analysis import term, words
from heimdall.memory.search.question import is_stop_word
from heimdall.memory.store import transaction

DUPLICATE, CONTRADICTION = "duplicate", "contradiction"

_READ_CHARS = 2000
_MOST_TERMS = 24
_MOST_REPORTED = 3
# `t` is what is left of "don't" and "can't".
_NEGATIONS = frozenset(
    ("not", "no", "never", "t", "cannot", "avoid", "stop", "without", "disable", "disabled", "forbidden", "deprecated")
)
_DECISIONS = frozenset(
    map(
        term, ("use", "choose", "decide", "prefer", "adopt", "switch", "must", "always", "instead", "default", "enable")
    )
)


class Overlap(Record):
    relation: str
    insight: hits.Hit


class Claim(Record):
    """What a text is about, and the marks of its stand on that."""

    subject: tuple[str, ...]
    negations: int
    is_decision: bool


def overlaps(db: Connection, insight_id: int) -> list[Overlap]:
    index.catch_up_briefly(db)
    with transaction(db, write=False):
        new = claim_of(hits.load(db, INSIGHT, insight_id).text)
        frequencies = {word: candidates.frequency(db, INSIGHT, word) for word in new.subject[:_MOST_TERMS]}
        found = []
        for row_id, text in candidates.look_alikes(db, frequencies, f"substr(insight_text, 1, {_READ_CHARS})"):
            old = claim_of(str(text))
            if row_id != insight_id and (relation := compare(new, old)):
                found.append((_likeness(new, old), row_id, relation))
        best = sorted(found, reverse=True)[:_MOST_REPORTED]
        return [Overlap(relation, hits.load(db, INSIGHT, row_id, score)) for score, row_id, relation in best]


def claim_of(text: str) -> Claim:
    found = [word.casefold() for word in words(text[:_READ_CHARS])]
    terms = [term(word) for word in found if not is_stop_word(word) and word not in _NEGATIONS]
    subject = tuple(dict.fromkeys(word for word in terms if word not in _DECISIONS))
    return Claim(subject, sum(word in _NEGATIONS for word in found), not _DECISIONS.isdisjoint(terms))


def compare(new: Claim, old: Claim) -> str | None:
    shared = set(new.subject).intersection(old.subject)
    only_new, only_old = set(new.subject) - shared, set(old.subject) - shared
    shorter = min(len(new.subject), len(old.subject))
    if not shared or len(shared) < min(2, shorter) or len(shared) < shorter / 2:
        return None
    other_figure = any(map(str.isdigit, only_new)) and any(map(str.isdigit, only_old))
    other_choice = bool(only_new and only_old) and (new.is_decision or old.is_decision)
    likeness = _likeness(new, old)
    is_reversed = bool(new.negations) != bool(old.negations) or (likeness == 1 and new.negations != old.negations)
    if is_reversed or other_figure or other_choice:
        return CONTRADICTION if likeness >= 0.25 else None
    if likeness >= 0.7:
        return DUPLICATE
    return CONTRADICTION if len(only_new) == len(only_old) == 1 and len(shared) >= 3 else None


def _likeness(new: Claim, old: Claim) -> float:
    return len(set(new.subject).intersection(old.subject)) / len({*new.subject, *old.subject})

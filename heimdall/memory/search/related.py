"""Insights offered without being asked for, where a wrong one costs more than a missed one."""

from collections.abc import Collection
from sqlite3 import Connection

from heimdall.logs.debug import debug
from heimdall.memory.intake import storable
from heimdall.memory.recalled import strip_recalled
from heimdall.memory.schema.text_tables import INSIGHT
from heimdall.memory.search import candidates, hits, index, lexicon, ranking
from heimdall.memory.search.analysis import identifier_parts, term, words
from heimdall.memory.search.question import is_stop_word
from heimdall.memory.store import transaction

_READ_CHARS = 4000
_MOST_WORDS = 60
_LEAST_SHARE = 0.4
_LEAST_OF_BEST = 0.75
_EVERYDAY = frozenset(map(term, lexicon.EVERYDAY_WORDS | lexicon.STOP_WORDS))


def relevant_insights(db: Connection, prompt: str, limit: int = 3, exclude: Collection[int] = ()) -> list[hits.Hit]:
    """The few insights that clearly bear on a prompt, best first: usually none.

    An excluded insight is not replaced by a weaker one.
    """
    subject = _subject_words(prompt)
    index.catch_up_briefly(db)
    with transaction(db, write=False):
        frequencies = {word_term: candidates.frequency(db, INSIGHT, word_term) for word_term in subject}
        row_count, _ = candidates.totals(db, INSIGHT)
        weights = {word_term: ranking.rarity(max(count, 1), row_count) for word_term, count in frequencies.items()}
        rare = {word_term for word_term, count in frequencies.items() if count <= max(3, row_count // 500)}
        scored = []
        for row_id, head, body, impact in candidates.look_alikes(db, frequencies, "head, body, impact_score"):
            shared = [word_term for word_term in subject if f" {word_term} " in head or f" {word_term} " in body]
            if _clearly_bears(shared, subject, weights, rare, head):
                weight = sum(weights[word_term] * (1 if f" {word_term} " in head else 0.6) for word_term in shared)
                scored.append((weight * ranking.impact_factor(hits.impact_of(impact)), row_id))
        scored.sort(reverse=True)
        kept = [row for row in scored if row[0] >= _LEAST_OF_BEST * scored[0][0] and row[1] not in exclude]
        debug("memory.related", words=" ".join(subject.values()), scored=scored[:10], kept=kept[:limit], shown=exclude)
        return [hits.load(db, INSIGHT, row_id, score) for score, row_id in kept[:limit]]


def _subject_words(prompt: str) -> dict[str, str]:
    """Term to word. In a long prompt the request comes before or after what was pasted."""
    prompt = strip_recalled(prompt)
    if len(prompt) > _READ_CHARS:
        prompt = f"{prompt[: _READ_CHARS // 2]} {prompt[-_READ_CHARS // 2 :]}"
    found = list(dict.fromkeys(word for word in words(storable(prompt)) if not is_stop_word(word) and len(word) > 1))
    if len(found) > _MOST_WORDS:
        found = found[: _MOST_WORDS // 2] + found[-_MOST_WORDS // 2 :]
    return {word_term: word for word in found if (word_term := term(word)) not in _EVERYDAY}


def _clearly_bears(
    shared: list[str], subject: dict[str, str], weights: dict[str, float], rare: set[str], head: str
) -> bool:
    """The two share a good part of what the prompt is about, or of what the insight's first line is about."""
    if not shared:
        return False
    if len(shared) == 1:
        word = subject[shared[0]]
        is_rare = shared[0] in rare and f" {shared[0]} " in head and not word.isdigit()
        return is_rare and (len(subject) == 1 or len(identifier_parts(word)) > 1)
    own = set(head.split()) - _EVERYDAY
    in_head = len(own.intersection(shared))
    if in_head >= max(2, _LEAST_SHARE * len(own)):
        return True
    share = sum(weights[word_term] for word_term in shared) / sum(weights.values())
    return share >= (_LEAST_SHARE if in_head >= 2 else 2 * _LEAST_SHARE)

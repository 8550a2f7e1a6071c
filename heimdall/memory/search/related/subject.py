"""What a prompt is about."""

from collections.abc import Iterator
from itertools import pairwise

from heimdall.base.record import Record
from heimdall.memory.intake import storable
from heimdall.memory.recalled import strip_recalled
from heimdall.memory.search.analysis import term, words
from heimdall.memory.search.everyday import CHORE_VERBS, DETERMINERS, ROUTINE, SMALL_TALK
from heimdall.memory.search.question import Concept, concepts_of, is_stop_word

_END_CHARS = 1000
_MOST_WORDS = 20
_MOST_CONCEPTS = 28
_MOST_WORDS_OF_A_CHORE = 6
_IDLE_WEIGHT = 0.7


class Subject(Record):
    """`idle` has the terms of small talk, and `telling` those that are neither that nor words of routine work.

    A short order has the term of its `verb`, and `is_chore` if that is a chore's.
    """

    concepts: list[Concept]
    telling: frozenset[str]
    idle: frozenset[str]
    verb: str
    is_chore: bool


def subjects_of(prompt: str) -> Iterator[Subject]:
    """Readings to try in turn. In a long prompt the request is the line before or after what was pasted."""
    text = strip_recalled(prompt).strip()
    if len(text) > 2 * _END_CHARS:
        text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
    text = storable(text)
    readings = [text]
    if "\n" in text and len(_content(text)) > _MOST_WORDS:
        lines = text.rpartition("\n")[2], text.partition("\n")[0]
        readings[:0] = (line for line in lines if len(_content(line)) <= _MOST_WORDS)
    return (subject for subject in map(_subject, readings) if subject.telling)


def _content(text: str) -> list[str]:
    found = dict.fromkeys(words(text))
    return [word for word in found if (len(word) > 1 or word.isdigit()) and not is_stop_word(word)]


def _subject(text: str) -> Subject:
    content = _ends(_content(text), 2 * _MOST_WORDS)
    meant = [word for word in content if word not in SMALL_TALK]
    distinct: dict[str, Concept] = {}
    for concept in concepts_of(content if len(content) <= _MOST_WORDS else _ends(meant, _MOST_WORDS)):
        distinct.setdefault(min(concept.terms), concept)
    concepts = list(distinct.values())[:_MOST_CONCEPTS]
    idle = frozenset(each.term for each in concepts if each.word in SMALL_TALK)
    telling = frozenset(each.term for each in concepts if not (each.term.isdigit() or each.word in ROUTINE)) - idle
    concepts = [each._replace(weight=_IDLE_WEIGHT * each.weight) if each.term in idle else each for each in concepts]
    if not 0 < len(meant) <= _MOST_WORDS_OF_A_CHORE:
        return Subject(concepts, telling, idle, "", False)
    is_chore = meant[0].casefold() in CHORE_VERBS
    return Subject(concepts, telling, idle, term(meant[0]) if is_chore else _verb(text), is_chore)


def _verb(text: str) -> str:
    """The term of "seed" in "now seed the database"."""
    for word, following in pairwise(words(text.casefold())):
        if not is_stop_word(word):
            if following in DETERMINERS:
                return term(word)
            if word not in SMALL_TALK:
                break
    return ""


def _ends(content: list[str], most: int) -> list[str]:
    return content if len(content) <= most else content[: most // 2] + content[-most // 2 :]

"""What a prompt is about."""

from heimdall.base.record import Record
from heimdall.memory.intake import storable
from heimdall.memory.recalled import strip_recalled
from heimdall.memory.search.analysis import term, words
from heimdall.memory.search.everyday import CHORE_VERBS, ROUTINE, SMALL_TALK
from heimdall.memory.search.question import Concept, concepts_of, is_stop_word

_END_CHARS = 1000
_MOST_WORDS = 20
_MOST_CONCEPTS = 28
_MOST_WORDS_OF_A_CHORE = 5
_IDLE_WEIGHT = 0.7


class Subject(Record):
    """`idle` has the terms of small talk, and `telling` those that are neither that nor words of routine work.

    `is_order` says that the prompt is short and opens with a chore's verb.
    """

    concepts: list[Concept]
    telling: frozenset[str]
    idle: frozenset[str]
    is_order: bool


def subjects_of(prompt: str) -> list[Subject]:
    """Readings to try in turn. In a long prompt the request is the line before or after what was pasted."""
    text = strip_recalled(prompt).strip()
    if len(text) > 2 * _END_CHARS:
        text = f"{text[:_END_CHARS]}\n{text[-_END_CHARS:]}"
    text = storable(text)
    readings = [_content(text)]
    if len(readings[0]) > _MOST_WORDS and "\n" in text:
        readings += [_content(text.partition("\n")[0]), _content(text.rpartition("\n")[2])]
    return [subject for subject in map(_subject, readings) if subject.telling]


def _content(text: str) -> list[str]:
    found = dict.fromkeys(words(text))
    return [word for word in found if (len(word) > 1 or word.isdigit()) and not is_stop_word(word)]


def _subject(content: list[str]) -> Subject:
    content = _ends(content, 2 * _MOST_WORDS)
    meant = [word for word in content if term(word) not in SMALL_TALK]
    distinct: dict[str, Concept] = {}
    for concept in concepts_of(content if len(content) <= _MOST_WORDS else _ends(meant, _MOST_WORDS)):
        distinct.setdefault(min(concept.terms), concept)
    concepts = list(distinct.values())[:_MOST_CONCEPTS]
    idle = frozenset(each.term for each in concepts if each.term in SMALL_TALK)
    telling = frozenset(each.term for each in concepts if not (each.term.isdigit() or each.term in ROUTINE)) - idle
    concepts = [each._replace(weight=_IDLE_WEIGHT * each.weight) if each.term in idle else each for each in concepts]
    is_order = 0 < len(meant) <= _MOST_WORDS_OF_A_CHORE and meant[0].casefold() in CHORE_VERBS
    return Subject(concepts, telling, idle, is_order)


def _ends(content: list[str], most: int) -> list[str]:
    return content if len(content) <= most else content[: most // 2] + content[-most // 2 :]

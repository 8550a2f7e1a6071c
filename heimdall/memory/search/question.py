"""Reading a query: what to look for, and which dates it names. No text is an error."""

from itertools import pairwise

from heimdall.base.record import Record
from heimdall.memory.search import lexicon
from heimdall.memory.search.analysis import identifier_parts, term, words

_PART_WEIGHT = 0.6
_JOINED_WEIGHT = 0.6
_MOST_CONCEPTS = 200


class Concept(Record):
    """One thing asked for. `origin` is `word`, `part` (of an identifier) or `joined` (two words written as one)."""

    term: str
    word: str
    origin: str
    weight: float
    equivalents: tuple[str, ...] = ()
    near_synonyms: tuple[str, ...] = ()

    @property
    def terms(self) -> tuple[str, ...]:
        """A row that has any of these has the concept."""
        return (self.term, *self.equivalents)


def concepts_in(text: str) -> list[Concept]:
    """Stop words are left out, unless there is nothing else."""
    found = words(text)
    content = list(dict.fromkeys(word for word in found if not is_stop_word(word))) or found
    concepts = concepts_of(content[:_MOST_CONCEPTS])
    concepts += [
        _concept(first + second, "joined", _JOINED_WEIGHT)
        for first, second in pairwise(found[:_MOST_CONCEPTS])
        if first.isascii() and not is_stop_word(first)
    ]
    distinct: dict[str, Concept] = {}
    for concept in concepts:
        distinct.setdefault(concept.term, concept)
    return list(distinct.values())[:_MOST_CONCEPTS]


def concepts_of(content: list[str]) -> list[Concept]:
    """The words, and then the parts of those that are identifiers."""
    parts = (part for word in content for part in identifier_parts(word) if not is_stop_word(part))
    return [_concept(word, "word", 1.0) for word in content] + [_concept(part, "part", _PART_WEIGHT) for part in parts]


def is_stop_word(word: str) -> bool:
    return word.casefold() in lexicon.STOP_WORDS


def _concept(word: str, origin: str, weight: float) -> Concept:
    own = term(word)

    def others(groups: dict[str, list[str]]) -> tuple[str, ...]:
        return tuple(sorted({term(other) for other in groups.get(word.casefold(), ())} - {own}))

    return Concept(own, word, origin, weight, others(lexicon.EQUIVALENTS), others(lexicon.NEAR_SYNONYMS))


class NamedDate(Record):
    year: int | None
    month: int
    day: int | None

    def closeness(self, timestamp: str) -> int:
        """0 for another month, 1 for that month, and 2 on the day or just after it, when it is talked about."""
        if timestamp[5:7] != f"{self.month:02}" or (self.year and timestamp[:4] != str(self.year)):
            return 0
        return 2 if self.day and f"{self.day - 1:02}" <= timestamp[8:10] <= f"{self.day + 3:02}" else 1


def dates_in(text: str) -> list[NamedDate]:
    """Dates such as `2024-03-05`, `5 March 2024`, `March 5th` and `in March`."""
    found = words(text)[:_MOST_CONCEPTS]
    numbers = [_number(word) for word in found]
    dates = []
    for place, word in enumerate(found):
        near = numbers[max(place - 1, 0) : place + 3]
        if word.capitalize() in lexicon.MONTHS and (any(near) or (place and word.istitle())):
            year = next((number for number in near if number > 1900), None)
            day = next((number for number in near if 0 < number <= 31), None)
            dates.append(NamedDate(year, lexicon.MONTHS.index(word.capitalize()) + 1, day))
        elif numbers[place] > 1900 and "-".join(found[place : place + 2]) in text:
            month, day = [*numbers[place + 1 : place + 3], 0, 0][:2]
            if 0 < month <= 12:
                dates.append(NamedDate(numbers[place], month, day or None))
    return dates


def _number(word: str) -> int:
    digits = word[:-2] if word.endswith(("st", "nd", "rd", "th")) else word
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) <= 4 else 0

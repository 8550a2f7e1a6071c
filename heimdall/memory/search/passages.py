"""The part of a stored text that bears on some words, masked and fit to be read by itself."""

from collections.abc import Sequence

from heimdall.base.record import Record
from heimdall.base.secrets import mask_secrets
from heimdall.base.secrets.parts import MARGIN_CHARS, safe_to_cut
from heimdall.memory.schema.text_tables import INSIGHT
from heimdall.memory.search.analysis import words
from heimdall.memory.search.hits import Hit
from heimdall.memory.search.question import Concept
from heimdall.memory.search.stemmer import irregular_forms
from heimdall.memory.search.windows import Sought, densest

CUT = "..."
_MOST_SOUGHT = 24
_MOST_REACH = 200
_FOLD_UP_TO = 20_000
_INSIDE_A_WORD = 0.2
_SENTENCE_ENDS = ("\n", ". ", "? ", "! ", "\u3002")
_TITLE_CHARS = 160


class Excerpt(Record):
    """Of an interaction, the request and the response. Of an insight, its text and nothing."""

    head: str
    body: str
    is_cut: bool

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (self.head, self.body)))


def excerpt(hit: Hit, concepts: Sequence[Concept], width: int) -> Excerpt:
    """About `width` characters of a row."""
    is_cut = len(hit.text) > width
    if hit.kind == INSIGHT.name:
        title = hit.text.lstrip().partition("\n")[0]
        room = width - len(title) - 1
        if is_cut and len(title) <= min(_TITLE_CHARS, width // 3):
            # Picked from the whole text, in which the title may be what shows the next line to be a secret.
            found, title = passage(hit.text, concepts, room), mask_secrets(title)
            return Excerpt(f"{title}\n{found}" if found.startswith(CUT) else found, "", True)
        return Excerpt(passage(hit.text, concepts, width), "", is_cut)
    request, response = str(hit.details["request"]), str(hit.details["response"])
    head = passage(request, concepts, max(width // 3, width - len(response) - bool(response)))
    return Excerpt(head, passage(response, concepts, width - min(len(head), len(request))), is_cut)


def passage(text: str, concepts: Sequence[Concept], width: int) -> str:
    """At most `width` characters, with `CUT` where some are left out. With no word of the query, the text's start."""
    sought = [_sought(concept) for concept in concepts[:_MOST_SOUGHT]]
    text = safe_to_cut(text) if len(text) > width + 2 * MARGIN_CHARS else text
    start, end = 0, len(text)
    if end > width + 2 * MARGIN_CHARS:
        first, last = _best_span(text, _lowered(text), sought, width)
        start, end = max(first - MARGIN_CHARS, 0), last + MARGIN_CHARS
    # Rows that the stand-alone script stored were never masked.
    region = mask_secrets(text[start:end])
    if len(region) <= width and not start and end >= len(text):
        return region
    first, last = _best_span(region, _lowered(region), sought, width)
    before = CUT if start or first else ""
    after = CUT if end < len(text) or last < len(region) else ""
    return f"{before}{region[first:last].strip()}{after}"[: max(width, 0)]


def _sought(concept: Concept) -> Sought:
    """The starts of the word's forms: `retri` is the term of both "retry" and "retries"."""
    word = concept.word.lower()
    starts = {term[:-1] if len(term) > 3 and term[-1] in "ei" else term for term in concept.terms}
    starts.update(irregular_forms(word), [word])
    needles = sorted(start for start in starts if not start.startswith(tuple(starts - {start})))
    return Sought(tuple(needles), concept.weight)


def _lowered(text: str) -> str:
    """As long as the text: the dotted I is the one letter whose lower case is two characters."""
    return text.replace("\u0130", "I").lower()


def _unaccented(lowered: str) -> str:
    for char in set(lowered):
        if not char.isascii() and len(plain := "".join(words(char))) == 1 and plain != char:
            lowered = lowered.replace(char, plain)
    return lowered


def _best_span(text: str, lowered: str, sought: list[Sought], width: int) -> tuple[int, int]:
    """Whole sentences where they fit. Most of the room goes after the words, where an answer follows its subject."""

    def quality(place: int, needle: str) -> float:
        before, after = text[max(place - 1, 0) : place], text[place + len(needle) : place + len(needle) + 3]
        runs_on = len(needle) < 4 and len(after) == 3 and after.isalpha() and after.islower() and after != "ing"
        is_inside = before.isascii() and before.isalpha() and not text[place].isupper()
        return _INSIDE_A_WORD if is_inside or runs_on else 1.0

    room = max(width - 2 * len(CUT), 1)
    reach = max(min(room // 3, _MOST_REACH), 1)
    is_long = len(text) > _FOLD_UP_TO
    found = densest(lowered, sought, reach, quality) if is_long or text.isascii() else None
    if not (found or text.isascii()):
        found = densest(_unaccented(lowered), sought, reach, quality)
    first, last = found or (0, 0)
    spare = max(room - (last - first), 0)
    earliest = max(min(first - spare // 3, len(text) - room), 0)
    start = _first_break(text, earliest, first) if earliest else 0
    end = start + room
    return start, len(text) if end >= len(text) else _last_break(text, max(last, end - room // 3), end)


def _first_break(text: str, start: int, end: int) -> int:
    for marks in (_SENTENCE_ENDS, (" ",)):
        if places := [place + len(mark) for mark in marks if (place := text.find(mark, start, end)) >= 0]:
            return min(places)
    return start


def _last_break(text: str, start: int, end: int) -> int:
    for marks in (_SENTENCE_ENDS, (" ",)):
        if (place := max(text.rfind(mark, start, end) for mark in marks)) >= 0:
            return place + 1
    return end

"""Where in a long text some words lie closest together. It is searched at most once for each, with `str.find`."""

import math
from collections.abc import Callable

from heimdall.base.record import Record

_MOST_PLACES = 100
_MOST_LOOKS = 8
# What a cluster costs follows the number of words, so more words leave room for fewer tries.
_MOST_WORDS_TRIED = 60

Quality = Callable[[int, str], float]


class Sought(Record):
    """One word, as the strings that show it."""

    needles: tuple[str, ...]
    weight: float


def densest(text: str, sought: list[Sought], reach: int, quality: Quality = lambda *_: 1.0) -> tuple[int, int] | None:
    """The start and end of the best cluster, which lies within `reach` of one of its words. Of equals, the first.

    `quality` says how much a needle counts at a place, up to 1.
    """
    found = []
    for word in sought:
        places = [(place, needle) for needle in word.needles for place in _places(text, needle)]
        if places:
            found.append((places, word._replace(weight=word.weight / (1 + 0.1 * math.log(len(places))))))
    if not found:
        return None
    words = [word for _, word in found]
    anchors = _promising(found, reach, quality)[: max(_MOST_WORDS_TRIED // len(words), 1)]
    clusters = (_cluster(text, words, anchor, reach, quality) for anchor in sorted(anchors))
    return max(clusters, key=lambda cluster: cluster[0])[1:]


def _places(text: str, needle: str) -> list[int]:
    places: list[int] = []
    start = 0
    while len(places) < _MOST_PLACES and (start := text.find(needle, start)) >= 0:
        places.append(start)
        start += len(needle)
    return places


def _promising(found: list[tuple[list[tuple[int, str]], Sought]], reach: int, quality: Quality) -> list[int]:
    """A place in each stretch of the text: first in those with the most weight, of words that the text seldom uses."""
    stretches: dict[int, tuple[float, int]] = {}
    for places, word in sorted(found, key=lambda each: len(each[0])):
        worths: dict[int, tuple[float, int]] = {}
        for place, needle in reversed(places):
            worth = quality(place, needle)
            if worth >= worths.get(place // reach, (0.0,))[0]:
                worths[place // reach] = worth, place
        # A word whose places were not all listed is everywhere.
        weight = word.weight / (len(found) if len(places) >= _MOST_PLACES else 1)
        for stretch, (worth, place) in worths.items():
            total, anchor = stretches.get(stretch, (0.0, place))
            stretches[stretch] = total - worth * weight, anchor
    return [anchor for _, anchor in sorted(stretches.values())]


def _cluster(text: str, words: list[Sought], anchor: int, reach: int, quality: Quality) -> tuple[float, int, int]:
    score, start, end = 0.0, anchor, anchor
    for word in words:
        best = 0.0, anchor, anchor
        for needle in word.needles:
            place = max(anchor - reach, 0)
            for _ in range(_MOST_LOOKS):
                if (place := text.find(needle, place, anchor + reach + len(needle))) < 0:
                    break
                worth = quality(place, needle) * (1 - 0.5 * abs(place - anchor) / reach)
                best = max(best, (worth, place, place + len(needle)))
                place += len(needle)
        score, start, end = score + best[0] * word.weight, min(start, best[1]), max(end, best[2])
    return score, start, end

"""Where in a long text some words lie closest together. It uses `str.find`, so a megabyte takes milliseconds."""

import math
from collections.abc import Callable, Iterator
from itertools import islice

from heimdall.base.record import Record

_MOST_ANCHORS = 120
_MOST_LOOKS = 8


class Sought(Record):
    """One word, as the strings that show it."""

    needles: tuple[str, ...]
    weight: float


Quality = Callable[[int, str], float]


def densest(text: str, sought: list[Sought], reach: int, quality: Quality = lambda *_: 1.0) -> tuple[int, int] | None:
    """The start and end of the best cluster, which lies within `reach` of one of its words. Of equals, the first.

    `quality` says how much a needle counts at a place, up to 1.
    """
    counted = [({needle: text.count(needle) for needle in each.needles}, each.weight) for each in sought]
    present = [
        (total, Sought(tuple(filter(counts.__getitem__, counts)), weight / (1 + 0.1 * math.log(total))))
        for counts, weight in counted
        if (total := sum(counts.values()))
    ]
    # The best cluster most likely has a word that the text seldom uses.
    words = [word for _, word in sorted(present)]
    places = (place for word in words for needle in word.needles for place in _places(text, needle, 0, len(text)))
    clusters = (_cluster(text, words, anchor, reach, quality) for anchor in sorted(islice(places, _MOST_ANCHORS)))
    best = max(clusters, key=lambda cluster: cluster[0], default=None)
    return best[1:] if best else None


def _cluster(text: str, words: list[Sought], anchor: int, reach: int, quality: Quality) -> tuple[float, int, int]:
    score, start, end = 0.0, anchor, anchor
    for word in words:
        near = [
            (quality(place, needle) * (1 - 0.5 * abs(place - anchor) / reach), place, place + len(needle))
            for needle in word.needles
            for first, last in ((max(anchor - reach, 0), anchor), (anchor, anchor + reach))
            for place in islice(_places(text, needle, first, last), _MOST_LOOKS)
        ]
        if near:
            worth, first, last = max(near)
            score, start, end = score + worth * word.weight, min(start, first), max(end, last)
    return score, start, end


def _places(text: str, needle: str, start: int, end: int) -> Iterator[int]:
    """Where the needle starts, from `start` to just before `end`."""
    while (start := text.find(needle, start, end + len(needle) - 1)) >= 0:
        yield start
        start += len(needle)

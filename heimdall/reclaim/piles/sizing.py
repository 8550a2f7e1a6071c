"""One look at all the piles, and a second at one of them just before it goes."""

from __future__ import annotations

import os
import stat
import time
from contextlib import suppress

from heimdall.reclaim.piles.discovery import Discovery
from heimdall.reclaim.piles.places import LARGE_BYTES, SHOWN, Place, known_places, names_in
from heimdall.reclaim.piles.tally import BLOCK_BYTES, Tally, together
from heimdall.reclaim.piles.use import Users
from heimdall.reclaim.piles.verdicts import Pile, deleted_but_open, piles_of, rest_of
from heimdall.reclaim.piles.walk import Ground, Walk
from heimdall.system.mounts import answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from heimdall.reclaim.survey import Survey

_WATCH_SECONDS = 0.3


def find_piles(outputs: Iterable[Place], survey: Survey, advance: Callable[[int], None]) -> list[Pile]:
    """Largest first. `outputs` are the places in worktrees."""
    ground = Ground(survey, Users(survey), _real_places([*known_places(), *outputs], survey), advance)
    discovery = Discovery(ground.places, survey.uid)
    walks = _walks(ground.places.values(), ground)
    walks += _walks((discovery.place_at(path) for walk in list(walks) for path in walk.large), ground)
    small: dict[str, list[Tally]] = {}
    for folder, path, info in (entry for root in discovery.roots for entry in discovery.entries(root)):
        if stat.S_ISREG(info.st_mode) and info.st_blocks * BLOCK_BYTES < LARGE_BYTES:
            small.setdefault(folder, [Tally()])[0].add([info])
            continue
        for walk in _walks([discovery.place_at(path)], ground):
            if walk.own.size_bytes + walk.own.shared_bytes >= LARGE_BYTES:
                walks.append(walk)
            else:
                small.setdefault(folder, [Tally()]).append(walk.own)
    _watch(walks)
    piles = [pile for walk in walks for pile in _whole_or_in_parts(walk, ground)]
    piles += [rest_of(folder, together(tallies), survey) for folder, tallies in small.items()]
    listed = (pile for pile in (*piles, *deleted_but_open(survey)) if pile.is_worth_listing)
    return sorted(listed, key=lambda pile: (-pile.size_bytes, pile.path))


def look_again(pile: Pile, survey: Survey) -> tuple[Pile, Walk] | None:
    """With the names of its files. None if it is no longer there."""
    place: Place | None = pile.place
    if pile.place.worktree:
        from heimdall.reclaim.piles.outputs import output_in

        place = next((again for again in output_in(pile.place.worktree) if again.path == pile.path), None)
    if place is None or os.path.realpath(place.path) != place.path or not os.path.lexists(place.path):
        return None
    ground = Ground(survey, Users(survey), _real_places(known_places(), survey))
    walk = Walk(place, ground, keeps_names=True)
    _watch([walk])
    return piles_of(walk, ground)[0], walk


def _real_places(places: Iterable[Place], survey: Survey) -> dict[str, Place]:
    return {path: place._replace(path=path) for place in places if (path := _real_folder(place, survey.uid))}


def _real_folder(place: Place, uid: int) -> str | None:
    """A place that is itself a symlink could lead anywhere. A temp folder may be one, and is root's."""
    try:
        is_there = place.path.startswith("/") and answers(place.path)
        info = os.stat(place.path, follow_symlinks=place.is_flat) if is_there else None
    except OSError:
        return None
    is_folder = info and stat.S_ISDIR(info.st_mode) and (info.st_uid == uid or place.is_flat)
    return os.path.realpath(place.path) if is_folder else None


def _walks(places: Iterable[Place], ground: Ground) -> list[Walk]:
    walks = []
    for place in places:
        with suppress(FileNotFoundError):
            walks.append(Walk(place, ground))
    return walks


def _watch(walks: list[Walk]) -> None:
    """Give the files that were just written a moment in which to grow."""
    if ended := [walk.ended for walk in walks if walk.recent]:
        time.sleep(max(max(ended) + _WATCH_SECONDS - time.monotonic(), 0))


def _whole_or_in_parts(walk: Walk, ground: Ground) -> list[Pile]:
    """Its entries one by one, where they stand alone and only some of them can go."""
    place, whole = walk.place, piles_of(walk, ground)
    if not place.is_download or not ground.survey.sees_all:
        return whole
    entries = [f"{place.path}/{name}" for name in names_in(place.path)]
    if not whole[0].caution and all(map(place.is_download, entries)):
        return whole
    other = place._replace(fate=SHOWN, advice="it may not be rebuildable")
    parts = [(place if place.is_download(path) else other)._replace(path=path, is_download=None) for path in entries]
    own = _real_places(parts, ground.survey).values()
    walks = _walks(own or [other], ground._replace(advance=lambda files: None))
    return [pile for part in walks for pile in piles_of(part, ground)]

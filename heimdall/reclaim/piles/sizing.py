"""One look at all the piles, and a second at one of them just before it goes."""

from __future__ import annotations

import os
import stat
import time
from collections import defaultdict
from contextlib import suppress

from heimdall.base.files import is_within
from heimdall.reclaim.piles.discovery import Discovery
from heimdall.reclaim.piles.places import LARGE_BYTES, SHOWN, Place, known_places, names_in, shared_folders
from heimdall.reclaim.piles.use import Users
from heimdall.reclaim.piles.verdicts import Pile, deleted_but_open, piles_of, rest_of
from heimdall.reclaim.piles.walk import Ground, Walk
from heimdall.reclaim.tally import BLOCK_BYTES, Tally, together
from heimdall.system.mounts import answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from heimdall.reclaim.survey import Survey

_WATCH_SECONDS = 0.3


def find_piles(outputs: Iterable[Place], survey: Survey, advance: Callable[[int], None]) -> list[Pile]:
    """Largest first. `outputs` are the places in worktrees."""
    ground = Ground(survey, Users(survey), _real_places([*known_places(), *outputs], survey), advance)
    survey.protect.know_as(*shared_folders())
    discovery = Discovery(ground)
    walks = _walks(ground.places.values(), ground)
    entries: list[tuple[str, os.stat_result, Place | None]] = [*_set_apart(walks)]
    entries += [(path, info, None) for root in discovery.roots for path, info in discovery.entries(root)]
    small: defaultdict[str, Tally] = defaultdict(Tally)  # by folder
    for path, info, inside in entries:
        if stat.S_ISREG(info.st_mode) and info.st_blocks * BLOCK_BYTES < LARGE_BYTES:
            small[os.path.dirname(path)].add([info])
            continue
        for walk in _walks([discovery.place_at(path, info, inside)], ground):
            whole = together([walk.own, walk.rest, *(tally for tally, _ in walk.busy.values())])
            if whole.size_bytes + whole.shared_bytes >= LARGE_BYTES:
                walks.append(walk)
            else:
                small[os.path.dirname(path)].absorb(whole)
    _watch(walks)
    piles = [pile for pile in deleted_but_open(survey) if pile.is_worth_listing]
    for walk in walks:
        small[walk.place.path].absorb(walk.rest)
        for pile in _whole_or_in_parts(walk, ground):
            if pile.is_worth_listing:
                piles.append(pile)
            else:
                small[pile.path].absorb(pile.tally)
    piles += _added_up(small, discovery.roots, survey)
    return sorted(piles, key=lambda pile: (-pile.size_bytes, pile.path))


def _set_apart(walks: list[Walk]) -> Iterator[tuple[str, os.stat_result, Place]]:
    for walk in walks:
        for path in walk.apart:
            with suppress(OSError):
                yield path, os.lstat(path), walk.place


def _added_up(small: defaultdict[str, Tally], roots: list[str], survey: Survey) -> Iterator[Pile]:
    """What is too little to list in its own folder counts for the one above, as far as a root."""
    for depth in range(max((folder.count("/") for folder in small), default=0), 0, -1):
        for folder in [folder for folder in small if folder.count("/") == depth]:
            if (pile := rest_of(folder, small[folder], survey)).is_worth_listing:
                yield pile
            elif folder not in roots and any(is_within(folder, root) for root in roots):
                small[os.path.dirname(folder)].absorb(pile.tally)


def look_again(pile: Pile, survey: Survey) -> tuple[Pile, Walk] | None:
    """With the names of its files. None if it is no longer there."""
    place: Place | None = pile.place
    if pile.place.worktree:
        from heimdall.reclaim.piles.outputs import output_in

        place = next((again for again in output_in(pile.place.worktree) if again.path == pile.path), None)
    if place is None or os.path.realpath(place.path) != place.path or not os.path.lexists(place.path):
        return None
    ground = Ground(survey, Users(survey), _real_places(known_places(), survey))
    survey.protect.know_as(*shared_folders())
    walk = Walk(place, ground, keeps_names=True)
    _watch([walk])
    return piles_of(walk, ground)[0], walk


def _real_places(places: Iterable[Place], survey: Survey) -> dict[str, Place]:
    """Of two with one path, that which is about its folders too."""
    found = {}
    for place in sorted(places, key=lambda place: not place.is_flat):
        if path := _real_folder(place, survey.uid):
            survey.protect.know_as(place.path)
            found[path] = place._replace(path=path)
    return found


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

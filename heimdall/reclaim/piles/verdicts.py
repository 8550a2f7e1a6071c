"""From a walk to piles: what each would free, who uses it, and whether it may go."""

from __future__ import annotations

import os
import time

from heimdall.base.files import is_within
from heimdall.base.record import Record
from heimdall.logs.debug import debug
from heimdall.reclaim.piles.places import LARGE_BYTES, SHOWN, Place
from heimdall.reclaim.piles.use import Use
from heimdall.reclaim.survey import NEVER_FOLDERS
from heimdall.reclaim.tally import Tally, together
from heimdall.system.mounts import answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.reclaim.piles.use import Users
    from heimdall.reclaim.piles.walk import Ground, Walk
    from heimdall.reclaim.survey import Survey
    from heimdall.system.processes.record import Process

IN_USE = "it is in use"
_LEAST_DELETED_BYTES = 1 << 16


class Pile(Record):
    place: Place
    tally: Tally  # what choosing it frees
    swept: Tally = Tally()  # what `--yes` frees
    caution: str | None = None  # why it may not go
    holder: Process | None = None
    is_in_use: bool | None = False  # None when processes are unknown
    is_growing: bool = False
    is_lower_bound: bool = False
    identity: tuple[int, int] = (0, 0)
    listed_at: float = 0

    @property
    def path(self) -> str:
        return self.place.path

    @property
    def size_bytes(self) -> int:
        return self.tally.size_bytes

    @property
    def is_worth_listing(self) -> bool:
        is_unread = self.is_lower_bound and self.place.least_bytes < LARGE_BYTES
        has_files = self.tally.files and self.size_bytes + self.tally.shared_bytes >= self.place.least_bytes
        return bool(has_files or is_unread)


def piles_of(walk: Walk, ground: Ground) -> list[Pile]:
    """The place itself comes first, and then what is in use of one whose files or sessions count one by one."""
    place, survey = walk.place, ground.survey
    grown = [path for path, info in walk.recent.items() if _size_now(path) > info.st_size]
    busy, own, expired = dict(walk.busy), together([walk.own]), together([walk.expired])
    for path, info in walk.unsettled.items():
        if path in grown:
            busy.setdefault(path, (Tally(), Use(None)))[0].add([info])
        else:
            own.add([info])
            expired.add([info] if walk.expiry is not None and info.st_mtime < walk.expiry else [])
    is_growing = any(not any(is_within(path, one) for one in busy) for path in grown)
    use = walk.use or _use_of(place, ground.users)
    caution = _caution(walk, survey) or (IN_USE if use or is_growing else None)
    debug("reclaim.pile", path=place.path, decision="keep" if caution else "may go", reason=caution or "it is unused")
    pile = Pile(
        place,
        own,
        Tally() if caution else _swept(walk, own, expired),
        caution,
        use and use.process,
        use is not None if survey.sees_all else None,
        is_growing,
        not walk.is_complete,
        (walk.info.st_dev, walk.info.st_ino),
        time.time(),
    )
    if place.worktree:
        return [pile]
    return [pile, *(_in_use(place._replace(path=path, least_bytes=1), *found, grown) for path, found in busy.items())]


def _use_of(place: Place, users: Users) -> Use | None:
    return (
        (None if place.counts_each_file else users.of_tree(place.worktree or place.path))
        or (users.working_in(place.around) if place.around else None)
        or users.of_host(place.host, only_unaccounted=False)
        or users.of_host(place.sessions_of, only_unaccounted=True)
    )


def rest_of(folder: str, tally: Tally, survey: Survey) -> Pile:
    advice = "each is small, or may be wanted"
    place = Place("other files", folder, SHOWN, advice, least_bytes=LARGE_BYTES)
    return Pile(place, tally, caution=advice, is_in_use=False if survey.sees_all else None)


def _in_use(place: Place, tally: Tally, use: Use, grown: list[str]) -> Pile:
    is_growing = any(is_within(path, place.path) for path in grown)
    return Pile(place, tally, caution=IN_USE, holder=use.process, is_in_use=True, is_growing=is_growing)


def _swept(walk: Walk, own: Tally, expired: Tally) -> Tally:
    """A worktree has its own rule for how long it must have been idle."""
    if walk.expiry is None or walk.place.counts_each_file:
        return expired
    return own if walk.place.worktree or own.newest <= walk.expiry else Tally()


def _caution(walk: Walk, survey: Survey) -> str | None:
    """Why nothing may be deleted from this place, other than a process that is known to use it."""
    place = walk.place
    if not survey.sees_all or survey.holders.unread:
        return "its use is unknown"
    if place.fate == SHOWN:
        return place.advice or "it is only measured"
    if objection := walk.objection or survey.protect.objection(place.path):
        return objection
    if not walk.is_complete:
        return "not all of it could be checked"
    if not NEVER_FOLDERS.isdisjoint(place.path.split("/")[-2:]):
        return "it is a folder of keys or records"
    if place.worktree:
        from heimdall.reclaim.piles.outputs import objection_to_thinning

        return objection_to_thinning(place.worktree, survey)
    return None


def deleted_but_open(survey: Survey) -> Iterator[Pile]:
    seen = set()
    for path, handle, holder in survey.holders.deleted:
        try:
            info = os.stat(handle) if not path.startswith("/memfd:") and answers(path) else None
        except OSError:
            continue
        if info and not info.st_nlink and info[1:3] not in seen:
            seen.add(info[1:3])
            advice = "its space comes back only when that process closes it or ends"
            place, tally = Place("deleted but open", path, SHOWN, advice, least_bytes=_LEAST_DELETED_BYTES), Tally()
            tally.add([info])
            yield Pile(place, tally, Tally(), advice, holder, True, info.st_mtime > survey.now)


def _size_now(path: str) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return 0

"""Measuring the places: disk space as `du` counts it, who uses them, and whether they grow."""

from __future__ import annotations

import os
import stat
import time

from heimdall.base.files import is_within
from heimdall.base.project import git_folder
from heimdall.base.record import Record
from heimdall.base.text import shell_quote
from heimdall.logs.debug import debug
from heimdall.reclaim.piles.places import LOOK
from heimdall.reclaim.piles.use import Users
from heimdall.system.mounts import answers, mounts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from heimdall.reclaim.piles.places import Place
    from heimdall.reclaim.survey import Survey
    from heimdall.system.processes.record import Process

DELETED_BUT_OPEN = "deleted but open"
_LEAST_DELETED_BYTES = 1 << 16
_RECENT_SECONDS = 5
_WATCH_SECONDS = 0.3
_MOST_WATCHED = 200


class Pile(Record):
    kind: str
    path: str
    size_bytes: int
    files: int
    command: str
    holder: Process | None = None
    is_growing: bool = False
    is_lower_bound: bool = False
    is_in_use: bool | None = True  # None when processes are unknown
    caution: str | None = None  # why its command only looks


class _Walk:
    def __init__(self, place: Place, advance: Callable[[int], None]) -> None:
        self.place = place
        self.blocks = self.files = 0
        self.is_complete = True
        self.precious: str | None = None
        self.has_socket = False  # which a program listens on without holding it as a file
        self.recent: dict[str, int] = {}  # sizes of the files that were written a moment ago
        self._linked: set[int] = set()
        self._device = os.lstat(place.path).st_dev
        folders = [place.path]
        while folders:
            before = self.files
            try:
                self._read(folders.pop(), folders)
            except OSError:
                self.is_complete = False
            advance(self.files - before)

    def _read(self, folder: str, folders: list[str]) -> None:
        suffixes, lately = self.place.suffixes, time.time() - _RECENT_SECONDS
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            names = os.listdir(descriptor)
            if (is_precious := self.place.is_precious) and not self.precious:
                self.precious = next(filter(is_precious, (f"{folder}/{name}" for name in names)), None)
            for name in names:
                try:
                    info = os.lstat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
                self.has_socket |= stat.S_ISSOCK(info.st_mode)
                if stat.S_ISDIR(info.st_mode):
                    if info.st_dev == self._device:
                        folders.append(f"{folder}/{name}")
                elif (not suffixes or name.endswith(suffixes)) and (info.st_nlink == 1 or self._is_first_link(info)):
                    self.blocks += info.st_blocks
                    self.files += 1
                    if info.st_mtime > lately and len(self.recent) < _MOST_WATCHED:
                        self.recent[f"{folder}/{name}"] = info.st_size
        finally:
            os.close(descriptor)

    def _is_first_link(self, info: os.stat_result) -> bool:
        is_first = info.st_ino not in self._linked
        self._linked.add(info.st_ino)
        return is_first


def measure(places: Iterable[Place], survey: Survey, advance: Callable[[int], None]) -> list[Pile]:
    """Largest first; empty places are left out."""
    started = time.monotonic()
    real = {path: place._replace(path=path) for place in places if (path := _own_real_folder(place.path, survey.uid))}
    walks = [_Walk(place, advance) for place in real.values()]
    if any(walk.recent for walk in walks):
        time.sleep(max(started + _WATCH_SECONDS - time.monotonic(), 0))
    users = Users(survey)
    piles = [pile for walk in walks for pile in _piles(walk, survey, users) if pile.size_bytes or pile.is_lower_bound]
    return sorted([*piles, *_deleted_but_open(survey)], key=lambda pile: (-pile.size_bytes, pile.path))


def _own_real_folder(path: str, uid: int) -> str | None:
    """A place that is itself a symlink could lead anywhere, so nothing is suggested for it."""
    try:
        info = os.lstat(path) if path.startswith("/") and answers(path) else None
    except OSError:
        return None
    return os.path.realpath(path) if info and stat.S_ISDIR(info.st_mode) and info.st_uid == uid else None


def _piles(walk: _Walk, survey: Survey, users: Users) -> list[Pile]:
    """The whole place; or its entries one by one, where they stand alone and only some of them can go."""
    place, whole = walk.place, _pile(walk, survey, users)
    if not place.is_download or not survey.sees_all or not os.access(place.path, os.R_OK):
        return [whole]
    entries = [f"{place.path}/{name}" for name in os.listdir(place.path)]
    if not whole.caution and all(map(place.is_download, entries)):
        return [whole]
    parts = [
        place._replace(path=entry, command=place.command if place.is_download(entry) else LOOK)
        for entry in entries
        if _own_real_folder(entry, survey.uid)
    ]
    piles = [_pile(_Walk(part, lambda files: None), survey, users) for part in parts]
    return piles or [_pile(_Walk(place._replace(command=LOOK), lambda files: None), survey, users)]


def _pile(walk: _Walk, survey: Survey, users: Users) -> Pile:
    place, path = walk.place, walk.place.path
    holder = users.of_tree(place.worktree or path) or users.of_host(place.host)
    is_growing = any(_size_now(file) > size for file, size in walk.recent.items())
    caution = _caution(walk, survey) or ("it is in use" if holder or is_growing else None)
    debug("reclaim.pile", path=path, decision="only look" if caution else "suggest", reason=caution or "it is unused")
    command = _look_at(holder) if holder else (LOOK if caution else place.command).replace("{}", shell_quote(path))
    is_in_use = holder is not None if survey.sees_all else None
    size_bytes, is_lower_bound = walk.blocks * 512, not walk.is_complete
    return Pile(
        place.kind, path, size_bytes, walk.files, command, holder, is_growing, is_lower_bound, is_in_use, caution
    )


def _caution(walk: _Walk, survey: Survey) -> str | None:
    """Why no command may delete from this place, other than a process that is known to use it."""
    place, path = walk.place, walk.place.path
    if not survey.sees_all or survey.holders.unread:
        return "its use is unknown"
    if place.command == LOOK:
        return "it may not be rebuildable"
    if walk.precious:
        return f"it holds {os.path.relpath(walk.precious, path)}"
    if walk.has_socket:
        return "it holds a program's socket"
    if not walk.is_complete or any(mount.point != path and is_within(mount.point, path) for mount in mounts()):
        return "not all of it could be checked"
    if place.worktree and (session := survey.session_in(place.worktree, git_folder(place.worktree))):
        return session
    is_named = survey.protect.names_something_in(path)
    return survey.protect.objection(path) or ("it holds something on the protect list" if is_named else None)


def _size_now(path: str) -> int:
    try:
        return os.lstat(path).st_size
    except OSError:
        return 0


def _look_at(holder: Process) -> str:
    """Deleting what a process holds frees nothing, so the first step is to see who that is."""
    return f"ps -o pid,ppid,etime,command -p {holder.pid}"


def _deleted_but_open(survey: Survey) -> Iterator[Pile]:
    seen = set()
    for path, handle, holder in survey.holders.deleted:
        try:
            info = os.stat(handle) if not path.startswith("/memfd:") and answers(path) else None
        except OSError:
            continue
        if info and not info.st_nlink and info.st_blocks * 512 >= _LEAST_DELETED_BYTES and info[1:3] not in seen:
            seen.add(info[1:3])
            is_growing = info.st_mtime > survey.now
            yield Pile(DELETED_BUT_OPEN, path, info.st_blocks * 512, 1, _look_at(holder), holder, is_growing)

"""Measuring the places: disk space as `du` counts it, who uses them, and whether they grow."""

from __future__ import annotations

import os
import stat
import time

from heimdall.base.record import Record
from heimdall.base.text import shell_quote
from heimdall.system.mounts import answers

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


class _Walk:
    def __init__(self, place: Place, advance: Callable[[int], None]) -> None:
        self.place = place
        self.blocks = self.files = 0
        self.is_complete = True
        self.holds_precious = False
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
        suffix, lately = self.place.suffix, time.time() - _RECENT_SECONDS
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            names = os.listdir(descriptor)
            if (is_precious := self.place.is_precious) and not self.holds_precious:
                self.holds_precious = any(is_precious(f"{folder}/{name}", self.place.path) for name in names)
            for name in names:
                try:
                    info = os.lstat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
                if stat.S_ISDIR(info.st_mode):
                    if info.st_dev == self._device:
                        folders.append(f"{folder}/{name}")
                elif (not suffix or name.endswith(suffix)) and (info.st_nlink == 1 or self._is_first_link(info)):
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
    piles = [_pile(walk, survey) for walk in walks if walk.blocks or not walk.is_complete]
    return sorted([*piles, *_deleted_but_open(survey)], key=lambda pile: (-pile.size_bytes, pile.path))


def _own_real_folder(path: str, uid: int) -> str | None:
    """A place that is itself a symlink could lead anywhere, so nothing is suggested for it."""
    try:
        info = os.lstat(path) if path.startswith("/") and answers(path) else None
    except OSError:
        return None
    return os.path.realpath(path) if info and stat.S_ISDIR(info.st_mode) and info.st_uid == uid else None


def _pile(walk: _Walk, survey: Survey) -> Pile:
    kind, path, command, *_ = walk.place
    holder = survey.holders.of_tree(path)
    is_growing = any(_size_now(file) > size for file, size in walk.recent.items())
    if holder:
        command = _look_at(holder)
    elif is_growing or walk.holds_precious or survey.protect.objection(path) or survey.protect.names_something_in(path):
        command = "du -ah {} | sort -h | tail"
    command = command.replace("{}", shell_quote(path))
    return Pile(kind, path, walk.blocks * 512, walk.files, command, holder, is_growing, not walk.is_complete)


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

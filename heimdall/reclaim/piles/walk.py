"""One pass through a place, which sorts its files into those that count, those in use, and the rest.

It handles a folder's files as lists, as a loop over each would take longer than `du` does in all.
"""

from __future__ import annotations

import os
import stat
import time
from operator import attrgetter

from heimdall import settings
from heimdall.base.record import Record
from heimdall.reclaim.piles.places import EXPIRES, LARGE_BYTES, Place
from heimdall.reclaim.piles.tally import BLOCK_BYTES, Tally
from heimdall.system.mounts import mounts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.reclaim.piles.use import Use, Users
    from heimdall.reclaim.survey import Survey
    from heimdall.system.side_work import SideWork

_RECENT_SECONDS = 5
_MOST_WATCHED = 200
_WORTH_SHARING, _MOST_PROCESSES = 3000, 4
_MODE, _UID, _BLOCKS = attrgetter("st_mode"), attrgetter("st_uid"), attrgetter("st_blocks")
_Files = dict[str, os.stat_result]


class Ground(Record):
    """What the walks of one look share."""

    survey: Survey
    users: Users
    places: dict[str, Place]  # by path; one that lies in another is no part of that
    advance: Callable[[int], None] = lambda files: None


def expiry_time(now: float) -> float:
    return now - settings.LOG_TTL_HOURS.get() * 3600


class Sorted:
    """What a walk, or a part of one, has found."""

    def __init__(self) -> None:
        self.own, self.expired, self.rest = Tally(), Tally(), Tally()
        self.busy: dict[str, tuple[Tally, Use]] = {}  # by path; only where files count one by one
        self.large: list[str] = []  # files that the rule is not about
        self.recent: _Files = {}  # by path, those that were written a moment ago
        self.is_complete = True
        self.objection: str | None = None

    def absorb(self, other: Sorted) -> None:
        for mine, theirs in ((self.own, other.own), (self.expired, other.expired), (self.rest, other.rest)):
            mine.absorb(theirs)
        for path, (tally, use) in other.busy.items():
            self.busy.setdefault(path, (Tally(), use))[0].absorb(tally)
        self.large += other.large
        self.recent |= other.recent
        self.is_complete &= other.is_complete
        self.objection = self.objection or other.objection


class Walk(Sorted):
    def __init__(self, place: Place, ground: Ground, keeps_names: bool = False) -> None:
        super().__init__()
        self.place, self._ground = place, ground
        self.names: dict[str, list[str]] | None = {} if keeps_names else None  # by folder, parents first
        self.info = os.lstat(place.path)
        self._mounts = {mount.point for mount in mounts()}
        self._above_mounts = {point.rpartition("/")[0] for point in self._mounts}
        self._expiry = expiry_time(ground.survey.now)
        self._unshared = 0
        if stat.S_ISDIR(self.info.st_mode):
            self._count_folder(self.info)
            self._go([place.path], 0 if keeps_names else min(os.cpu_count() or 1, _MOST_PROCESSES) - 1)
        else:
            folder, _, name = place.path.rpartition("/")
            self._sort(folder, {name: self.info}, is_plain=False)
        self.ended = time.monotonic()

    def _go(self, folders: list[str], most_helpers: int) -> None:
        """A large place is shared out among processes."""
        helpers: list[tuple[SideWork[Sorted], list[str]]] = []
        while folders:
            if self._unshared >= _WORTH_SHARING and len(folders) > 1:
                self._unshared = 0
                if sum(not helper.is_done() for helper, _ in helpers) < most_helpers:
                    helpers += self._share_out(folders)
            try:
                self._read(folders.pop(), folders)
            except OSError:
                self.is_complete = False
        for helper, share in helpers:
            if found := helper.result():
                self.absorb(found)
            else:
                self._go(share, 0)

    def _share_out(self, folders: list[str]) -> list[tuple[SideWork[Sorted], list[str]]]:
        from heimdall.system.side_work import SideWork

        share = folders[1::2]

        def walk_it() -> Sorted:
            Sorted.__init__(self)
            self._ground = self._ground._replace(advance=lambda files: None)
            self._go(share, 0)
            (found := Sorted()).absorb(self)
            return found

        try:
            helper = SideWork(walk_it)
        except OSError:
            return []
        del folders[1::2]
        return [(helper, share)]

    def _read(self, folder: str, folders: list[str]) -> None:
        place = self.place
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            names = os.listdir(descriptor)
            self._ground.advance(len(names))
            self._unshared += len(names)
            if place.is_flat and place.select:
                names = place.select(folder, names)
            elif place.is_precious and not self.objection and (name := place.is_precious(folder, names)):
                self.objection = f"it holds {os.path.relpath(f'{folder}/{name}', place.path)}"
            if place.leaves and (left := place.leaves(names)):
                names = list(set(names).difference(left))
            files = self._look_at(folder, names, descriptor)
        finally:
            os.close(descriptor)
        is_plain = all(map(stat.S_ISREG, set(map(_MODE, files.values()))))
        for name in () if is_plain else [name for name, info in files.items() if stat.S_ISDIR(info.st_mode)]:
            self._note_folder(f"{folder}/{name}", files.pop(name), folders)
        if folder != place.path and (inner := self._ground.places.get(folder)) and inner.select:
            for name in inner.select(folder, list(files)):
                del files[name]
        self._sort(folder, files, is_plain)

    def _look_at(self, folder: str, names: list[str], descriptor: int) -> _Files:
        if folder in self._above_mounts:
            # Even a look at a mount can hang.
            names = [name for name in names if f"{folder}/{name}" not in self._mounts]
            self.objection = self.objection or (None if self.place.select else "something is mounted in it")
        lstat = os.lstat
        try:
            return {name: lstat(name, dir_fd=descriptor) for name in names}
        except FileNotFoundError:
            found = {}
            for name in names:
                try:
                    found[name] = lstat(name, dir_fd=descriptor)
                except FileNotFoundError:
                    continue
            return found

    def _note_folder(self, path: str, info: os.stat_result, folders: list[str]) -> None:
        inner = self._ground.places.get(path)
        if self.place.is_flat or (inner and not inner.is_flat):
            return
        if info.st_dev != self.info.st_dev:
            self.objection = self.objection or "something is mounted in it"
            return
        folders.append(path)
        self._count_folder(info)
        if not self.place.select:
            self._check_protection([path])

    def _count_folder(self, info: os.stat_result) -> None:
        if self.place.loses_its_folders:
            self.own.blocks += info.st_blocks

    def _sort(self, folder: str, files: _Files, is_plain: bool) -> None:
        if self.place.select:
            files = self._set_aside(folder, files, is_plain)
        elif not is_plain and any(stat.S_ISSOCK(info.st_mode) for info in files.values()):
            # A program listens on it without holding it as a file.
            self.objection = self.objection or "it holds a program's socket"
        infos = list(files.values())
        if not set(map(_UID, infos)) <= {self._ground.survey.uid}:
            self.objection = self.objection or "it holds another user's files"
        newest, lately = self.own.add(infos), time.time() - _RECENT_SECONDS
        if self.place.fate == EXPIRES:
            self.expired.add(infos if newest < self._expiry else [i for i in infos if i.st_mtime < self._expiry])
        if newest > lately and len(self.recent) < _MOST_WATCHED:
            self.recent |= {f"{folder}/{name}": info for name, info in files.items() if info.st_mtime > lately}
        if self._ground.survey.protect:
            self._check_protection([f"{folder}/{name}" for name in files])
        if self.names is not None:
            self.names[folder] = list(files)

    def _set_aside(self, folder: str, files: _Files, is_plain: bool) -> _Files:
        """Returns the files that count."""
        for name, (path, use) in self._ground.users.of_files(folder, list(files), self.place.path).items():
            info = files.pop(name)
            if self.busy.setdefault(path, (Tally(), use))[0].add([info]) > time.time() - _RECENT_SECONDS:
                self.recent[f"{folder}/{name}"] = info
        chosen = self.place.select(folder, list(files)) if self.place.select else []
        if not is_plain and not self.place.worktree:
            chosen = [name for name in chosen if stat.S_ISREG(files[name].st_mode)]
        if self.place.is_flat:  # A temp folder is shared.
            chosen = [name for name in chosen if files[name].st_uid == self._ground.survey.uid]
            return {name: files[name] for name in chosen}
        if len(chosen) == len(files):
            return files
        own = {name: files.pop(name) for name in chosen}
        if not self.place.worktree and max(map(_BLOCKS, files.values())) * BLOCK_BYTES >= LARGE_BYTES:
            for name in [name for name, info in files.items() if info.st_blocks * BLOCK_BYTES >= LARGE_BYTES]:
                self.large.append(f"{folder}/{name}")
                del files[name]
        self.rest.add(list(files.values()))
        return own

    def _check_protection(self, paths: list[str]) -> None:
        protect = self._ground.survey.protect
        if protect and not self.objection and protect.objection(*paths):
            self.objection = "it holds something on the protect list"

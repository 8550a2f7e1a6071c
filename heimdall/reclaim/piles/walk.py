"""One pass through a place, which sorts its files into those that count, those in use, and the rest.

It handles a folder's files as lists, as a loop over each would take longer than `du` does in all.
"""

from __future__ import annotations

import os
import stat
import time
from contextlib import suppress
from operator import attrgetter

from heimdall import settings
from heimdall.base.files import is_within
from heimdall.base.record import Record
from heimdall.reclaim.keys import is_key_or_token
from heimdall.reclaim.piles.places import EXPIRES, LARGE_BYTES, REBUILDS, Place
from heimdall.reclaim.tally import BLOCK_BYTES, Tally
from heimdall.system.mounts import mounts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.reclaim.piles.use import Use, Users
    from heimdall.reclaim.survey import Survey
    from heimdall.system.side_work import SideWork

_RECENT_SECONDS = 5
_MOST_WATCHED = 200
_JOURNALS = ("-wal", "-journal")
_WORTH_SHARING, _MOST_PROCESSES = 3000, 4
_MODE, _UID, _BLOCKS = attrgetter("st_mode"), attrgetter("st_uid"), attrgetter("st_blocks")
_Files = dict[str, os.stat_result]


class Ground(Record):
    """What the walks of one look share."""

    survey: Survey
    users: Users
    places: dict[str, Place]  # by path; one that lies in another is no part of that
    advance: Callable[[int], None] = lambda files: None


def _expiry(place: Place, now: float) -> float | None:
    """`--yes` takes what is older. A tool that has just written may not have finished."""
    if place.fate == EXPIRES:
        return now - settings.LOG_TTL_HOURS.get() * 3600
    return now - settings.TEMP_TTL_MIN.get() * 60 if place.fate == REBUILDS else None


class Sorted:
    """What a walk, or a part of one, has found."""

    def __init__(self) -> None:
        self.own, self.expired, self.rest = Tally(), Tally(), Tally()
        self.busy: dict[str, tuple[Tally, Use]] = {}  # by path; only where files or sessions count one by one
        self.use: Use | None = None  # elsewhere, a live session after which something in it is named
        self.apart: list[str] = []  # large files, and folders that stand alone, which the rule is not about
        self.recent: _Files = {}  # by path, those that were written a moment ago
        self.unsettled: _Files = {}  # of those, the ones that count one by one, and are not yet in a tally
        self.lasting: set[str] = set()  # folders in which something stays
        self.is_complete = True
        self.objection: str | None = None

    def absorb(self, other: Sorted) -> None:
        for mine, theirs in ((self.own, other.own), (self.expired, other.expired), (self.rest, other.rest)):
            mine.absorb(theirs)
        for path, (tally, use) in other.busy.items():
            self.busy.setdefault(path, (Tally(), use))[0].absorb(tally)
        self.use = self.use or other.use
        self.apart += other.apart
        self.recent |= other.recent
        self.unsettled |= other.unsettled
        self.lasting |= other.lasting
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
        self.expiry = _expiry(place, ground.survey.now)
        self._spared: set[str] = set()  # folders that stay whole
        self._unshared = 0
        if stat.S_ISDIR(self.info.st_mode):
            self._count_folder(self.info)
            self._go([place.path], 0 if keeps_names else min(os.cpu_count() or 1, _MOST_PROCESSES) - 1)
            self._discount_lasting_folders()
        else:
            folder, _, name = place.path.rpartition("/")
            self._sort(folder, {name: self.info}, is_plain=False)
            if any(os.path.lexists(place.path + ending) for ending in _JOURNALS):
                self.objection = "it is a database with a journal beside it"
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
        place, is_spared = self.place, folder in self._spared
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            names = os.listdir(descriptor)
            if not is_spared and self._stands_alone(folder, names):
                self.apart.append(folder)
                return
            self._ground.advance(len(names))
            self._unshared += len(names)
            if place.is_flat and place.select:
                names = place.select(folder, names)
            elif place.is_precious and not (self.objection or is_spared) and (name := place.is_precious(folder, names)):
                self.objection = f"it holds {os.path.relpath(f'{folder}/{name}', place.path)}"
            files = self._look_at(folder, names, descriptor)
        finally:
            os.close(descriptor)
        if not (place.select or place.sessions_of or self.use):
            self.use = next(iter(self._ground.users.of_names(names).values()), None)
        spared = set(files) if is_spared else self._spared_among(folder, files)
        if spared:
            self.lasting.add(folder)
        is_plain = all(map(stat.S_ISREG, set(map(_MODE, files.values()))))
        for name in () if is_plain else [name for name, info in files.items() if stat.S_ISDIR(info.st_mode)]:
            self._note_folder(f"{folder}/{name}", files.pop(name), folders, name in spared)
        self.rest.add([files.pop(name) for name in spared if name in files])
        if folder != place.path and (inner := self._ground.places.get(folder)) and inner.select:
            for name in inner.select(folder, list(files)):
                del files[name]
        if not is_spared:
            self._sort(folder, files, is_plain)

    def _stands_alone(self, folder: str, names: list[str]) -> bool:
        place = self.place
        is_whole = place.stands_alone and folder != place.path and place.stands_alone(folder, names)
        return bool(is_whole) and not self._ground.users.of_folder(folder, place.path)

    def _spared_among(self, folder: str, files: _Files) -> set[str]:
        if not self.place.leaves:
            return set()
        spared = set(self.place.leaves(files))
        if self.names is not None and not self.place.select:  # Files are read only when they are about to go.
            spared.update(name for name, info in files.items() if is_key_or_token(f"{folder}/{name}", info))
        return spared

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

    def _note_folder(self, path: str, info: os.stat_result, folders: list[str], is_spared: bool) -> None:
        inner = self._ground.places.get(path)
        if self.place.is_flat or (inner and not inner.is_flat) or path in self.place.skips:
            self.lasting.add(os.path.dirname(path))
            return
        if info.st_dev != self.info.st_dev:
            self.objection = self.objection or "something is mounted in it"
            return
        folders.append(path)
        self._count_folder(info)
        if is_spared:
            self._spared.add(path)
            self.lasting.add(path)
        elif not self.place.select:
            self._check_protection([path])

    def _count_folder(self, info: os.stat_result) -> None:
        if self.place.loses_its_folders:
            self.own.blocks += info.st_blocks

    def _discount_lasting_folders(self) -> None:
        seen = set()
        for folder in self.lasting if self.place.loses_its_folders else ():
            while folder not in seen and is_within(folder, self.place.path):
                seen.add(folder)
                with suppress(OSError):
                    self.own.blocks = max(self.own.blocks - os.lstat(folder).st_blocks, 0)
                folder = os.path.dirname(folder)

    def _sort(self, folder: str, files: _Files, is_plain: bool) -> None:
        place, count = self.place, len(files)
        if place.select or place.sessions_of:
            if session := self._ground.users.of_folder(folder, place.path):
                self._note_busy(*session, folder, files)
                self.lasting.add(folder)
                return
            self._take_out_busy(folder, files)
        if place.select:
            files = self._set_aside(folder, files, is_plain)
        elif not is_plain and any(stat.S_ISSOCK(info.st_mode) for info in files.values()):
            # A program listens on it without holding it as a file.
            self.objection = self.objection or "it holds a program's socket"
        if len(files) < count:
            self.lasting.add(folder)
        if self._ground.survey.protect:
            self._check_protection([f"{folder}/{name}" for name in files])
        if self.names is not None:
            self.names[folder] = list(files)
        self._count_files(folder, files)

    def _count_files(self, folder: str, files: _Files) -> None:
        infos, found = list(files.values()), Tally()
        if not set(map(_UID, infos)) <= {self._ground.survey.uid}:
            self.objection = self.objection or "it holds another user's files"
        if found.add(infos) > time.time() - _RECENT_SECONDS and len(self.recent) < _MOST_WATCHED:
            recent = self._watch(folder, files)
            if self.place.counts_each_file:
                self.unsettled |= recent
                infos, found = [info for name, info in files.items() if f"{folder}/{name}" not in recent], Tally()
                found.add(infos)
        self.own.absorb(found)
        if self.expiry is not None and self.place.counts_each_file:
            if found.newest < self.expiry:
                self.expired.absorb(found)
            else:
                self.expired.add([info for info in infos if info.st_mtime < self.expiry])

    def _watch(self, folder: str, files: _Files) -> _Files:
        lately = time.time() - _RECENT_SECONDS
        recent = {f"{folder}/{name}": info for name, info in files.items() if info.st_mtime > lately}
        self.recent |= recent
        return recent

    def _take_out_busy(self, folder: str, files: _Files) -> None:
        users, names = self._ground.users, list(files)
        for name, use in (users.of_files(folder, names) if self.place.select else users.of_names(names)).items():
            self._note_busy(f"{folder}/{name}", use, folder, {name: files.pop(name)})

    def _note_busy(self, path: str, use: Use, folder: str, files: _Files) -> None:
        if self.busy.setdefault(path, (Tally(), use))[0].add(list(files.values())) > time.time() - _RECENT_SECONDS:
            self._watch(folder, files)

    def _set_aside(self, folder: str, files: _Files, is_plain: bool) -> _Files:
        """Returns the files that count."""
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
                self.apart.append(f"{folder}/{name}")
                del files[name]
        self.rest.add(list(files.values()))
        return own

    def _check_protection(self, paths: list[str]) -> None:
        protect = self._ground.survey.protect
        if protect and not self.objection and protect.objection(*paths):
            self.objection = "it holds something on the protect list"

"""Deleting and shortening the files of a plan."""

from __future__ import annotations

import os

from heimdall.reclaim.files.stale import log_tail
from heimdall.reclaim.folders import is_same_or_grown, open_folder, proof_of
from heimdall.reclaim.plan import CHANGED, REAP, SHORTEN, Item
from heimdall.reclaim.survey import Survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class FileRemover:
    """Works through a descriptor of the folder, so swapping the folder for a symlink redirects nothing."""

    def __init__(self) -> None:
        self._folder: str | None = None
        self._descriptor = -1

    def take(self, item: Item, recheck: Callable[[Item, Survey], Item], survey: Survey) -> Item:
        """The item as it turned out: of any kind, a changed or protected file stays. Raises if the action fails."""
        folder, _, name = item.path.rpartition("/")
        try:
            descriptor = self._descriptor if folder == self._folder else self._open(folder)
            info = os.lstat(name, dir_fd=descriptor)
            if item.decision == SHORTEN:
                objection = survey.objection(item.path, info)
                return item.kept(objection) if objection else _shorten(item, name, descriptor)
            if objection := _change_since_plan(item, info) or survey.protect.objection(item.path):
                return item.kept(objection)
            if (again := recheck(item, survey)).decision != REAP:
                return item.kept(again.reason, again.cause)
            os.unlink(name, dir_fd=descriptor)
        except FileNotFoundError:
            return item.kept("it was already gone")
        return item

    def close(self) -> None:
        if self._folder is not None:
            os.close(self._descriptor)
            self._folder = None

    def _open(self, folder: str) -> int:
        self.close()
        self._folder, self._descriptor = folder, open_folder(folder)
        return self._descriptor


def _change_since_plan(item: Item, info: os.stat_result) -> str | None:
    return None if proof_of(info) == item.proof else CHANGED


def _shorten(item: Item, name: str, folder: int) -> Item:
    """In place, so that a writer carries on in the same file. The tail goes to the front before anything is cut."""
    log = os.open(name, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        now = os.fstat(log)
        if not is_same_or_grown(now, item.proof):
            return item.kept(CHANGED)
        length = os.pwrite(log, log_tail(log, now.st_size), 0)
        freed = now.st_size - length
        length += os.pwrite(log, os.pread(log, 1 << 20, now.st_size), length)  # What was written meanwhile.
        os.ftruncate(log, length)
    finally:
        os.close(log)
    return item._replace(size_bytes=freed)

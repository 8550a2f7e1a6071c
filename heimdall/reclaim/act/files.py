"""Deleting and shortening the files of a plan."""

from __future__ import annotations

import os

from heimdall.reclaim.files.stale import log_tail
from heimdall.reclaim.folders import open_folder, proof_of
from heimdall.reclaim.plan import CHANGED, REAP, SHORTEN, Item
from heimdall.reclaim.survey import Survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class FileRemover:
    """Works through a descriptor of the folder, so swapping the folder for a symlink redirects nothing."""

    def __init__(self) -> None:
        self._folder: tuple[str, int] | None = None

    def take(self, item: Item, recheck: Callable[[Item, Survey], Item], survey: Survey) -> Item:
        """The item as it turned out. Raises OSError or HeimdallError when the action fails."""
        folder, _, name = item.path.rpartition("/")
        try:
            descriptor = self._open(folder)
            info = os.lstat(name, dir_fd=descriptor)
            if item.decision == SHORTEN:
                objection = survey.objection(item.path, info)
                return item.kept(objection) if objection else _shorten(item, name, descriptor)
            if objection := _change_since_plan(item, info):
                return item.kept(objection)
            if (again := recheck(item, survey)).decision != REAP:
                return item.kept(again.reason, again.cause)
            os.unlink(name, dir_fd=descriptor)
        except FileNotFoundError:
            return item.kept("it was already gone")
        return item

    def close(self) -> None:
        if self._folder:
            os.close(self._folder[1])
            self._folder = None

    def _open(self, folder: str) -> int:
        if self._folder is None or self._folder[0] != folder:
            self.close()
            self._folder = (folder, open_folder(folder))
        return self._folder[1]


def _change_since_plan(item: Item, info: os.stat_result) -> str | None:
    return None if proof_of(info) == item.proof else CHANGED


def _shorten(item: Item, name: str, folder: int) -> Item:
    """In place, so that a writer carries on in the same file. The tail goes to the front before anything is cut."""
    log = os.open(name, os.O_RDWR | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        now = proof_of(os.fstat(log))
        # It may have grown, which is what logs do.
        if now._replace(size_bytes=0, mtime_ns=0) != item.proof._replace(size_bytes=0, mtime_ns=0):
            return item.kept(CHANGED)
        if now.size_bytes < item.proof.size_bytes:
            return item.kept(CHANGED)
        length = os.pwrite(log, log_tail(log, now.size_bytes), 0)
        freed = now.size_bytes - length
        length += os.pwrite(log, os.pread(log, 1 << 20, now.size_bytes), length)  # What was written meanwhile.
        os.ftruncate(log, length)
    finally:
        os.close(log)
    return item._replace(size_bytes=freed)

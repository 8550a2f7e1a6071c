"""Deleting and shortening the files of a plan."""

from __future__ import annotations

import os
import time

from heimdall.reclaim.files.pidfiles import judge_pidfile, live_sessions
from heimdall.reclaim.files.stale import log_tail, need_for
from heimdall.reclaim.files.versions import judge_version
from heimdall.reclaim.folders import open_folder, proof_of
from heimdall.reclaim.plan import CHANGED, SHORTEN, Item
from heimdall.reclaim.survey import Survey

_SURVEY_SECONDS = 1.0
_SURVEY_SHARE = 10  # On a machine where looking is slow, it may take a tenth of the time.


class FileRemover:
    """Works through a descriptor of the folder, so swapping the folder for a symlink redirects nothing."""

    def __init__(self) -> None:
        self._folder: tuple[str, int] | None = None
        self._stale_at = 0.0

    def take(self, item: Item) -> Item:
        """The item as it turned out. Raises OSError or HeimdallError when the action fails."""
        if item.kind == "version" or time.monotonic() >= self._stale_at:
            self._look_again()
        folder, _, name = item.path.rpartition("/")
        try:
            descriptor = self._open(folder)
            info = os.lstat(name, dir_fd=descriptor)
            if item.decision == SHORTEN:
                objection = self._survey.objection(item.path, info)
                return item.kept(objection) if objection else _shorten(item, name, descriptor)
            if objection := self._objection(item, info):
                return item.kept(objection)
            os.unlink(name, dir_fd=descriptor)
        except FileNotFoundError:
            return item.kept("it was already gone")
        return item

    def close(self) -> None:
        if self._folder:
            os.close(self._folder[1])
            self._folder = None

    def _look_again(self) -> None:
        started = time.monotonic()
        self._survey = Survey(is_final=True)
        self._sessions: set[str] | None = None
        self._survey.holders  # noqa: B018  (read now, so that its cost is known)
        self._stale_at = time.monotonic() + max(_SURVEY_SECONDS, (time.monotonic() - started) * _SURVEY_SHARE)

    def _open(self, folder: str) -> int:
        if self._folder is None or self._folder[0] != folder:
            self.close()
            self._folder = (folder, open_folder(folder))
        return self._folder[1]

    def _objection(self, item: Item, info: os.stat_result) -> str | None:
        if proof_of(info) != item.proof:
            return CHANGED
        if item.kind in ("pidfile", "version"):
            again = (judge_pidfile if item.kind == "pidfile" else judge_version)(item.path, info, self._survey)
            return None if again.is_taken else again.reason
        if self._sessions is None:
            self._sessions = live_sessions(self._survey)
        return self._survey.protect.objection(item.path) or need_for(item.kind, item.path, self._survey, self._sessions)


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

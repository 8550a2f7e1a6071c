"""What an earlier watcher left behind: paused jobs, the record of a boot that is over, and notices that nobody read."""

import os
import time

from heimdall.base.files import paths_in
from heimdall.gate.queue.paused import read_lists
from heimdall.health.flight.incidents import append_incident, crash_of, ended_eras
from heimdall.health.flight.samples import recorded_eras
from heimdall.health.strays.witnessed import witnessed_folder
from heimdall.watcher.channel import is_watched, pipe_paths
from heimdall.watcher.notices import notices_folder
from heimdall.watcher.resuming import resume

_KEPT_SECONDS = 3 * 86400
# A list is made a moment before it is locked, and a pipe before it is opened.
_NEW_SECONDS = 10
_MOST_RECORDS = 8


def resume_the_forsaken() -> None:
    for found in (found for found in read_lists() if not found.is_kept):
        for job in (job for job in found.jobs if job.is_local and job.is_still_paused()):
            resume(job, "heimdall-hook", "its watcher had died")
        is_ours = bool(found.jobs) and all(job.is_local for job in found.jobs)
        _remove_if_older(found.path, 0 if is_ours else _KEPT_SECONDS if found.jobs else _NEW_SECONDS)


def tidy() -> None:
    for era in ended_eras():
        if crash := crash_of(era):
            append_incident(crash)
        _remove_if_older(era.path, 0)
    # Each container has a record of its own, and nothing says when one has ended.
    for path in sorted((era.path for era in recorded_eras()), key=_age_seconds)[_MOST_RECORDS:]:
        _remove_if_older(path, 0)
    for path in _files_in(notices_folder()):
        _remove_if_older(path, _KEPT_SECONDS)
    for path in sorted(_files_in(witnessed_folder()), key=_age_seconds)[_MOST_RECORDS:]:
        _remove_if_older(path, 0)
    for path in pipe_paths():
        if not is_watched(path):
            _remove_if_older(path, _KEPT_SECONDS)


def _files_in(folder: str) -> list[str]:
    return [] if os.path.islink(folder) else paths_in(folder)


def _age_seconds(path: str) -> float:
    try:
        return abs(time.time() - os.lstat(path).st_mtime)
    except OSError:
        return 0


def _remove_if_older(path: str, seconds: float) -> None:
    try:
        if _age_seconds(path) >= seconds:
            os.unlink(path)
    except OSError:
        pass  # Another watcher has done so.

"""Paused jobs. Each watcher and live view keeps a list on disk, so that others can show and continue them."""

from __future__ import annotations

import fcntl
import os

from heimdall import settings
from heimdall.base import fastjson, locks
from heimdall.base.files import paths_in
from heimdall.base.record import Record
from heimdall.system.mounts import answers
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import is_running, platform_source
from heimdall.system.processes.space import pid_space
from heimdall.system.session_records import host_and_session

FORMAT_VERSION = 1
AUDIT_KIND = "runaway-job"
BY_HAND = "chosen"  # the audit kind of a job that the user paused, and how its key starts
_ENDING = ".paused"
# Taken at the start, so that a list can be written on a full disk.
_RESERVED_BYTES = 1 << 14
_MAX_BYTES = 1 << 22


class PausedJob(Record):
    key: str
    command: str  # with its secrets masked
    folder: str
    session: str  # the host and its session
    since: int
    size_bytes: int
    members: list[list[int]]  # the pid and start of each process that was stopped, parents first
    wrapper_pid: int  # that of `heimdall-gate run`, or 0
    cgroups: list[int]  # of the pool that ran short; see `Pool.cgroups`
    is_stuck: bool  # no room will come by waiting
    pid_space: str

    @property
    def is_local(self) -> bool:
        return self.pid_space == pid_space()

    @property
    def is_by_hand(self) -> bool:
        return self.key.startswith(f"{BY_HAND}:")

    @property
    def should_be_ended(self) -> bool:
        """Only then is `kill_command` offered."""
        return self.is_stuck and self.is_local

    @property
    def pids(self) -> list[int]:
        return [pid for pid, _ in self.members]

    @property
    def kill_command(self) -> str:
        """A shell that is killed alone leaves its workers running."""
        return " ".join(["kill", *map(str, self.pids)])

    def processes(self) -> list[Process]:
        """Those that are still there."""
        known = (Process(pid, 0, "", start) for pid, start in self.members if self.is_local)
        return list(filter(is_running, known))

    def audit_entry(self, reason: str, pids: list[int]) -> dict[str, object]:
        kind = BY_HAND if self.is_by_hand else AUDIT_KIND
        return audit_entry(kind, self.command, self.size_bytes, reason, pids, host_and_session(self.session)[1])

    def is_still_paused(self) -> bool:
        states = (platform_source().signal_state(process.pid) for process in self.processes())
        return any(state and state.is_stopped for state in states)


def audit_entry(
    kind: str, command: str, size_bytes: int, reason: str, pids: list[int], session: str
) -> dict[str, object]:
    """The line for a job's pause, or for its end."""
    facts = {"kind": kind, "command_line": command, "bytes": size_bytes, "reason": reason}
    return {"pid": next(iter(pids), None), **facts, "pids": pids, "session": session or None}


class PausedList(Record):
    path: str
    jobs: list[PausedJob]
    is_kept: bool  # whether its watcher lives


def paused_jobs() -> list[PausedJob]:
    """A list has the last word only on jobs that cannot be looked up from here."""
    return [
        job
        for found in read_lists()
        for job in found.jobs
        if (job.is_still_paused() if job.is_local else found.is_kept)
    ]


def is_listed(pid: int) -> bool:
    return any(pid in job.pids for found in read_lists() for job in found.jobs if job.is_local)


def read_lists() -> list[PausedList]:
    folder = settings.home_path(settings.WATCHER_FOLDER)
    return list(filter(None, map(_read, paths_in(folder, _ENDING)))) if answers(folder) else []


def _read(path: str) -> PausedList | None:
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        size = min(os.fstat(descriptor).st_size, _MAX_BYTES)
        # A read can meet a write half way; a second one will not.
        reads = (_decode(os.pread(descriptor, size, 0)) for _ in range(2))
        jobs = next((jobs for jobs in reads if jobs is not None), [])
        return PausedList(path, jobs, locks.is_locked(descriptor))
    except OSError:
        return None
    finally:
        os.close(descriptor)


def _decode(content: bytes) -> list[PausedJob] | None:
    try:
        stored = fastjson.loads(content.partition(b"\n")[0])["jobs"]
        jobs = [PausedJob._make(fields[name] for name in PausedJob._fields) for fields in stored]
        kinds = (str, str, str, str, int, int, list, int, list, bool, str)
        is_whole = all(tuple(map(type, job)) == kinds and job.members for job in jobs)
        is_whole = is_whole and all([*map(type, member)] == [int, int] for job in jobs for member in job.members)
    except (ValueError, LookupError, TypeError):
        return None
    return jobs if is_whole else None


class OwnList:
    """A watcher's or a live view's own. It holds the lock for as long as it lives."""

    def __init__(self) -> None:
        self._path = settings.home_path(settings.WATCHER_FOLDER, f"{os.urandom(6).hex()}{_ENDING}")
        self._descriptor: int | None = None
        self.write([])

    def write(self, jobs: list[PausedJob]) -> bool:
        line = fastjson.dumps({"version": FORMAT_VERSION, "jobs": [job._asdict() for job in jobs]}).encode() + b"\n"
        try:
            if self._descriptor is None or not os.fstat(self._descriptor).st_nlink:
                self.close()
                self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
                fcntl.flock(self._descriptor, fcntl.LOCK_EX)
                line = line.ljust(_RESERVED_BYTES)
            return os.pwrite(self._descriptor, line, 0) > line.index(b"\n")
        except OSError:
            return False

    def close(self) -> None:
        if self._descriptor is not None:
            try:
                os.unlink(self._path)
            except OSError:
                pass  # The next watcher removes it.
            os.close(self._descriptor)
            self._descriptor = None

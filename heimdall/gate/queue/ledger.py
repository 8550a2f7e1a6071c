"""The tickets of all of the user's callers: one file each, in a shared folder.

A ticket is alive while its file is locked. The kernel drops a lock however its holder dies, and shows it in every
pid namespace. Where a reader can look the job itself up, by pid and start time, that has the last word.
A hook cannot stay to hold a lock, so its ticket has a lease, which each write renews.
"""

from __future__ import annotations

import errno
import fcntl
import os
import stat
import time

from heimdall import settings
from heimdall.base import locks
from heimdall.gate.queue.tickets import Ticket, decode, encode
from heimdall.system.mounts import answers

# A waiter that has been silent this long is suspended: it keeps its number, but holds nobody up.
SILENT_SECONDS = 5.0
# A denied call takes a turn of the model to come back.
RETRY_SECONDS = 15.0
_LOCK_WAIT_SECONDS = 5.0
_SUFFIX = ".ticket"
_MAX_TICKET_BYTES = 1 << 16
_SPARE_BYTES = 192


def folders() -> list[str]:
    """Every caller reads both. The second is for one who cannot write to the first."""
    home = settings.home_path("gate-jobs")
    home_mark = int.from_bytes(os.fsencode(home)) % 0xFFFFFFFB
    spare = os.path.join(settings.temp_folder(), f"heimdall-gate-{os.geteuid()}-{home_mark:08x}")
    return [folder for folder in (home, spare) if answers(folder)]


class Ledger:
    """The folders that exist now, open. Reading them changes nothing."""

    def __init__(self) -> None:
        self._handles: list[int] = []
        self._is_locked = False
        self.suspended: list[Ticket] = []
        self.subagents: list[Ticket] = []

    def __enter__(self) -> Ledger:
        for folder in folders():
            try:
                self._handles.append(_open_own_folder(folder))
            except OSError:
                continue
        return self

    def __exit__(self, *_: object) -> None:
        for handle in self._handles:
            os.close(handle)

    def lock(self) -> None:
        """Keep other deciders out until the `with` block ends. One that is stopped is not waited for for ever."""
        deadline = time.monotonic() + _LOCK_WAIT_SECONDS
        try:
            self._is_locked = all(locks.lock(handle, deadline - time.monotonic()) for handle in self._handles)
        except BlockingIOError:
            self._is_locked = False

    def tickets(self) -> list[Ticket]:
        """The live ones in order of arrival, less `suspended` and `subagents`. Under the lock, dead ones go."""
        active: list[Ticket] = []
        self.suspended, self.subagents = [], []
        for handle in self._handles:
            for name in os.listdir(handle):
                if name.endswith(_SUFFIX):
                    try:
                        self._sort_in(handle, name, active)
                    except OSError:
                        continue
        return sorted(active, key=lambda ticket: (ticket.number, ticket.token))

    def _sort_in(self, handle: int, name: str, active: list[Ticket]) -> None:
        ticket, is_held, silent_seconds = _inspect(handle, name)
        if not (ticket and _is_alive(ticket, is_held, silent_seconds)):
            if self._is_locked and not is_held:
                os.unlink(name, dir_fd=handle)
        elif ticket.is_subagent:
            self.subagents.append(ticket)
        elif ticket.is_running or silent_seconds < (RETRY_SECONDS if ticket.lease_seconds else SILENT_SECONDS):
            active.append(ticket)
        else:
            self.suspended.append(ticket)

    def remove(self, ticket: Ticket) -> None:
        for handle in self._handles:
            try:
                os.unlink(ticket.token + _SUFFIX, dir_fd=handle)
            except OSError:
                continue

    def is_waiting(self, ticket: Ticket) -> bool:
        """A cheap look at one ticket."""
        for handle in self._handles:
            try:
                now, is_held, silent_seconds = _inspect(handle, ticket.token + _SUFFIX)
            except OSError:
                continue
            is_there = now and is_held and not now.is_running and not now.is_abandoned()
            return bool(is_there and silent_seconds < SILENT_SECONDS)
        return False


class TicketFile:
    """Our own ticket. Where no folder takes it, it lives in memory alone and `failure` says why."""

    def __init__(self, ticket: Ticket) -> None:
        self.ticket = ticket
        self.descriptor: int | None = None
        self.failure: OSError | None = None
        self._path = ""
        # Room is taken once, so that later changes work on a full disk.
        self._size = len(encode(ticket)) + _SPARE_BYTES

    def publish(self) -> None:
        """Call under the ledger's lock, which keeps a half-made file from being taken for a dead one."""
        self.failure = OSError(errno.ETIMEDOUT, "No folder for it answers")
        for index, folder in enumerate(folders()):
            try:
                self._create(folder)
            except OSError as error:
                self.release()
                self.failure = self.failure if index else error
            else:
                self.failure = None
                return

    def _create(self, folder: str) -> None:
        _make_folder(folder)
        self._path = os.path.join(folder, self.ticket.token + _SUFFIX)
        self.descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        fcntl.flock(self.descriptor, fcntl.LOCK_EX)
        if os.write(self.descriptor, encode(self.ticket).ljust(self._size)) < self._size:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), folder)

    def update(self, ticket: Ticket) -> None:
        """Also shows that a waiter is awake. A failed write must not disturb a job, so it is passed over."""
        self.ticket = ticket
        if self.descriptor is not None:
            try:
                os.pwrite(self.descriptor, encode(ticket).ljust(self._size), 0)
            except OSError:
                pass

    def is_lost(self) -> bool:
        """Whether somebody has deleted the file."""
        return self.descriptor is not None and not os.path.exists(self._path)

    def leave(self, lease_seconds: int) -> None:
        """Let the ticket outlive this process."""
        self.update(self.ticket._replace(lease_seconds=lease_seconds))
        if self.descriptor is not None:
            os.close(self.descriptor)
            self.descriptor = None

    def release(self) -> None:
        if self.descriptor is not None:
            try:
                os.unlink(self._path)
            except OSError:
                pass  # Once unlocked it is dead, and the next caller removes it.
            os.close(self.descriptor)
            self.descriptor = None


def prepare_folder() -> None:
    """Make the first folder that can be made, so that there is something to lock."""
    for folder in folders():
        try:
            return _make_folder(folder)
        except OSError:
            continue
    return None


def _make_folder(folder: str) -> None:
    os.makedirs(os.path.dirname(folder), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    os.close(_open_own_folder(folder))


def _open_own_folder(folder: str) -> int:
    """Anyone can make a folder of the expected name in /tmp."""
    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    if os.fstat(handle).st_uid != os.geteuid():
        os.close(handle)
        raise OSError(errno.EPERM, "It belongs to another user", folder)
    return handle


def _is_alive(ticket: Ticket, is_held: bool, silent_seconds: float) -> bool:
    if ticket.is_abandoned():
        return False
    if silent_seconds < ticket.lease_seconds:
        return True
    return bool(ticket.job()) if ticket.job_pid and ticket.is_local else is_held


def _inspect(handle: int, name: str) -> tuple[Ticket | None, bool, float]:
    """A file's ticket, whether it is locked, and the seconds since it was last written."""
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=handle)
    try:
        info = os.fstat(descriptor)
        if not stat.S_ISREG(info.st_mode):
            raise OSError(errno.EINVAL, "Not a regular file", name)
        is_held = locks.is_locked(descriptor)
        # A read can meet a write half way; a second one will not.
        reads = (decode(os.pread(descriptor, _MAX_TICKET_BYTES, 0), int(info.st_mtime)) for _ in range(2))
        ticket = next((found for found in reads if found and found.token + _SUFFIX == name), None)
        return ticket, is_held, abs(time.time() - info.st_mtime)
    finally:
        os.close(descriptor)

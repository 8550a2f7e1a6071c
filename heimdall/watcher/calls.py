"""One tool call, from its announcement to the end of its last process."""

import time
from collections.abc import Iterable

from heimdall.base.errors import HeimdallError
from heimdall.base.units import MIB
from heimdall.gate import peaks
from heimdall.gate.queue.ledger import Ledger, TicketFile
from heimdall.gate.queue.tickets import IDLE_SECONDS, Ticket
from heimdall.gate.workload import Part
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import platform_source

# The ticket must not die with a first process that has left others behind.
_LEASE_SECONDS = 3
_RENEWAL_SECONDS = 1.0


class Call:
    def __init__(
        self, hosts: list[Process], announced: float, folder: str, parts: list[Part], ticket: Ticket | None
    ) -> None:
        self.hosts, self.announced, self.folder, self.parts = hosts, announced, folder, parts
        self.is_reserved = ticket is not None
        self.members: dict[int, Process] = {}
        self.leaders: set[int] = set()  # An orphan is known by the session or group that it was born into.
        self.began = 0.0
        self._file = TicketFile(ticket or Ticket("", 0, 0))
        self._inherited_bytes: dict[int, tuple[int | None, int]] = {}
        self._peak_bytes = self._learned_bytes = 0
        self._renewed = 0.0

    @property
    def is_idle(self) -> bool:
        return self._file.ticket.idle_seconds(time.time()) >= IDLE_SECONDS

    def begin(self, root: Process) -> None:
        """The hook's reservation may have lapsed, while the user was asked for one. It is taken again."""
        self.began = time.monotonic()
        self.add(root)
        fields = {"job_pid": root.pid, "job_start": root.start, "since": int(time.time())}
        self._file = TicketFile(self._file.ticket._replace(lease_seconds=_LEASE_SECONDS, **fields))  # type: ignore[arg-type]
        if self.is_reserved:
            with Ledger() as ledger:
                ledger.lock()
                ledger.remove(self._file.ticket)
                self._file.publish()

    def add(self, process: Process) -> None:
        parent = self.members.get(process.ppid)
        self.members[process.pid] = process
        self.leaders.add(process.pid)
        if parent and process.code_bytes and (parent.name, parent.code_bytes) == (process.name, process.code_bytes):
            # A fork reports the pages that it shares with its parent as its own, until it runs another program.
            shared = min(platform_source().private_bytes(member.pid) or 0 for member in (parent, process))
            self._inherited_bytes[process.pid] = process.code_bytes, shared

    def drop_the_ended(self) -> None:
        source = platform_source()
        now = ((known, source.read(pid)) for pid, known in self.members.items())
        self.members = {p.pid: p for known, p in now if p and p.start == known.start and not p.is_zombie}
        self._inherited_bytes = {pid: kept for pid, kept in self._inherited_bytes.items() if pid in self.members}

    def measure(self) -> None:
        used_bytes = sum(map(self._own_bytes, self.members.values()))
        self._peak_bytes = max(self._peak_bytes, used_bytes, 1)
        ticket = self._file.ticket
        has_changed = abs(used_bytes - ticket.used_bytes) >= MIB or ticket.job_pid not in self.members
        if has_changed or time.monotonic() - self._renewed >= _RENEWAL_SECONDS:
            first = next(iter(self.members.values()))
            self._file.update(
                ticket.measured(used_bytes, time.time())._replace(job_pid=first.pid, job_start=first.start)
            )
            self._renewed = time.monotonic()
        if self.is_idle and self._peak_bytes > self._learned_bytes * 1.25:
            self.learn()  # A server may outlive the watcher.

    def end(self) -> None:
        """The peak is stored first, so that whoever sees the reservation gone finds it."""
        self.learn()
        self._file.release()

    def learn(self) -> None:
        if self.parts and self._peak_bytes > self._learned_bytes:
            self._learned_bytes = self._peak_bytes
            try:
                peaks.remember_call(self.folder, self.parts, self._peak_bytes, self.is_reserved)
            except HeimdallError:
                pass  # `doctor` and the gate's verdict say when the store cannot be used.

    def _own_bytes(self, process: Process) -> int:
        code_bytes, inherited = self._inherited_bytes.get(process.pid, (None, 0))
        size = platform_source().private_bytes(process.pid) or 0
        return max(size - inherited, 0) if code_bytes == process.code_bytes else size


def holder_of(process: Process, calls: Iterable[Call]) -> Call | None:
    """The call that its parent is in, or else the one that it was orphaned from."""
    calls = list(calls)
    by_parent = (call for call in calls if process.ppid in call.members)
    by_birth = (call for call in calls if process.sid in call.leaders or process.pgid in call.leaders)
    return next(by_parent, None) or next(by_birth, None)

"""One tool call or gated job, from its announcement to the end of its last process."""

import os
import time
from collections.abc import Iterable

from heimdall import settings
from heimdall.base.secrets import mask_line
from heimdall.base.text import shorten
from heimdall.base.units import MIB
from heimdall.gate import peaks
from heimdall.gate.queue.ledger import Ledger, TicketFile
from heimdall.gate.queue.tickets import COMMAND_WIDTH, Ticket, carries_token, decode, encode
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import platform_source, running
from heimdall.watcher.background import Worker
from heimdall.watcher.channel import Announcement

# The ticket must not die with a first process that has left others behind.
_LEASE_SECONDS = 3
_RENEWAL_SECONDS = 1.0
_MOST_HANDED_OVER = 200


class Call:
    def __init__(self, told: Announcement, hosts: list[Process], books: Worker) -> None:
        """`books` keeps its reservation and its peak."""
        self.told, self.hosts, self._books = told, hosts, books
        self.key = os.urandom(6).hex()
        self.members: dict[int, Process] = {}  # parents first
        self.leaders: set[int] = set()  # An orphan is known by the session or group that it was born into.
        self.sizes: dict[int, int] = {}  # by pid
        self.vanished_bytes: list[int] = []  # the last size of each member that the latest look found gone
        self.began, self.session_id = 0.0, 0
        self.is_sure = False  # that its processes are the call's, and not another child of its host
        self.is_cut_short = False  # It took all the memory that there was, so its size says little of its tool.
        self.earlier_peak_bytes: int | None = None
        ticket = decode(told.ticket.encode()) if told.ticket else None
        self.is_reserved = ticket is not None
        self._ticket = ticket or Ticket("", 0, 0)
        self._file = TicketFile(self._ticket)
        self._inherited_bytes: dict[int, tuple[int | None, int]] = {}
        self._peak_bytes = self._learned_bytes = 0
        self._renewed = 0.0
        self._command = ""

    @property
    def mode(self) -> str:
        """The brake's. A process that may not be this call's is only warned of."""
        return self.told.brake if self.is_sure else self.told.brake and settings.WARN

    @property
    def is_idle(self) -> bool:
        return self._ticket.is_idle(time.time())

    @property
    def command(self) -> str:
        """With its secrets masked."""
        self._command = self._command or shorten(mask_line(self.told.command), COMMAND_WIDTH)
        return self._command

    def begin(self, root: Process, is_sure: bool) -> None:
        self.began, self.session_id, self.is_sure = time.monotonic(), root.sid, is_sure
        self.add(root)
        fields = {"job_pid": root.pid, "job_start": root.start, "since": int(time.time())}
        self._ticket = self._ticket._replace(lease_seconds=_LEASE_SECONDS, **fields)  # type: ignore[arg-type]
        self._file = TicketFile(self._ticket)
        if self.is_reserved:
            self._books.do(self._reserve_again)

    def add(self, process: Process) -> None:
        parent = self.members.get(process.ppid)
        self.members[process.pid] = process
        self.leaders.add(process.pid)
        if parent and process.code_bytes and (parent.name, parent.code_bytes) == (process.name, process.code_bytes):
            # A fork reports the pages that it shares with its parent as its own, until it runs another program.
            shared = min(platform_source().private_bytes(member.pid) or 0 for member in (parent, process))
            self._inherited_bytes[process.pid] = process.code_bytes, shared

    def give_up(self, root: Process) -> None:
        """That process and its descendants have turned out to be a job of their own."""
        leaving = {root.pid}
        for process in list(self.members.values()):
            if process.pid in leaving or process.ppid in leaving:
                leaving.add(process.pid)
                del self.members[process.pid]
        self.leaders -= leaving

    def drop_the_ended(self) -> None:
        source, before = platform_source(), self.members
        # A number that no member has as its own, its group's or its session's is free for a stranger to get.
        self.leaders &= {number for process in before.values() for number in (process.pid, process.pgid, process.sid)}
        self.members = {pid: now for pid, known in before.items() if (now := running(pid, known.start, source))}
        self.vanished_bytes = [self.sizes.get(pid, 0) for pid in before.keys() - self.members.keys()]
        self._inherited_bytes = {pid: kept for pid, kept in self._inherited_bytes.items() if pid in self.members}

    def measure(self) -> None:
        self.sizes = {pid: self._own_bytes(process) for pid, process in self.members.items()}
        used_bytes = sum(self.sizes.values())
        self._peak_bytes = max(self._peak_bytes, used_bytes, 1)
        has_changed = abs(used_bytes - self._ticket.used_bytes) >= MIB or self._ticket.job_pid not in self.members
        if has_changed or time.monotonic() - self._renewed >= _RENEWAL_SECONDS:
            first = next(iter(self.members.values()))
            self._ticket = self._ticket.measured(used_bytes, time.time())
            self._ticket = self._ticket._replace(job_pid=first.pid, job_start=first.start)
            self._renewed = time.monotonic()
            if self.is_reserved:
                self._books.do(self._file.update, self._ticket)
        if self.is_idle and self._peak_bytes > self._learned_bytes * 1.25:
            self._learn()  # A server may outlive the watcher.

    def look_up_peak(self) -> None:
        def look_up() -> None:
            self.earlier_peak_bytes = peaks.measured_peak(peaks.keys_of(self.told.folder, self.told.parts))

        if self.told.parts:
            self._books.do(look_up)

    def end(self) -> None:
        """The peak is stored first, so that whoever sees the reservation gone finds it."""
        self._learn()
        if self.is_reserved:
            self._books.do(self._file.release)

    def hand_over(self) -> Announcement:
        """What the next watcher needs to carry on. The reservation's lease bridges the gap."""
        if not self.members:
            return self.told
        self._learn()
        members = [(process.pid, process.start) for process in self.members.values()][:_MOST_HANDED_OVER]
        return self.told._replace(
            members=members,
            ticket=encode(self._ticket).decode() if self.is_reserved and not self.is_idle else "",
            brake=self.mode,
        )

    def _reserve_again(self) -> None:
        """The hook's reservation may have lapsed, while the user was asked for one."""
        with Ledger() as ledger:
            ledger.lock()
            ledger.remove(self._file.ticket)
            self._file.publish()

    def _learn(self) -> None:
        told = self.told
        if told.learns and told.parts and self._peak_bytes > self._learned_bytes:
            self._learned_bytes = self._peak_bytes
            facts = self._peak_bytes, self.is_reserved, self.is_cut_short
            self._books.do(peaks.remember_call, told.folder, list(told.parts), *facts)

    def _own_bytes(self, process: Process) -> int:
        code_bytes, inherited = self._inherited_bytes.get(process.pid, (None, 0))
        size = platform_source().private_bytes(process.pid)
        if size is None:
            return self.sizes.get(process.pid, 0)  # It is ending, and what it held may say why.
        return max(size - inherited, 0) if code_bytes == process.code_bytes else size


def holder_of(process: Process, calls: Iterable[Call]) -> Call | None:
    """The call that its parent is in, or else the one that it was orphaned from."""
    calls = list(calls)
    by_token = (call for call in calls if process.ppid == call.told.wrapper_pid and _carries_token(process, call))
    by_parent = (call for call in calls if process.ppid in call.members)
    by_birth = (call for call in calls if call.leaders & ({process.sid, process.pgid} - {process.pid}))
    return next(by_token, None) or next(by_parent, None) or next(by_birth, None)


def _carries_token(process: Process, call: Call) -> bool:
    """A wrapper adopts its job's orphans, and has helpers of its own."""
    return carries_token(process.pid, call.told.token, platform_source())

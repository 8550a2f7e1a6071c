"""Which processes belong to a job, and how much memory they hold."""

from __future__ import annotations

from heimdall.gate.queue.tickets import Ticket, carries_token
from heimdall.system import IS_MACOS
from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import platform_source
from heimdall.system.processes.table import scan_processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.system.processes.table import ProcessTable

_HELD_FIELDS = (b"Pss_Anon", b"Pss_Shmem", b"SwapPss")


class JobTree:
    """Follows a job's processes over time. A stranger is read once, so a look costs little on a busy machine.

    `is_adopted` recognises the job's orphans where the wrapper adopts them. Without it they are known by the
    variable that they inherited.
    """

    def __init__(self, root: Process, token: str, is_adopted: Callable[[Process], bool] | None) -> None:
        self._source = platform_source()
        self._root, self._token = root, token
        self._is_orphan = is_adopted or self._carries_token
        self._members = {root.pid: root}
        self._strangers = {0}

    def rule_out_existing(self) -> None:
        """Before the job starts, no other process can be part of it, so none has to be read."""
        self._strangers |= set(self._source.pids()) - self._members.keys()

    def members(self) -> list[Process]:
        """Those alive now."""
        alive = {}
        for pid, known in self._members.items():
            if (process := self._source.read(pid)) and process.start == known.start:
                alive[pid] = process
        self._members = alive
        pids = set(self._source.pids())
        self._strangers &= pids | {0}
        self._sort_in(list(filter(None, map(self._source.read, pids - self._strangers - alive.keys()))))
        return [process for process in self._members.values() if not process.is_zombie]

    def sizes(self) -> dict[Process, int]:
        known = set(self._members)
        members = self.members()
        return {p: held_bytes(p) for p in members if p.pid in known or not _is_vforked(p, self._members.get(p.ppid))}

    def _sort_in(self, newcomers: list[Process]) -> None:
        for process in sorted(newcomers, key=lambda process: (process.start, process.pid)):
            parent = self._members.get(process.ppid)
            if process.start < self._root.start:
                self._strangers.add(process.pid)
            elif (parent and parent.start <= process.start) or self._is_orphan(process):
                self._members[process.pid] = process
            elif process.ppid in self._strangers:
                self._strangers.add(process.pid)
            # Otherwise its parent ended while we looked, and the next look finds where it went.

    def _carries_token(self, process: Process) -> bool:
        return carries_token(process.pid, self._token, self._source)


def job_roots(ticket: Ticket, table: ProcessTable) -> list[Process]:
    """The job's first process, and the orphans that its wrapper has adopted. Not the wrapper's own helpers."""
    job = table.find(ticket.job_pid, ticket.job_start) if ticket.is_local else None
    if job is None:
        return []
    beside = [p for p in table.children[job.ppid] if p is not job] if job.ppid == ticket.wrapper_pid else []
    return [job, *(p for p in beside if carries_token(p.pid, ticket.token, table.source))]


def held_bytes(process: Process) -> int:
    """Memory that the kernel cannot just drop, with shared pages divided among their users.

    Mapped files are left out where the kernel tells them apart: they count as available.
    """
    if not IS_MACOS and (held := Procfs().footprint_bytes(process.pid, _HELD_FIELDS)) is not None:
        return held
    source = platform_source()
    footprint = source.footprint_bytes(process.pid)
    if footprint is not None:
        return footprint
    now = source.read(process.pid)  # It may be another user's, or it may have ended since it was listed.
    return (now and now.rss_bytes) or 0


def with_current_usage(tickets: list[Ticket]) -> list[Ticket]:
    """Lower each job's reported use to what its processes hold now, where they can be seen."""
    table = scan_processes(even_in_a_sandbox=True)

    def checked(ticket: Ticket) -> Ticket:
        if not (ticket.used_bytes and ticket.is_local):
            return ticket
        job = ticket.job()
        # While the wrapper lives, the job's orphans are its children.
        top = table.by_pid.get(job.ppid) if job and job.ppid == ticket.wrapper_pid else job
        return ticket._replace(used_bytes=min(ticket.used_bytes, sum(map(held_bytes, table.tree(top))) if top else 0))

    return [checked(ticket) for ticket in tickets]


def _is_vforked(child: Process, parent: Process | None) -> bool:
    """Between vfork and exec a child reports all of its parent's memory as its own."""
    return parent is not None and (child.rss_bytes, child.code_bytes) == (parent.rss_bytes, parent.code_bytes)

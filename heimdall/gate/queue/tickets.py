"""A ticket: one caller's place in the queue, and then its reservation."""

import os

from heimdall.base import fastjson
from heimdall.base.record import Record
from heimdall.system import IS_MACOS
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import platform_source

FORMAT_VERSION = 1


class Ticket(Record):
    token: str
    number: int  # the order of arrival
    need_bytes: int
    command: str = ""
    folder: str = ""
    since: int = 0  # when it began to wait or to run, in Unix time
    pid_space: str = ""  # where the pids below mean something
    wrapper_pid: int = 0
    cgroups: tuple[int, ...] = ()  # see `Pool.cgroups`
    parent: str = ""  # the token of the job that this caller is part of
    is_running: bool = False
    job_pid: int = 0
    job_start: int = 0
    # The only field that changes while a job runs comes last, so that a read torn by a write cannot spoil another.
    used_bytes: int = 0

    @property
    def unused_bytes(self) -> int:
        return max(self.need_bytes - self.used_bytes, 0)

    @property
    def is_local(self) -> bool:
        """Whether its pids are ours to look up."""
        return bool(self.pid_space) and self.pid_space == pid_space()

    def job(self) -> Process | None:
        """The job's first process, if it is local and alive."""
        process = platform_source().read(self.job_pid) if self.job_pid and self.is_local else None
        return process if process and process.start == self.job_start and not process.is_zombie else None


def encode(ticket: Ticket) -> bytes:
    return fastjson.dumps({"version": FORMAT_VERSION, **ticket._asdict()}).encode()


def decode(content: bytes) -> Ticket | None:
    """None for anything but a whole ticket. Fields that a later version adds are passed over."""
    try:
        fields = fastjson.loads(content)
        ticket = Ticket._make(fields[name] for name in Ticket._fields)
        ticket = ticket._replace(cgroups=tuple(ticket.cgroups))
    except (ValueError, LookupError, TypeError):
        return None
    return ticket if all(map(isinstance, ticket, map(type, Ticket("", 0, 0)))) else None


_pid_space: list[str] = []


def pid_space() -> str:
    """Names this boot and our pid and time namespaces. Empty if the process table that we see is not our own."""
    if not _pid_space:
        _pid_space.append("macos" if IS_MACOS else _linux_pid_space())
    return _pid_space[0]


def _linux_pid_space() -> str:
    from heimdall.system.processes.procfs import Procfs

    procfs = Procfs()
    return procfs.boot_and_namespaces("pid", "time") if procfs.link(".", "self") == str(os.getpid()) else ""

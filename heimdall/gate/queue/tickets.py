"""A ticket: one caller's place in the queue, and then its reservation."""

from __future__ import annotations

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.record import Record
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import running
from heimdall.system.processes.space import pid_space

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.system.processes.source import ProcessSource

FORMAT_VERSION = 2
COMMAND_WIDTH = 200  # of a job's command and folder, wherever they are stored
# A holder that has not grown for this long is a dev server, a hung test or the like, and is not about to.
IDLE_SECONDS = 45
_LEAST_GROWTH_BYTES = 2 << 20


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
    session: str = ""  # the host and session whose hook took it
    call: str = ""  # the same for each try at one command in that session
    attempt: str = ""  # the host's name for this try
    owner_pid: int = 0  # the agent, without which it has no reason to start
    owner_start: int = 0
    lease_seconds: int = 0  # how long after its last write it lives on with no lock and no process
    is_subagent: bool = False
    # What changes while a job runs comes last, so that a read torn by a write cannot spoil the rest.
    grew_at: int = 0
    grew_to_bytes: int = 0
    used_bytes: int = 0

    @property
    def unused_bytes(self) -> int:
        return max(self.need_bytes - self.used_bytes, 0)

    @property
    def is_local(self) -> bool:
        """Whether its pids are ours to look up."""
        return bool(self.pid_space) and self.pid_space == pid_space()

    @property
    def is_unstarted(self) -> bool:
        """A tool call that was let in, and whose process has not been seen."""
        return self.is_running and bool(self.session) and not self.job_pid

    def idle_seconds(self, now: float) -> float:
        return now - max(self.since, self.grew_at)

    def is_idle(self, now: float) -> bool:
        return self.idle_seconds(now) >= IDLE_SECONDS

    def job(self) -> Process | None:
        """The job's first process, if it is local and alive."""
        return running(self.job_pid, self.job_start) if self.job_pid and self.is_local else None

    def is_abandoned(self) -> bool:
        """Whether its agent died before its job started."""
        is_awaited = self.owner_pid and not self.job_pid and self.is_local
        return bool(is_awaited and not running(self.owner_pid, self.owner_start))

    def measured(self, used_bytes: int, now: float) -> Ticket:
        """Only a new high is growth, and only a clear one: a heap that fills and empties is at rest."""
        if used_bytes >= self.grew_to_bytes + max(_LEAST_GROWTH_BYTES, self.need_bytes // 50):
            return self._replace(used_bytes=used_bytes, grew_at=int(now), grew_to_bytes=used_bytes)
        return self._replace(used_bytes=used_bytes)


_ADDED_IN_VERSION_2 = {
    name: Ticket._field_defaults[name] for name in Ticket._fields[Ticket._fields.index("session") : -1]
}


def encode(ticket: Ticket) -> bytes:
    return fastjson.dumps({"version": FORMAT_VERSION, **ticket._asdict()}).encode()


def decode(content: bytes, written_at: int = 0) -> Ticket | None:
    """None for anything but a whole ticket. Fields that a later version adds are passed over."""
    try:
        # Version 1 does not say when its job last grew, but is written whenever the job's size changes.
        fields = _ADDED_IN_VERSION_2 | {"grew_at": written_at} | fastjson.loads(content)
        ticket = Ticket._make(fields[name] for name in Ticket._fields)
        ticket = ticket._replace(cgroups=tuple(ticket.cgroups))
    except (ValueError, LookupError, TypeError):
        return None
    return ticket if all(map(isinstance, ticket, map(type, Ticket("", 0, 0)))) else None


def carries_token(pid: int, token: str, source: ProcessSource) -> bool:
    """Whether it has inherited the variable that names this job."""
    name = settings.GATE_HOLDER.name
    return source.environment(pid, [name]) == {name: token}

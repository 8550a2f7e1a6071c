"""What a process's environment says about the agent that started it, and whether that agent is gone."""

from __future__ import annotations

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.text import whole_number
from heimdall.health.strays.session_owners import Owner, read_owners
from heimdall.health.strays.witnessed import Witnessed, read_witnessed
from heimdall.known.hosts import ALL_HOSTS
from heimdall.system.host_lists import read_listed_sessions
from heimdall.system.mounts import answers
from heimdall.system.processes.table import is_proved_dead

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator

    from heimdall.system.processes.record import Process
    from heimdall.system.processes.table import ProcessTable

HOST_OF = {key: host for host in sorted(ALL_HOSTS, key=lambda host: host.name) for key in host.signature.variables}
# The only keys that the search for strays takes from an environment.
ALLOWED_KEYS = tuple(HOST_OF)
PID_KEYS = tuple(key for key, host in HOST_OF.items() if key in host.signature.pid_keys)
SESSION_KEYS = tuple(key for key, host in HOST_OF.items() if key in host.signature.session_keys)

GONE, ALIVE, UNCHECKED = "gone", "alive", "unchecked"


class Claim(Record):
    host: str  # its title
    state: str
    text: str


class Records(Record):
    """What is known about sessions apart from the process table."""

    owners: dict[str, list[Owner]]
    is_dead: Callable[[int], bool] = is_proved_dead
    listed_pids: dict[str, int] | None = None  # by session, from the hosts' own lists
    witnessed: dict[tuple[int, int], Witnessed] | None = None


def read_records() -> Records:
    listed = read_listed_sessions()
    if listed is None or not answers(settings.HOME.get()):
        return Records({})
    listed_pids = {entry.session: entry.pid for entry in listed}
    return Records(read_owners(), listed_pids=listed_pids, witnessed=read_witnessed())


def claims_on(
    table: ProcessTable, process: Process, variables: dict[str, str], records: Records, family: Collection[int]
) -> Iterator[Claim]:
    """One for each owner that is named. An owner inside the process's own tree, `family`, is none."""
    for key in PID_KEYS:
        if variables.get(key):
            pid = whole_number(variables[key])
            if not pid:
                yield Claim(HOST_OF[key].title, UNCHECKED, f"its {key} is no pid")
            elif pid not in family:
                yield Claim(HOST_OF[key].title, *_check(table, process, pid, None, key, records))
    # An unknown session id proves nothing: /clear gives a live session a new one.
    for key, session in ((key, variables[key]) for key in SESSION_KEYS if variables.get(key)):
        for owner in records.owners.get(session, ()):
            if owner.pid not in family and owner.start <= process.start:
                yield Claim(
                    HOST_OF[key].title, *_check(table, process, owner.pid, owner.start, "the hook's record", records)
                )
        pid = (records.listed_pids or {}).get(session)
        if pid and pid not in family:
            # A host's own list can be stale, so it may only spare.
            claim = Claim(
                HOST_OF[key].title, *_check(table, process, pid, None, f"{HOST_OF[key].title}'s session list", records)
            )
            yield from [claim] if claim.state == ALIVE else ()


def witness_of(table: ProcessTable, process: Process, records: Records) -> Claim | None:
    seen = (records.witnessed or {}).get((process.pid, process.start))
    if seen is None:
        return None
    title = next((host.title for host in ALL_HOSTS if host.name == seen.host), seen.host)
    return Claim(title, *_check(table, process, seen.owner_pid, seen.owner_start, "the watcher's record", records))


def _check(
    table: ProcessTable, process: Process, pid: int, start: int | None, source: str, records: Records
) -> tuple[str, str]:
    owner = f"its owner, pid {pid} by {source},"
    holder = table.by_pid.get(pid)
    if holder is None or holder.is_zombie:
        return (GONE, f"{owner} is gone") if records.is_dead(pid) else (UNCHECKED, f"{owner} cannot be seen")
    if holder.start > process.start or start not in (None, holder.start):
        return GONE, f"{owner} is gone, and a later process has its pid"
    return ALIVE, f"{owner} is alive"

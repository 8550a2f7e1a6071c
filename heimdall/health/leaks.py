"""What a report says of leaks. The stray rules take long to load, so a quick sieve first picks what to show them."""

from __future__ import annotations

from heimdall import settings
from heimdall.base.files import DELETED
from heimdall.base.record import Record
from heimdall.system.processes.procfs import PIPE, SOCKET, Procfs
from heimdall.system.processes.spinning import is_spinning, possible_spinners

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from heimdall.health.strays.listing import Group
    from heimdall.system.processes.record import Process
    from heimdall.system.processes.sessions import Session
    from heimdall.system.processes.table import ProcessTable


class Leaks(Record):
    groups: Sequence[Group] = ()
    graded_bytes: Sequence[int] = ()  # the RAM of each stray helper and agent
    spinning_agents: Sequence[str] = ()
    troubled_sessions: Sequence[Session] = ()

    @property
    def spinning(self) -> list[str]:
        return [group.label for group in self.groups if group.strays[0].is_spinning] + [*self.spinning_agents]


def find_leaks(table: ProcessTable, adopted: list[Process], least_bytes: float | None, ram_bytes: int | None) -> Leaks:
    """With `least_bytes`, only what can change a grade: spinners, and helpers that together may hold that much."""
    least_age, spinners = settings.STRAY_AGE_MIN_SEC.get(), possible_spinners(table)
    old = [process for process in adopted if (table.source.age_seconds(process) or 0) >= least_age]
    members = [(root, member) for root in old for member in table.tree(root)]
    suspects = {root: None for root, member in members if member.pid in spinners} if spinners else {}
    if members and sum([member.rss_bytes or 0 for _, member in members]) >= (least_bytes or 0):
        suspects |= _with_helpers_or_agents(table, members)
    if old and least_bytes is None:
        suspects |= _with_other_signs(table, [root for root in old if root not in suspects])
    leaks = _judged(table, list(suspects)) if suspects else Leaks()
    in_strays = {member.pid for group in leaks.groups for stray in group.strays for member in stray.members}
    busy = (process for process in spinners.values() if process.pid not in in_strays and table.agent(process))
    agents = [f"{table.agent(agent)} (pid {agent.pid})" for agent in busy if is_spinning(table, agent)]
    sessions = [] if least_bytes is not None else _troubled_sessions(table, ram_bytes)
    return leaks._replace(
        spinning_agents=agents, troubled_sessions=[s for s in sessions if s.process.pid not in in_strays]
    )


def _with_helpers_or_agents(table: ProcessTable, members: list[tuple[Process, Process]]) -> dict[Process, None]:
    from heimdall.known.roles import possible_helpers

    helpers = possible_helpers({table.command(member).argv for _, member in members})
    return {root: None for root, m in members if table.agent(m) or (helpers and table.command(m).argv in helpers)}


def _with_other_signs(table: ProcessTable, roots: list[Process]) -> dict[Process, None]:
    from heimdall.health.strays.evidence import ALLOWED_KEYS
    from heimdall.health.strays.witnessed import read_witnessed
    from heimdall.known.roles import possible_servers
    from heimdall.system.mounts import answers

    source, seen = table.source, read_witnessed() if answers(settings.HOME.get()) else {}
    servers = possible_servers({table.command(root).argv for root in roots})
    return {
        root: None
        for root in roots
        if (root.pid, root.start) in seen
        or table.command(root).argv in servers
        or (table.interpreter(root) and (Procfs().link(root.pid, "fd/0") or "").startswith((PIPE, SOCKET)))
        or source.environment(root.pid, ALLOWED_KEYS)
        or (source.cwd(root.pid) or "").endswith(DELETED)
    }


def _judged(table: ProcessTable, suspects: list[Process]) -> Leaks:
    from heimdall.health.strays.listing import measure
    from heimdall.health.strays.rules import AGENT, HELPER, find_strays

    listing = measure(table, find_strays(table, suspects))
    graded = (found for found in listing.strays if found.stray.kind in (HELPER, AGENT))
    sizes = [min(found.size_bytes, sum(m.rss_bytes or 0 for m in found.stray.members)) for found in graded]
    return Leaks(listing.groups, sizes)


def _troubled_sessions(table: ProcessTable, ram_bytes: int | None) -> list[Session]:
    agents = [process for process in table.possible_agents() if table.agent(process)]
    if not agents:
        return []
    from heimdall.system.processes.sessions import find_sessions

    return [session for session in find_sessions(table, agents, ram_bytes) if session.warnings]

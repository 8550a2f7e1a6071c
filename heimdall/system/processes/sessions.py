"""Live agent sessions, and what each one's process tree holds."""

from collections import Counter
from collections.abc import Iterable, Sequence

from heimdall.base.record import Record
from heimdall.base.secrets import mask_secrets
from heimdall.base.text import plural
from heimdall.base.units import format_size
from heimdall.known import roles
from heimdall.known.commands import Command
from heimdall.system.processes.record import Process
from heimdall.system.processes.surplus import Surplus, copies
from heimdall.system.processes.table import ProcessTable

PARTS = ("agent", "mcp", "browsers", "other")
MANY_COPIES = 3
MANY_ZOMBIES = 5
_PART_OF_ROLE = {
    **dict.fromkeys(roles.SERVERS, "mcp"),
    **dict.fromkeys((roles.BROWSER, roles.HEADLESS_BROWSER), "browsers"),
}


class Session(Record):
    agent: str
    process: Process
    project: str | None
    age_seconds: float | None
    cpu_seconds: float
    pids: list[int]
    bytes_by_part: dict[str, int]
    servers: Counter[str]
    zombies: int
    notes: Sequence[str] = ()

    @property
    def size_bytes(self) -> int:
        return sum(self.bytes_by_part.values())

    @property
    def cpu_pct(self) -> float | None:
        return average_cpu_pct(self.cpu_seconds, self.age_seconds)

    @property
    def warnings(self) -> list[str]:
        zombies = [f"{plural(self.zombies, 'zombie')} not waited for"] if self.zombies >= MANY_ZOMBIES else []
        return [*self.notes, *zombies]

    @property
    def summary(self) -> str:
        return f"{self.agent} (pid {self.process.pid}) in {self.project or 'unknown'}: {format_size(self.size_bytes)}"

    @property
    def brief_document(self) -> dict[str, object]:
        return {"agent": self.agent, "pid": self.process.pid, "project": self.project, "bytes": self.size_bytes}


def average_cpu_pct(cpu_seconds: float, age_seconds: float | None) -> float | None:
    """Over its whole life, as `ps` gives it."""
    return round(cpu_seconds * 100 / age_seconds, 1) if age_seconds else None


def find_sessions(
    table: ProcessTable, among: Iterable[Process] | None = None, ram_bytes: int | None = None
) -> list[Session]:
    """Largest first. An agent that another one started through a tool is a session of its own, and counts once."""
    agents = {process.pid: agent for process in (table if among is None else among) if (agent := table.agent(process))}
    agents = {pid: agent for pid, agent in agents.items() if not _serves_an_agent(table, table.by_pid[pid], agents)}
    found = [table.by_pid[pid] for pid in agents]
    roots = {process.pid for process in found if not (process.ppid in agents and table.is_launched_agent(process))}
    surplus = Surplus(table, [table.by_pid[pid] for pid in roots], ram_bytes)
    sessions = [_measure(table, table.by_pid[pid], agents, roots, surplus) for pid in roots]
    return sorted(sessions, key=lambda session: (-session.size_bytes, session.process.pid))


def largest_sessions(table: ProcessTable) -> list[Session]:
    """Those that a report names when memory is short."""
    return find_sessions(table)[:3]


def _serves_an_agent(table: ProcessTable, process: Process, agents: dict[int, str]) -> bool:
    is_server = "mcp" in " ".join(table.command(process).argv) and roles.role_of(table.command(process)) == roles.MCP
    return is_server and any(ancestor.pid in agents for ancestor in table.lineage(process.ppid))


def _measure(table: ProcessTable, root: Process, agents: dict[int, str], roots: set[int], surplus: Surplus) -> Session:
    parts = {root.pid: "agent"}
    servers: list[Command] = []
    members = [root]
    for process in table.tree(root)[1:]:
        if process.pid in roots or process.ppid not in parts:
            continue
        members.append(process)
        command, inherited = table.command(process), parts[process.ppid]
        part = _PART_OF_ROLE.get(roles.role_of(command) or "")
        if part == "mcp" and inherited != "mcp":
            servers.append(command)
        elif part is None and inherited == "agent" and process.pid not in agents:
            part = "other"
        parts[process.pid] = part or inherited
    sizes = dict.fromkeys(PARTS, 0)
    footprints = {member.pid: table.footprint_bytes(member) or 0 for member in members}
    for pid, size in footprints.items():
        sizes[parts[pid]] += size
    own = [member for member in members if parts[member.pid] == "agent"]
    commands = [member for member in members if (parts[member.pid], parts.get(member.ppid)) == ("other", "agent")]
    return Session(
        agent=agents[root.pid],
        process=root,
        project=table.source.cwd(root.pid),
        age_seconds=table.source.age_seconds(root),
        cpu_seconds=sum(member.cpu_seconds or 0 for member in members),
        pids=[member.pid for member in members],
        bytes_by_part=sizes,
        servers=Counter(mask_secrets(roles.everyday_name(command)) for command in servers),
        zombies=sum(member.is_zombie for member in members),
        notes=[f"{count} copies of {name}" for name, count in copies(servers, MANY_COPIES)]
        + surplus.notes(own, commands, footprints),
    )

"""Process trees that outlived their agent."""

from __future__ import annotations

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.units import format_duration
from heimdall.health.never_end import Immunity
from heimdall.health.own_orphans import SPAWNER, SUITE_COMMANDS, Match, is_bare_python
from heimdall.health.protect import read_protect_list
from heimdall.health.strays.evidence import ALLOWED_KEYS, GONE, HOST_OF, PID_KEYS, Records, claims_on, read_records
from heimdall.known import roles
from heimdall.logs.debug import debug, enabled
from heimdall.system.processes.parentage import find_adopted
from heimdall.system.processes.ports import Ports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from heimdall.system.processes.record import Process
    from heimdall.system.processes.table import ProcessTable

PROVEN, LIKELY = "proven", "likely"


class Stray(Record):
    members: list[Process]  # the root first
    confidence: str
    evidence: list[str]
    ports: list[int] | None
    name: str = ""  # what a person would call it
    host: str = ""  # the title of the host that it came from
    kind: str = ""
    is_spinning: bool = False
    aftermath: str = ""  # what ending it does not do

    @property
    def root(self) -> Process:
        return self.members[0]


class Findings(Record):
    strays: list[Stray]
    spared: list[Match]


def find_strays(table: ProcessTable, roots: Iterable[Process] | None = None, graded_only: bool = False) -> Findings:
    """With `graded_only`, only helpers and agents: those known only by a marker do not count toward a grade."""
    rules = StrayRules(table, Immunity(table, read_protect_list()), read_records(), Ports().of)
    if roots is None:
        adopted = find_adopted(table)
        roots = adopted + rules.find_suspected(adopted)
    return rules.judge_all(roots, graded_only)


def _explain(pid: int, verdict: Stray | Match | None) -> None:
    if isinstance(verdict, Stray):
        debug("health.stray", pid=pid, decision=verdict.confidence, reason="; ".join(verdict.evidence))
    else:
        reason = verdict.reason if verdict else "its tree holds no helper or agent"
        debug("health.stray", pid=pid, decision="spared" if verdict else "no stray", reason=reason)


class StrayRules:
    def __init__(
        self, table: ProcessTable, immunity: Immunity, records: Records, ports_of: Callable[[int], set[int] | None]
    ) -> None:
        self._table, self._immunity, self._records, self._ports_of = table, immunity, records, ports_of
        self._least_age = settings.STRAY_AGE_MIN_SEC.get()
        self._roles: dict[tuple[str, ...], str | None] = {}
        self._shelters: dict[int, str | None] = {}
        self._suspected: set[int] = set()

    def find_suspected(self, adopted: list[Process]) -> list[Process]:
        """Helpers that name an owner although their parent comes from no agent: a subreaper leaves no other sign."""
        table = self._table
        settled = {process.pid for process in adopted}
        callers = {process.pid for process in table.lineage(table.caller)}
        suspected = [
            process
            for process in table
            if process.pid not in settled
            and process.ppid not in callers
            and (table.interpreter(process) or "mcp" in process.name)
            and self._role(process) in roles.HELPERS
            and table.source.environment(process.pid, PID_KEYS)
            and table.source.environment(process.ppid, ALLOWED_KEYS) == {}
        ]
        self._suspected = {process.pid for process in suspected}
        return suspected

    def judge_all(self, roots: Iterable[Process], graded_only: bool = False) -> Findings:
        judged = {root.pid: self._judge(root, graded_only) for root in roots}
        for pid, verdict in judged.items() if enabled() else ():
            _explain(pid, verdict)
        verdicts = judged.values()
        strays = [verdict for verdict in verdicts if isinstance(verdict, Stray)]
        # An adopter can be an orphan itself. What it adopted then goes with it, and counts once.
        inner = {member.pid for stray in strays for member in stray.members[1:]}
        outermost = [stray for stray in strays if stray.root.pid not in inner]
        return Findings(outermost, [verdict for verdict in verdicts if isinstance(verdict, Match)])

    def _judge(self, root: Process, graded_only: bool) -> Stray | Match | None:
        """None for an orphan that has nothing to do with agents."""
        table = self._table
        members = [member for member in table.tree(root) if not member.is_zombie]
        helpers = [member for member in members if self._role(member) in roles.HELPERS]
        agents = [member for member in members if table.agent(member)]
        if graded_only and not (helpers or agents):
            return None
        environments = {root.pid: table.source.environment(root.pid, ALLOWED_KEYS) or {}}
        is_bare = is_bare_python(table.command(root))
        if not (helpers or agents or is_bare or environments[root.pid]):
            return None
        if objection := self._objection(members):
            return Match(root, objection)
        family = {member.pid for member in members}
        environments |= {m.pid: table.source.environment(m.pid, ALLOWED_KEYS) or {} for m in members[1:]}
        claims = [c for m in members for c in claims_on(table, m, environments[m.pid], self._records, family)]
        if standing := next((claim for claim in claims if claim.state != GONE), None):
            return Match(root, standing.text)
        ports = self._listening_ports(members)
        markers = sorted({key for variables in environments.values() for key, value in variables.items() if value})
        evidence = [
            f"it {'seems' if root.pid in self._suspected else 'is'} orphaned (its parent is now pid {root.ppid})",
            *(f"{self._role(helper)}: {roles.program_name(table.command(helper))}" for helper in helpers),
            *(f"the agent {table.agent(agent)} has no terminal" for agent in agents),
            *(["it is a bare `python3 -`"] if is_bare else []),
            *([f"its environment has {', '.join(markers)}"] if markers else []),
            *(claim.text for claim in claims),
        ]
        doubts = self._doubts(members, markers, {claim.key for claim in claims}, ports) if helpers else []
        # The helpers of an orphaned agent still have their agent, whatever older owner they inherited.
        is_proven = helpers and claims and not (agents or doubts or root.pid in self._suspected)
        return Stray(members, PROVEN if is_proven else LIKELY, list(dict.fromkeys(evidence + doubts)), ports, root.name)

    def _doubts(
        self, members: list[Process], markers: list[str], claimed: set[str], ports: list[int] | None
    ) -> list[str]:
        """Why a tree with a helper may be wanted although an owner is gone."""
        doubts = (
            [] if ports == [] else ["it listens on TCP, so others may use it" if ports else "its ports are unknown"]
        )
        # An owner can be inherited, through tmux for one, by the helpers of another host's live session.
        unaccounted = {HOST_OF[key].name for key in markers} - {HOST_OF[key].name for key in claimed} if claimed else ()
        doubts += [f"it also descends from a {host} session, which cannot be checked" for host in sorted(unaccounted)]
        in_helper: set[int] = set()
        for member in members:
            role = self._role(member)
            if role in roles.HELPERS or member.ppid in in_helper:
                in_helper.add(member.pid)
            elif role != roles.GO_BETWEEN and not self._table.agent(member):
                name = roles.program_name(self._table.command(member)) or member.name
                doubts.append(f"{name} is no helper, and may be wanted work that uses one")
        return doubts

    def _role(self, process: Process) -> str | None:
        command = self._table.command(process)
        if command.argv not in self._roles:
            self._roles[command.argv] = roles.role_of(command)
        return self._roles[command.argv]

    def _objection(self, members: list[Process]) -> str | None:
        table, root = self._table, members[0]
        if root.ppid not in self._shelters:
            self._shelters[root.ppid] = self._shelter(root.ppid)
        if shelter := self._shelters[root.ppid]:
            return shelter
        if table.command(root).runs in SUITE_COMMANDS | {SPAWNER} and self._role(root) != roles.MCP:
            return "it is one of Heimdall's own commands"
        for member in members:
            who = "it" if member is root else f"pid {member.pid} in its tree"
            if self._role(member) in (roles.SHARED, roles.DAEMON):
                return f"{who} is a {self._role(member)} ({member.name})"
            if member is root and self._role(member) == roles.LANGUAGE_SERVER:
                return f"it is an editor's server ({member.name})"
            if member.has_terminal:
                return f"{who} has a terminal"
        if (table.source.age_seconds(root) or 0) < self._least_age:
            return f"it is younger than {format_duration(self._least_age)}"
        for member in members:
            if objection := self._immunity.objection(member):
                return objection if member is root else f"pid {member.pid} in its tree is spared: {objection}"
            if not table.source.shares_pid_namespace(member.pid):
                return "its owner cannot be checked: it is in another pid namespace, or may not be inspected"
        return None

    def _shelter(self, parent: int) -> str | None:
        """Something above it that is still alive and may want it."""
        for ancestor in self._table.lineage(parent):
            if agent := self._table.agent(ancestor):
                return f"it runs under the live agent {agent} (pid {ancestor.pid})"
            if ancestor.pid != 1 and self._role(ancestor) in (roles.SHARED, roles.LANGUAGE_SERVER):
                return f"it runs under {ancestor.name} (pid {ancestor.pid})"
        return None

    def _listening_ports(self, members: list[Process]) -> list[int] | None:
        found = [self._ports_of(member.pid) for member in members]
        return None if None in found else sorted({port for ports in found for port in ports or ()})

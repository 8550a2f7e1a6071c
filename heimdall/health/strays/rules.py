"""Process trees that outlived their agent, their client or their folder."""

from __future__ import annotations

from heimdall.base.record import Record
from heimdall.base.secrets import mask_secrets
from heimdall.base.text import shell_quote
from heimdall.health.never_end import Immunity
from heimdall.health.own_orphans import Match, is_bare_python
from heimdall.health.protect import read_protect_list
from heimdall.health.strays.evidence import ALLOWED_KEYS, GONE, HOST_OF, PID_KEYS, Records, read_records
from heimdall.health.strays.probes import Probes
from heimdall.health.strays.sparing import Sparing
from heimdall.health.strays.tree import Scene, Tree
from heimdall.known import roles
from heimdall.logs.debug import debug, enabled
from heimdall.system.processes.parentage import find_adopted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from heimdall.system.processes.record import Process
    from heimdall.system.processes.table import ProcessTable

PROVEN, LIKELY = "proven", "likely"
# The first two count toward the grade by their RAM.
HELPER, AGENT, LISTENER, OTHER = "helper", "agent", "listener", "other"
_SERVING_ROLES = (roles.DAEMON, roles.LANGUAGE_SERVER, roles.CONTAINER)


class Stray(Record):
    members: list[Process]  # the root first
    confidence: str
    evidence: list[str]
    ports: list[int] | None
    name: str = ""  # what a person would call it
    host: str = ""  # the title of the host that it came from
    kind: str = OTHER
    is_spinning: bool = False
    aftermath: str = ""  # what ending it does not do

    @property
    def root(self) -> Process:
        return self.members[0]


class Findings(Record):
    strays: list[Stray]
    spared: list[Match]


def find_strays(table: ProcessTable, roots: Iterable[Process] | None = None) -> Findings:
    rules = StrayRules(table, Immunity(table, read_protect_list()), read_records(), Probes(table))
    if roots is None:
        adopted = find_adopted(table)
        roots = adopted + rules.find_suspected(adopted)
    return rules.judge_all(roots)


def _explain(pid: int, verdict: Stray | Match | None) -> None:
    if isinstance(verdict, Stray):
        debug("health.stray", pid=pid, decision=verdict.confidence, reason="; ".join(verdict.evidence))
    else:
        reason = verdict.reason if verdict else "its tree holds no helper or agent"
        debug("health.stray", pid=pid, decision="spared" if verdict else "no stray", reason=reason)


class StrayRules:
    def __init__(self, table: ProcessTable, immunity: Immunity, records: Records, probes: Probes) -> None:
        self._table, self._scene = table, Scene(table, records, probes)
        self._sparing = Sparing(self._scene, immunity)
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
            and self._scene.role(process) in roles.HELPERS
            and table.source.environment(process.pid, PID_KEYS)
            and table.source.environment(process.ppid, ALLOWED_KEYS) == {}
        ]
        self._suspected = {process.pid for process in suspected}
        return suspected

    def judge_all(self, roots: Iterable[Process]) -> Findings:
        judged = {root.pid: self._judge(Tree(self._scene, root)) for root in roots}
        for pid, verdict in judged.items() if enabled() else ():
            _explain(pid, verdict)
        verdicts = judged.values()
        strays = [verdict for verdict in verdicts if isinstance(verdict, Stray)]
        # An adopter can be an orphan itself. What it adopted then goes with it, and counts once.
        inner = {member.pid for stray in strays for member in stray.members[1:]}
        outermost = [stray for stray in strays if stray.root.pid not in inner]
        return Findings(outermost, [verdict for verdict in verdicts if isinstance(verdict, Match)])

    def _judge(self, tree: Tree) -> Stray | Match | None:
        """None for an orphan that has nothing to do with agents."""
        if not (tree.members and _is_suspect(tree)):
            return None
        if objection := self._sparing.objection(tree):
            return Match(tree.root, objection)
        is_sure = tree.root.pid not in self._suspected
        doubts = _doubts(tree) if tree.helpers else []
        is_ownerless = bool(tree.claims) and all(claim.state == GONE for claim in tree.claims)
        # The helpers of an orphaned agent still have their agent, whatever older owner they inherited.
        is_proven = (
            tree.helpers and (is_ownerless or tree.has_lost_its_client) and is_sure and not (tree.agents or doubts)
        )
        aftermath = mask_secrets(_aftermath(tree))
        evidence = [*_evidence(tree, is_sure), *doubts, *filter(None, [aftermath])]
        return Stray(
            tree.members,
            PROVEN if is_proven else LIKELY,
            [mask_secrets(fact) for fact in dict.fromkeys(evidence)],
            tree.ports,
            _name(tree, _chief_member(tree)),
            tree.host,
            AGENT if tree.agents else HELPER if tree.helpers else LISTENER if tree.ports else OTHER,
            bool(tree.spinners),
            aftermath,
        )


def _is_suspect(tree: Tree) -> bool:
    return bool(
        tree.helpers
        or tree.agents
        or is_bare_python(tree.command(tree.root))
        or tree.root_variables
        or tree.witness
        or _may_be_a_dropped_server(tree)
        or tree.lost_folder
        or tree.spinners
    )


def _may_be_a_dropped_server(tree: Tree) -> bool:
    """By its attachment alone. A daemon that meant to stay has left its session, or listens."""
    root = tree.root
    if tree.scene.role(root) in _SERVING_ROLES:
        return tree.is_cut_off(root)
    is_plain = tree.table.interpreter(root) and root.sid != root.pid and not roles.is_work(tree.command(root))
    return bool(is_plain and tree.is_cut_off(root) and tree.ports == [])


def _evidence(tree: Tree, is_sure: bool) -> list[str]:
    is_deaf = tree.has_lost_its_client or tree.is_cut_off(tree.root)
    return [
        f"it {'is' if is_sure else 'seems'} orphaned (its parent is now pid {tree.root.ppid})",
        *(f"{tree.scene.role(helper)}: {_name(tree, helper)}" for helper in tree.helpers),
        *(f"the agent {tree.table.agent(agent)} has no terminal that a person uses" for agent in tree.agents),
        *(["it is a bare `python3 -`"] if is_bare_python(tree.command(tree.root)) else []),
        *(["its stdin has no writer left, so its client is gone"] if is_deaf else []),
        *([f"its folder {tree.lost_folder} has been deleted"] if tree.lost_folder else []),
        *(f"{_name(tree, spinner)} keeps a core busy" for spinner in tree.spinners),
        *([f"its environment has {', '.join(tree.markers)}"] if tree.markers else []),
        *(claim.text for claim in tree.claims),
    ]


def _doubts(tree: Tree) -> list[str]:
    """Why a tree with a helper may be wanted although its owner or its client is gone."""
    doubts = []
    if tree.ports != []:
        doubts.append("it listens on TCP, so others may use it" if tree.ports else "its ports are unknown")
    if any(_serves_locally(tree, member) for member in tree.members):
        doubts.append("it may serve others on a Unix socket")
    if not tree.has_lost_its_client:
        doubts += _other_owners(tree)
        doubts += [f"{_name(tree, member)} still writes its output, and may be at work" for member in tree.reporters]
    strangers = (member for member in tree.members if member not in tree.agents and not _belongs(tree, member))
    return doubts + [f"{_name(tree, member)} is no helper, and may be wanted work" for member in strangers]


def _belongs(tree: Tree, member: Process) -> bool:
    """To a helper. A server may also have opened the user's browser, or started work that is to outlive it."""
    line, role = tree.line_of(member), tree.scene.role(member)
    if member in tree.helpers or any(roles.is_driven_browser(tree.command(above)) for above in line):
        return True
    helper = next((above for above in line if above in tree.helpers), None)
    if helper is None:
        return role == roles.GO_BETWEEN or (
            roles.runs_a_package(tree.command(member)) and member.pid in tree.table.children
        )
    if tree.scene.role(helper) not in roles.SERVERS:
        return True
    if role == roles.BROWSER or roles.is_work(tree.command(member)):
        return False
    return member.sid == helper.sid or roles.LANGUAGE_SERVER in map(tree.scene.role, line)


def _serves_locally(tree: Tree, member: Process) -> bool:
    """Every browser has such a socket, by which a second start finds the first."""
    roles_above = set(map(tree.scene.role, tree.line_of(member)))
    is_servers = not roles_above.isdisjoint(roles.SERVERS)
    is_browser = not roles_above.isdisjoint((roles.BROWSER, roles.HEADLESS_BROWSER))
    return is_servers and not is_browser and tree.scene.probes.serves_locally(member) is not False


def _other_owners(tree: Tree) -> list[str]:
    """An owner can be inherited, through tmux for one, by the helpers of another host's live session."""
    hosts = {HOST_OF[key].title for key in tree.markers} - {claim.host for claim in tree.claims} if tree.claims else ()
    doubts = [f"it also descends from a session of {host}, which cannot be checked" for host in sorted(hosts)]
    for server in filter(tree.is_input_open, tree.servers):
        source, outside = tree.table.source, (process for process in tree.table if process.pid not in tree.pids)
        heirs = (p for p in outside if tree.root_variables == source.environment(p.pid, ALLOWED_KEYS))
        if not tree.claims:
            doubts.append("something still holds its stdin open")
        elif pid := tree.scene.probes.client(server, heirs):
            doubts.append(f"pid {pid} still holds its stdin open, and may be its real owner")
    return doubts


def _chief_member(tree: Tree) -> Process:
    workers = (member for member in tree.members if tree.scene.role(member) != roles.GO_BETWEEN)
    return next(iter(tree.agents + tree.helpers + tree.spinners), None) or next(workers, tree.members[-1])


def _name(tree: Tree, process: Process) -> str:
    agent = tree.table.agent(process) if process in tree.agents else None
    return agent or mask_secrets(roles.everyday_name(tree.command(process))) or process.name


def _aftermath(tree: Tree) -> str:
    for member in tree.members:
        if found := roles.container_of(tree.command(member)):
            program, image = found
            listing = f"{program} ps --filter {shell_quote(f'ancestor={image}')}" if image else f"{program} ps"
            return f"the container is what must stop, and may outlive its client: `{listing}`, then `{program} stop`"
    return ""

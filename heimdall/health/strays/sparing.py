"""Why an orphaned tree is no stray: somebody may still want it."""

from heimdall import settings
from heimdall.base.units import format_duration
from heimdall.health.never_end import Immunity
from heimdall.health.own_orphans import SPAWNER, SUITE_COMMANDS
from heimdall.health.strays.evidence import GONE
from heimdall.health.strays.tree import Scene, Tree
from heimdall.known import roles


class Sparing:
    def __init__(self, scene: Scene, immunity: Immunity) -> None:
        self._scene, self._table, self._immunity = scene, scene.table, immunity
        self._least_age = settings.STRAY_AGE_MIN_SEC.get()
        self._shelters: dict[int, str | None] = {}

    def objection(self, tree: Tree) -> str | None:
        if tree.root.ppid not in self._shelters:
            self._shelters[tree.root.ppid] = self._shelter(tree.root.ppid)
        return (
            self._shelters[tree.root.ppid]
            or self._kind_of_program(tree)
            or self._immune_or_young(tree)
            or self._live_owner(tree)
            or self._live_client(tree)
        )

    def _shelter(self, parent: int) -> str | None:
        """Something above it that is still alive and may want it."""
        for ancestor in self._table.lineage(parent):
            if agent := self._table.agent(ancestor):
                return f"it runs under the live agent {agent} (pid {ancestor.pid})"
            if ancestor.pid != 1 and self._scene.role(ancestor) in (roles.SHARED, roles.LANGUAGE_SERVER):
                return f"it runs under {ancestor.name} (pid {ancestor.pid})"
        return None

    def _kind_of_program(self, tree: Tree) -> str | None:
        role_of, root = self._scene.role, tree.root
        if tree.command(root).runs in SUITE_COMMANDS | {SPAWNER} and role_of(root) != roles.MCP:
            return "it is one of Heimdall's own commands"
        if role_of(root) == roles.LANGUAGE_SERVER and not tree.is_cut_off(root):
            return f"it is an editor's server ({root.name})"
        for member in tree.members:
            who, role = "it" if member is root else f"pid {member.pid} in its tree", role_of(member)
            if role == roles.SHARED or (role == roles.DAEMON and not tree.is_cut_off(member)):
                return f"{who} is a {role} ({member.name})"
            if tree.has_terminal_in_use(member):
                return f"{who} has a terminal"
        return f"it is a desktop app ({root.name})" if _is_desktop_app(tree) else None

    def _immune_or_young(self, tree: Tree) -> str | None:
        if (self._table.source.age_seconds(tree.root) or 0) < self._least_age:
            return f"it is younger than {format_duration(self._least_age)}"
        for member in tree.members:
            if objection := self._immunity.objection(member):
                return objection if member is tree.root else f"pid {member.pid} in its tree is spared: {objection}"
            if not self._table.source.shares_pid_namespace(member.pid):
                return "its owner cannot be checked: it is in another pid namespace, or may not be inspected"
        return None

    @staticmethod
    def _live_owner(tree: Tree) -> str | None:
        """A live owner has no use for a server that it has hung up on, and may have forgotten a loop."""
        standing = next((claim for claim in tree.claims if claim.state != GONE), None)
        return standing.text if standing and not (tree.has_lost_its_client or tree.spinners) else None

    def _live_client(self, tree: Tree) -> str | None:
        """Its launcher may have exited while its host lives."""
        for server in filter(tree.is_input_open, tree.servers + tree.agents[:1]):
            outside = (agent for agent in self._scene.agents if agent.pid not in tree.pids)
            if pid := self._scene.probes.client(server, outside):
                return f"the live agent {self._table.agent(self._table.by_pid[pid])} (pid {pid}) holds its stdin"
        root = tree.root
        is_plain = root not in tree.helpers + tree.agents and self._scene.role(root) != roles.GO_BETWEEN
        if is_plain and not (tree.root_variables or tree.witness or tree.lost_folder):
            served = filter(tree.is_input_open, tree.servers + tree.agents)
            if any(self._scene.probes.client(member, tree.members) for member in served):
                return f"it is a live program ({root.name}) that still talks to the servers or agents which it started"
        return None


def _is_desktop_app(tree: Tree) -> bool:
    """A helper's browser has such processes too, and so has one that a dead session's script left behind."""
    above = (member for member in tree.members if member is tree.root or member.ppid == tree.root.pid)
    is_app = any(roles.is_part_of_an_app(tree.command(member)) for member in above)
    is_driven = any(roles.is_driven_browser(tree.command(member)) for member in tree.members) and tree.root_variables
    return is_app and tree.root not in tree.helpers and not (is_driven or tree.is_cut_off(tree.root))

"""Which processes have lost their parent, and which only look that way."""

from heimdall.known.commands import SHELLS, read_options
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable
from heimdall.system.wsl import relayed_pid

_CONTAINER_INITS = frozenset({"tini", "tini-static", "docker-init", "dumb-init", "catatonit", "podman-init"})


def find_orphans(table: ProcessTable) -> list[Process]:
    """The living children of pid 1 and of the known adopters, except the commands that those launched."""
    orphans: list[Process] = []
    for ppid, children in table.children.items():
        parent = table.by_pid.get(ppid)
        # With hidepid an ordinary user cannot see pid 1, but then it is not that user's agent either.
        if _adopts(table, parent) if parent else ppid == 1:
            launched = _launched_pid(table, parent, children) if parent else None
            orphans += [child for child in children if child.pid != launched and not child.is_zombie]
    return orphans


def find_adopted(table: ProcessTable, orphans: list[Process] | None = None) -> list[Process]:
    """The orphans, and also what a subreaper that we do not know has visibly adopted.

    A child is born into its parent's session, so one that is in another and does not lead it had another parent.
    The children of an agent that is pid 1 are included, so that a listing can say why they are spared.
    """
    adopted = {process.pid: process for process in (find_orphans(table) if orphans is None else orphans)}
    for ppid, children in table.children.items():
        if parent := table.by_pid.get(ppid):
            foreign = (child for child in children if child.sid != parent.sid and _was_adopted(table, child, parent))
            for child in children if ppid == 1 and table.agent(parent) else foreign:
                if not child.is_zombie:
                    adopted[child.pid] = child
    return list(adopted.values())


def _was_adopted(table: ProcessTable, child: Process, parent: Process) -> bool:
    # A parent that starts a session of its own leaves its earlier children in the grandparent's.
    grandparent = table.by_pid.get(parent.ppid)
    return child.sid not in (0, child.pid, grandparent.sid if grandparent else 0)


def _adopts(table: ProcessTable, parent: Process) -> bool:
    if parent.pid == 1:
        return table.agent(parent) is None
    if parent.name in SHELLS:
        return False  # The commonest parent, so its command line is worth not reading.
    if parent.name == "Relay" or relayed_pid(parent.name):
        return True
    command = table.command(parent)
    names = {parent.name, command.program}
    if "systemd" in names:
        return "--user" in command.argv
    if names.isdisjoint(_CONTAINER_INITS):
        return False
    has_flag = "-s" in read_options("tini", command.arguments).options
    return has_flag or bool(table.source.environment(parent.pid, ["TINI_SUBREAPER"]))


def _launched_pid(table: ProcessTable, parent: Process, children: list[Process]) -> int | None:
    command = table.command(parent)
    if _CONTAINER_INITS.isdisjoint((parent.name, command.program)):
        return relayed_pid(parent.name)
    # These inits end with their command, so it is their oldest child; they give it a process group of its own.
    oldest = min(children, key=lambda child: (child.start, child.pid))
    argv = table.command(oldest).argv
    leads_group = oldest.pgid == oldest.pid and (oldest.sid == parent.sid or parent.name == "dumb-init")
    return oldest.pid if leads_group or (argv and command.argv[-len(argv) :] == argv) else None

"""Planning the end of what the user pointed at: a session, a process with all that it started, or a job."""

from collections.abc import Callable, Container, Sequence
from functools import partial

from heimdall.health.never_end import Immunity
from heimdall.health.own_orphans import Match
from heimdall.health.protect import read_protect_list
from heimdall.known import roles
from heimdall.reclaim.plan import KEEP
from heimdall.reclaim.targets import Target, target_for
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable

KIND = "chosen"


def why_not_the_same(table: ProcessTable, shown: Process) -> str | None:
    """Why the process that has this pid now is not the one that the user saw."""
    if not table.is_visible:
        return table.why_unknown
    if (now := table.find(shown.pid, shown.start)) is None:
        return "it had already ended"
    if now.is_zombie:
        return "it has ended, and its parent has not waited for it"
    return None if now.name == shown.name else "it has become another program"


def objection_from_above(
    table: ProcessTable, process: Process, objection: Callable[[Process], str | None], wrappers: Container[int] = ()
) -> str | None:
    """What a spared process started is spared with it. That holds only inside a session or a gated job."""
    found = None
    for above in () if table.agent(process) else table.lineage(process.ppid):
        if table.agent(above) or above.pid in wrappers:
            return found
        if reason := objection(above):
            found = f"it is part of pid {above.pid}, and {reason}"
    return None


def plan_chosen(roots: Sequence[Process], table: ProcessTable) -> list[Target]:
    """`table` must be newer than the yes. What a spared process started is spared with it, and is not listed."""
    protect = read_protect_list()
    immunity, is_protected = Immunity(table, protect), partial(protect.objection_to_ending, table)
    targets: dict[int, Target] = {}
    for shown in (shown for shown in roots if shown.pid not in targets):
        if why := why_not_the_same(table, shown) or objection_from_above(table, table.by_pid[shown.pid], is_protected):
            targets[shown.pid] = Target(KIND, shown, shown.name, None, KEEP, why)
            continue
        root, taken = table.by_pid[shown.pid], set()
        for process in table.tree(root):
            if process.is_zombie or (process is not root and process.ppid not in taken):
                continue
            if objection := immunity.objection(process) or _why_it_serves_others(table, process, root):
                targets[process.pid] = target_for(table, KIND, Match(process, objection), KEEP)
            else:
                taken.add(process.pid)
                targets[process.pid] = target_for(table, KIND, Match(process, f"the user chose pid {root.pid}"))
    return list(targets.values())


def _why_it_serves_others(table: ProcessTable, process: Process, root: Process) -> str | None:
    if (role := roles.role_of(table.command(process))) in roles.SERVING_OTHERS:
        return f"it is known as: {role}"
    if process is not root and table.agent(process) and role != roles.MCP and not table.is_launched_agent(process):
        return "it is a session of its own"
    return None

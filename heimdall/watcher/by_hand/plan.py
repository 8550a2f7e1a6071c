"""Which processes a pause by hand stops: tool calls and gated jobs, less all that the brake spares."""

from collections.abc import Sequence

from heimdall.base.record import Record
from heimdall.gate.queue.tickets import Ticket
from heimdall.gate.queue.usage import job_roots
from heimdall.health.never_end import Immunity
from heimdall.health.own_orphans import Match
from heimdall.health.protect import ProtectList
from heimdall.known.commands import SHELLS
from heimdall.reclaim.chosen import objection_from_above, why_not_the_same
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable
from heimdall.watcher.brake.sparing import Sparing
from heimdall.watcher.matching import reads_a_pipe


class PausePlan(Record):
    jobs: list[list[Process]]  # each a tree, parents first
    spared: list[Match]


def plan_pause(roots: Sequence[Process], table: ProcessTable, tickets: Sequence[Ticket]) -> PausePlan:
    """`table` must be newer than the choice."""
    planner, plan = _Planner(table, tickets), PausePlan([], [])
    for shown in roots:
        if not any(shown.pid == process.pid for job in plan.jobs for process in job):
            if objection := why_not_the_same(table, shown) or planner.objection_from_above(table.by_pid[shown.pid]):
                plan.spared.append(Match(shown, objection))
            else:
                planner.add(table.by_pid[shown.pid], plan)
    return plan


class _Planner:
    def __init__(self, table: ProcessTable, tickets: Sequence[Ticket]) -> None:
        local = [ticket for ticket in tickets if ticket.is_local]
        self._table = table
        self._wrappers = {ticket.wrapper_pid for ticket in local if not ticket.session}
        self._jobs = {root.pid for ticket in local for root in job_roots(ticket, table)}
        self._sparing = Sparing(lambda pid: False)
        self._immunity = Immunity(table, ProtectList())  # Sparing has the protect list.

    def add(self, root: Process, plan: PausePlan) -> None:
        """The chosen agent and the gate's wrappers run on, and each tree below them is a job."""
        table = self._table
        passed: set[int] = set()
        job_of: dict[int, list[Process]] = {}
        for process in table.tree(root):
            if process.is_zombie or not (process is root or process.ppid in passed or process.ppid in job_of):
                continue
            is_host = table.agent(process) if process is root else table.is_launched_agent(process)
            if is_host or process.pid in self._wrappers:
                passed.add(process.pid)
            elif objection := self._objection(process):
                plan.spared.append(Match(process, objection))
            else:
                if process.ppid not in job_of:
                    plan.jobs.append([])
                job_of[process.pid] = job_of.get(process.ppid, plan.jobs[-1])
                job_of[process.pid].append(process)

    def objection_from_above(self, process: Process) -> str | None:
        return objection_from_above(self._table, process, self._objection, self._wrappers)

    def _objection(self, process: Process) -> str | None:
        if objection := self._sparing.objection(self._table, process) or self._immunity.objection(process):
            return objection
        if process.ppid in self._wrappers and process.pid not in self._jobs:
            return "it helps the gate to run a job"
        parent = self._table.by_pid.get(process.ppid)
        if parent and self._table.agent(parent) and not self._is_call(process):
            return "it may serve its agent, as an MCP server or a hook does"
        return None

    def _is_call(self, process: Process) -> bool:
        """A server or hook reads its agent's pipe. A call's shell may too, but does not pass that on."""
        if process.pid in self._jobs:
            return True
        readers = [process, *(self._table.children.get(process.pid, ()) if process.name in SHELLS else ())]
        return process.sid == process.pid and not all(map(reads_a_pipe, readers))

"""Stopping what the user chose, until they continue it or the live view ends. It is first written down."""

import signal
import time
from collections.abc import Sequence

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.base.secrets import mask_command
from heimdall.base.text import shorten
from heimdall.gate.queue.ledger import Ledger
from heimdall.gate.queue.paused import BY_HAND, OwnList, PausedJob
from heimdall.gate.queue.tickets import COMMAND_WIDTH
from heimdall.health.own_orphans import Match
from heimdall.logs.audit import AuditLog
from heimdall.system.mounts import answers
from heimdall.system.processes.pausing import stop_processes
from heimdall.system.processes.record import Process, SignalState
from heimdall.system.processes.source import is_running, platform_source
from heimdall.system.processes.space import pid_space
from heimdall.system.processes.table import ProcessTable, scan_processes
from heimdall.watcher.brake.guardian import Guardian
from heimdall.watcher.brake.pauser import ASKED_TO_END, ENDING_SIGNALS
from heimdall.watcher.by_hand.plan import plan_pause
from heimdall.watcher.resuming import ASKED, resume

_MOST_ROUNDS = 4
_STOP_BIT = 1 << signal.SIGSTOP - 1
# The gate starts nothing in the pool that a paused job names, and people pause one job so that others can run.
_NO_POOL = [-1]


class _Hold(Record):
    job: PausedJob
    agent: Process | None


class Paused(Record):
    jobs: list[PausedJob]
    spared: list[Match]
    audit_failure: str | None


class Pauses:
    """It makes no file and starts no process before the first pause. For one thread at a time."""

    def __init__(self, command: str) -> None:
        self._command = command
        self._holds: dict[str, _Hold] = {}
        self._guardian = Guardian()
        self._list: OwnList | None = None

    def pause(self, roots: Sequence[Process]) -> Paused:
        with Ledger() as ledger:
            tickets = ledger.tickets()
        audit, spared = AuditLog(self._command), list[Match]()
        stopped: dict[str, list[int]] = {}
        try:
            # A process can fork between the scan and its stop, so look again until nothing is new.
            for number in range(_MOST_ROUNDS):
                table = scan_processes()
                plan = plan_pause(roots, table, tickets)
                spared = spared if number else plan.spared
                if not sum(self._stop(table, tree, stopped) for tree in plan.jobs):
                    break
        finally:
            jobs = [self._holds[key].job for key in stopped]
            audit.record("paused", [job.audit_entry(ASKED, stopped[job.key]) for job in jobs])
        return Paused(jobs, spared, audit.failure)

    def tend(self) -> list[tuple[PausedJob, str]]:
        """Let go of what must not stay paused, or no longer is. Returns the jobs that were continued, and why."""
        continued = []
        for hold in list(self._holds.values()):
            if not _is_held(hold.job):
                del self._holds[hold.job.key]
                self._publish()
            elif reason := _why_it_must_go_on(hold):
                self._release(hold.job, reason)
                continued.append((hold.job, reason))
        return continued

    def close(self) -> list[PausedJob]:
        """Returns the jobs that were continued."""
        jobs = [hold.job for hold in self._holds.values() if _is_held(hold.job)]
        for job in jobs:
            self._release(job, "the live view ended")
        if self._list:
            self._guardian.entrust([])
            self._guardian.dismiss()
            self._list.close()
        return jobs

    def _stop(self, table: ProcessTable, tree: list[Process], stopped: dict[str, list[int]]) -> int:
        """A process that somebody else has stopped is theirs to continue."""
        top = tree[0]
        key = f"{BY_HAND}:{top.pid}:{top.start}"
        before = self._holds.get(key)
        held = before.job.pids if key in stopped and before else []
        running = [p for p in tree if (state := table.source.signal_state(p.pid)) and not state.is_stopped]
        if not (running := [process for process in running if process.pid not in held]):
            return 0
        hold = before or _new_hold(table, key, tree)
        self._keep(hold, running)
        is_safe = self._publish()
        done = stop_processes(running) if is_safe else []
        if len(done) < len(running):
            self._keep(hold, done)
            self._publish()
        if not is_safe:
            folder = settings.home_path(settings.WATCHER_FOLDER)
            raise HeimdallError(f"it is not safe to pause: {folder} or /bin/sh cannot be used")
        if done:
            stopped.setdefault(key, []).extend(process.pid for process in done)
        return len(done)

    def _keep(self, hold: _Hold, more: list[Process]) -> None:
        members = hold.job.members + [[p.pid, p.start] for p in more if [p.pid, p.start] not in hold.job.members]
        self._holds[hold.job.key] = hold._replace(job=hold.job._replace(members=members))
        if not members:
            del self._holds[hold.job.key]

    def _release(self, job: PausedJob, reason: str) -> None:
        resume(job, self._command, reason)
        del self._holds[job.key]
        self._publish()

    def _publish(self) -> bool:
        """Whether others can see these jobs, and something would continue them if this process died now."""
        if self._list is None:
            if not answers(folder := settings.home_path(settings.WATCHER_FOLDER)):
                return False
            try:
                settings.make_private_folder(folder)
            except OSError:
                return False
            self._list = OwnList()
        jobs = [hold.job for hold in self._holds.values()]
        is_entrusted = self._guardian.entrust([pid for job in jobs for pid in reversed(job.pids)])
        return self._list.write(jobs) and is_entrusted


def _new_hold(table: ProcessTable, key: str, tree: list[Process]) -> _Hold:
    top = tree[0]
    agent = table.nearest_agent(top.ppid)
    job = PausedJob(
        key=key,
        command=shorten(mask_command(table.command(top).argv) or top.name, COMMAND_WIDTH),
        folder=table.source.cwd(top.pid) or "",
        session=(agent and table.agent(agent)) or "",
        since=int(time.time()),
        size_bytes=sum(table.footprint_bytes(process) or 0 for process in tree),
        members=[],
        wrapper_pid=0,
        cgroups=_NO_POOL,
        is_stuck=False,
        pid_space=pid_space(),
    )
    return _Hold(job, agent)


def _states(job: PausedJob) -> list[SignalState]:
    return [state for process in job.processes() if (state := platform_source().signal_state(process.pid))]


def _is_held(job: PausedJob) -> bool:
    """STOP lands only when its target next runs, which on a machine that swaps can take long."""
    return any(state.is_stopped or state.pending & _STOP_BIT for state in _states(job))


def _why_it_must_go_on(hold: _Hold) -> str | None:
    if hold.agent and not is_running(hold.agent):
        return "its agent has exited"
    # A stopped process cannot act on TERM.
    return ASKED_TO_END if any(state.pending & ENDING_SIGNALS for state in _states(hold.job)) else None

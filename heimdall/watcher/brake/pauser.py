"""Stopping and continuing jobs. Whatever is to be stopped is first written down, where others can find it."""

import os
import signal
import time
from collections.abc import Callable

from heimdall.gate.queue.paused import OwnList, PausedJob
from heimdall.system.processes.pausing import continue_processes, stop_processes
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import platform_source
from heimdall.system.processes.space import pid_space
from heimdall.system.processes.table import ProcessTable
from heimdall.system.processes.terminate import end_processes
from heimdall.watcher.brake.guardian import Guardian
from heimdall.watcher.brake.jobs import Job
from heimdall.watcher.gauges import Gauge

ASKED_TO_END, CONTINUED = "it was asked to end", "somebody continued it"
NOTHING_LEFT = "nothing of it is left to pause"
ENDING_SIGNALS = sum(1 << number - 1 for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM))


class Hold:
    def __init__(self) -> None:
        self.since = time.time()
        self.is_stuck = False
        self.processes: dict[int, Process] = {}  # parents first
        self.pending: dict[int, int] = {}  # by pid, the signals that waited for it already
        self.seen_stopped: set[int] = set()


class Pauser:
    def __init__(self) -> None:
        self.holds: dict[Job, Hold] = {}
        self.guardian = Guardian()
        self._list = OwnList()

    def hold(self, wanted: dict[Job, Gauge]) -> list[Job]:
        """Stop these jobs, and what those already paused have started meanwhile. Returns the newly paused."""
        targets = {job: self._enlist(job, gauge) for job, gauge in wanted.items()}
        if not any(targets.values()):
            return self._drop_the_empty([])
        is_written = self.publish()
        fresh = []
        for job, processes in sorted(targets.items(), key=lambda pair: -pair[0].growth.bytes_per_second):
            hold = self.holds[job]
            stopped = stop_processes(processes) if is_written else []
            fresh += [job] if stopped and len(processes) == len(hold.processes) and not hold.seen_stopped else []
            for process in set(processes).difference(stopped):
                del hold.processes[process.pid]
        return self._drop_the_empty(fresh)

    def disturbance(self, job: Job) -> str | None:
        """Why a paused job must go on after all. A stopped process cannot act on TERM."""
        hold, source = self.holds[job], platform_source()
        if leaving := [process for pid, process in hold.processes.items() if not job.may_stay_stopped(pid)]:
            continue_processes(leaving)
            hold.processes = {pid: process for pid, process in hold.processes.items() if process not in leaving}
        states = {pid: state for pid in hold.processes if (state := source.signal_state(pid))}
        if any(state.pending & ~hold.pending[pid] & ENDING_SIGNALS for pid, state in states.items()):
            return ASKED_TO_END
        running = [pid for pid, state in states.items() if not state.is_stopped]
        if hold.seen_stopped.intersection(running):
            return CONTINUED
        hold.seen_stopped.update(states.keys() - running)
        return None if hold.processes else NOTHING_LEFT

    def release(self, job: Job) -> Hold:
        hold = self.holds[job]
        continue_processes(list(hold.processes.values()))
        self._forget(job)
        self.publish()
        job.growth.start_afresh()
        job.set_off_at = time.monotonic()
        return hold

    def end(self, job: Job, is_urgent: Callable[[], bool]) -> dict[int, str]:
        """Only what is paused, and may still be. Returns the signal that ended each; the caller releases the rest."""
        targets = [process for process in job.pausable(afresh=True) if process.pid in self.holds[job].processes]
        table = ProcessTable(targets, platform_source(), os.getpid())
        endings = end_processes(table, targets[::-1], is_urgent=is_urgent)
        return {ending.process.pid: ending.detail for ending in endings if ending.ended}

    def publish(self) -> bool:
        """Whether anything would continue these jobs if the watcher died now."""
        pids = [pid for hold in self.holds.values() for pid in reversed(hold.processes)]
        is_entrusted = self.guardian.entrust(pids)
        return self._list.write([_listed(job, hold) for job, hold in self.holds.items()]) or is_entrusted

    def close(self) -> None:
        self._list.close()
        self.guardian.dismiss()

    def _enlist(self, job: Job, gauge: Gauge) -> list[Process]:
        """A process that somebody else has stopped is theirs to continue."""
        source, is_new = platform_source(), job not in self.holds
        hold, job.paused_in = self.holds.setdefault(job, Hold()), gauge
        candidates = (process for process in job.pausable(afresh=is_new) if process.pid not in hold.processes)
        found = [(p, state) for p in candidates if (state := source.signal_state(p.pid)) and not state.is_stopped]
        hold.processes |= {process.pid: process for process, _ in found}
        hold.pending |= {process.pid: state.pending for process, state in found}
        return [process for process, _ in found]

    def _drop_the_empty(self, fresh: list[Job]) -> list[Job]:
        if empty := [job for job, hold in self.holds.items() if not hold.processes]:
            for job in empty:
                self._forget(job)
            self.publish()
        return fresh

    def _forget(self, job: Job) -> None:
        del self.holds[job]
        job.paused_in = None


def _listed(job: Job, hold: Hold) -> PausedJob:
    call = job.call
    return PausedJob(
        call.key,
        call.command,
        call.told.folder,
        call.told.session_name,
        int(hold.since),
        job.growth.size_bytes,
        [[process.pid, process.start] for process in hold.processes.values()],
        call.told.wrapper_pid,
        job.paused_in.cgroups if job.paused_in else [],
        hold.is_stuck,
        pid_space(),
    )

"""The brake at work: after each look at the calls, it asks the policy and does as that says."""

import time

from heimdall import settings
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import is_running
from heimdall.watcher.alerts.herald import Herald
from heimdall.watcher.brake import policy
from heimdall.watcher.brake.jobs import Job
from heimdall.watcher.brake.pauser import CONTINUED, Pauser
from heimdall.watcher.brake.sparing import Sparing
from heimdall.watcher.calls import Call
from heimdall.watcher.gauges import FILL_RATE, Gauge, Gauges
from heimdall.watcher.sessions import Sessions

_GRACE_SECONDS = 5.0
# How long all may stand still before that counts as final: alone, and while another job may yet end and make room.
_PATIENCE_SECONDS, _LONG_PATIENCE_SECONDS = 2.0, 30.0
# A job that has ended may have taught the peak of those that wait. It is stored a moment later.
_LOOK_UP_DELAYS = (0.02, 0.15, 0.5)


class Brake:
    def __init__(self, gauges: Gauges, sessions: Sessions, herald: Herald) -> None:
        self._gauges, self._sessions, self._herald = gauges, sessions, herald
        self.jobs: dict[Call, Job] = {}
        self.growing: list[Job] = []
        self.changed_at = 0.0
        self._pauser = Pauser()
        self._sparing = Sparing(self._is_host_or_wrapper)
        self._stuck_since: dict[Gauge, float] = {}
        self._leeways: dict[Gauge, int] = {}
        self._look_ups: list[float] = []
        # Only the marker stops it for all. Each call brings its own mode, in which a variable has won over the file.
        self.is_off = settings.has_marker(settings.NO_BRAKE)

    @property
    def paused(self) -> list[Job]:
        return list(self._pauser.holds)

    def leeway_bytes(self, gauge: Gauge) -> int:
        """How much the pool could lose, from the last review on, before another is due."""
        return self._leeways.get(gauge, gauge.looked_at.total_bytes)

    def review(self, calls: list[Call], strangers: list[Process]) -> None:
        before = list(self.jobs.values())
        self._follow(calls)
        for job in self.paused:
            if why := self._pauser.disturbance(job):
                self._let_go(job, why, for_good=why == CONTINUED)
                job.grace_until = time.monotonic() + _GRACE_SECONDS
        wanted = self._verdicts()
        for job, gauge in wanted.items():
            if job.mode == settings.WARN and gauge.room.is_short:
                self._herald.warn(job.subject(), gauge)
        wanted = {job: gauge for job, gauge in wanted.items() if job.can_pause and not _is_in_grace(job, gauge)}
        if wanted.keys() - self._pauser.holds.keys():
            self._read_protect_list()
        for job in self._pauser.hold(wanted):
            self.changed_at = time.monotonic()
            running = [other for other in self._inside(wanted[job]) if not other.paused_in]
            leader = max(running, key=lambda other: other.growth.size_bytes, default=None)
            self._herald.paused(job.subject(), wanted[job], leader.call.command if leader in self.growing else "")
        for job in set(self.paused) - wanted.keys():
            job.call.is_cut_short = False
            self._let_go(job, "there is room again")
        self._mind_the_stuck()
        self._mind_the_spared()
        for job in {job.call.told.session_name: job for job in [*before, *self.jobs.values()] if job.mode}.values():
            job.take_back_score(strangers)

    def beat(self) -> None:
        """Nothing stays paused that nobody waits for."""
        self.is_off = settings.has_marker(settings.NO_BRAKE)
        for job in self.jobs.values() if self.paused or self.growing else ():
            if why := job.mode and self._why_abandoned(job):
                self._let_go(job, why, for_good=True)
        if self.paused:
            self._read_protect_list()
            self._pauser.publish()
        elif not self.jobs:
            self._pauser.guardian.dismiss()

    def close(self) -> None:
        for job in self.paused:
            self._let_go(job, "the watcher ended")
        self._pauser.close()

    def _follow(self, calls: list[Call]) -> None:
        now = time.monotonic()
        for call in self.jobs.keys() - set(calls):
            if (job := self.jobs.pop(call)).paused_in:
                self._let_go(job, "it has ended")
            self._herald.forget(call.key)
            self._look_ups = [now + delay for delay in _LOOK_UP_DELAYS] if job.growth.high_bytes else self._look_ups
        for call in calls:
            job = self.jobs[call] = self.jobs.get(call) or Job(call, self._sparing, self._gauges)
            job.observe(others_wait=bool(self._pauser.holds))
        if any(job.can_pause and job.place.fullest.room.slack_bytes < FILL_RATE for job in self.jobs.values()):
            self._pauser.guardian.arm()
        if self._look_ups and now >= self._look_ups[0]:
            del self._look_ups[0]
            for job in self.growing:
                if not job.call.earlier_peak_bytes:
                    job.call.look_up_peak()

    def _verdicts(self) -> dict[Job, Gauge]:
        """The innermost pool has the first word, so that two pools cannot each pause the other's leader."""
        wanted: dict[Job, Gauge] = {}
        growing: set[str] = set()
        self._leeways = {}
        standings = {job: job.standing() for job in self.jobs.values() if job.call.told.brake and not self.is_off}
        for gauge in sorted(self._gauges.in_use, key=lambda gauge: gauge.room.total_bytes):
            inside = {job: standings[job] for job in self._inside(gauge) if job in standings and job not in wanted}
            keys = policy.to_pause(list(inside.values()), gauge.room, gauge.slip_bytes)
            wanted |= {job: gauge for job in inside if job.call.key in keys}
            if inside:
                moving = [
                    standing._replace(is_paused=job in wanted and job.can_pause)
                    for job, standing in inside.items()
                    if standing.guess_bytes or job.is_stirring
                ]
                self._leeways[gauge] = policy.leeway_bytes(moving, gauge.room)
            growing.update(standing.key for standing in policy.growing(list(inside.values()), gauge.room))
        before, self.growing = set(self.growing), [job for job in standings if job.call.key in growing]
        for job in (job for job in self.growing if job not in before and job.can_pause):
            if not job.paused_in and (why := self._why_abandoned(job)):
                self._let_go(job, why, for_good=True)
        return wanted

    def _mind_the_stuck(self) -> None:
        """A pool is stuck when every job that grows in it is paused. A small one is about to go on."""
        now = time.monotonic()
        pools = {job.paused_in for job in self.paused if job.paused_in}
        pools -= {g for job in self.paused if (g := job.paused_in) and job.growth.size_bytes < g.room.least_job_bytes}
        stuck = [g for g in pools if all(job.paused_in for job in self._inside(g) if job in self.growing)]
        self._stuck_since = {gauge: self._stuck_since.get(gauge, now) for gauge in stuck}
        final = {gauge for gauge, since in self._stuck_since.items() if now - since >= self._patience_seconds(gauge)}
        for job, hold in self._pauser.holds.items():
            hold.is_stuck = job.paused_in in final
        for gauge in stuck:
            held = [job for job in self.paused if job.paused_in is gauge]
            largest = max(held, key=lambda job: job.growth.size_bytes)
            largest.call.is_cut_short = True
            will_end = largest.mode == settings.END and largest.growth.size_bytes >= gauge.room.floor_bytes
            if not will_end:
                best = max((job for job in self._inside(gauge) if job.can_pause), key=lambda job: job.growth.size_bytes)
                self._herald.stuck([job.subject() for job in held], best.subject(), gauge)
            elif gauge in final:
                self._end(largest, gauge)

    def _mind_the_spared(self) -> None:
        for job in self.jobs.values():
            growth, gauge = job.spared_growth, job.place.fullest
            is_large = growth.size_bytes >= max(gauge.room.floor_bytes, job.growth.size_bytes)
            if is_large and growth.is_rising and gauge.room.is_short and job.mode and not self.is_off:
                self._herald.warn(job.subject(whole=True)._replace(pids=()), gauge)

    def _patience_seconds(self, gauge: Gauge) -> float:
        running = (job for job in self._inside(gauge) if not job.paused_in and not job.call.is_idle)
        may_ease = gauge.room.is_pressed or any(job.growth.size_bytes >= gauge.room.least_job_bytes for job in running)
        return _LONG_PATIENCE_SECONDS if may_ease else _PATIENCE_SECONDS

    def _end(self, job: Job, gauge: Gauge) -> None:
        least_bytes = gauge.room.available_bytes // 2

        def is_urgent() -> bool:
            self._gauges.read()
            return gauge.room.available_bytes < least_bytes

        self._read_protect_list()
        subject = job.subject()
        signals = self._pauser.end(job, is_urgent)
        self._pauser.release(job)
        self._herald.ended(subject, gauge, signals, job.call.sizes)
        del self._stuck_since[gauge]

    def _let_go(self, job: Job, why: str, for_good: bool = False) -> None:
        if for_good:
            job.mode = settings.WARN
        if job.paused_in:
            gauge, hold = job.paused_in, self._pauser.release(job)
            subject = job.subject()._replace(pids=list(hold.pending))
            self.changed_at = time.monotonic()
            self._herald.resumed(subject, gauge, time.time() - hold.since, why)

    def _why_abandoned(self, job: Job) -> str | None:
        call = job.call
        if call.hosts and not (any(map(is_running, call.hosts)) and call.told.session_name in self._sessions.by_name):
            return "its agent has gone"
        if call.told.wrapper_pid and not (job.wrapper and is_running(job.wrapper)):
            return "its `heimdall-gate run` has gone"
        return None

    def _read_protect_list(self) -> None:
        for job in self.paused if self._sparing.read_protect_list() else ():
            job.pausable(afresh=True)

    def _inside(self, gauge: Gauge) -> list[Job]:
        return [job for job in self.jobs.values() if gauge in job.place.gauges]

    def _is_host_or_wrapper(self, pid: int) -> bool:
        return pid in self._sessions.host_pids() or any(call.told.wrapper_pid == pid for call in self.jobs)


def _is_in_grace(job: Job, gauge: Gauge) -> bool:
    """A job that was asked to end gets time for that, unless it is about to take the last memory."""
    return time.monotonic() < job.grace_until and gauge.room.free_bytes >= gauge.room.floor_bytes // 2

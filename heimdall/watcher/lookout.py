"""Everything that the watcher keeps an eye on, and what it does at each announcement, look and beat."""

import time

from heimdall.base.units import MIB
from heimdall.health.flight.samples import Holder, Sample
from heimdall.known.smaller import how_to_run_smaller
from heimdall.system.processes.source import platform_source
from heimdall.watcher import leftovers, pace
from heimdall.watcher.alerts.herald import Herald
from heimdall.watcher.alerts.oom import KillCounts
from heimdall.watcher.alerts.subject import Subject
from heimdall.watcher.alerts.swelling import swelling
from heimdall.watcher.background import Worker
from heimdall.watcher.brake.control import Brake
from heimdall.watcher.calls import Call
from heimdall.watcher.channel import Announcement
from heimdall.watcher.gauges import Gauge, Gauges, Place
from heimdall.watcher.recorder import Recorder
from heimdall.watcher.sessions import Session, Sessions
from heimdall.watcher.tracker import Tracker
from heimdall.watcher.witness import Witness

# While memory stands still, no agent grows or is killed, and they are looked at only this often.
_SESSIONS_SECONDS, _STILL_BYTES = 5.0, 8 * MIB
_WARN_AGAIN_SECONDS = 900
_LEAST_BYTES = 4 * MIB
_CLOSING_SECONDS = 2.0
_AGENT_ADVICE = "the agent's own process grew: restart long sessions, and run fewer sub-agents at once"


class Lookout:
    def __init__(self) -> None:
        leftovers.resume_the_forsaken()
        self._books, self._mail, self._log = Worker(), Worker(), Worker()
        self._gauges, self._kills, self._recorder = Gauges(), KillCounts(), Recorder()
        self.sessions, self.tracker = Sessions(self._gauges), Tracker()
        self._herald, self._witness = Herald(self._mail), Witness(self._log)
        self.brake = Brake(self._gauges, self.sessions, self._herald)
        self.records = True
        self._look_due = self._sessions_due = self._look_cost = self._read_cost = 0.0
        self._available_bytes = 0
        self._was_short = False
        self._log.do(leftovers.tidy)

    def hear(self, told: Announcement) -> None:
        if told.token and not told.host and (session := self.sessions.above(told.wrapper_pid)):
            holder = next((call for call in self.tracker.running if told.wrapper_pid in call.members), None)
            owner = holder.told if holder and holder.told.host else session.told
            told = told._replace(host=owner.host, session=owner.session, subagent=owner.subagent)
        hosts = self.sessions.hear(told)
        if told.time:
            self.tracker.expect(Call(told, hosts, self._books))
            self._look_due = 0

    def tick(self) -> float:
        """Returns the seconds until the next."""
        began = time.thread_time()
        self._gauges.read()
        read = time.thread_time()
        self._read_cost += (read - began - self._read_cost) / 4
        if time.monotonic() >= self._look_due or any(pace.has_moved(g, self.brake) for g in self._gauges.in_use):
            self._look()
            self._look_cost += (time.thread_time() - read - self._look_cost) / 2
            self._look_due = time.monotonic() + pace.seconds_to_next_look(self.tracker, self.brake, self._look_cost)
            if self._is_short() and not self._was_short:
                self._record()
        to_reading = pace.seconds_to_next_reading(self.brake, self._gauges.in_use, self._read_cost)
        return min(self._look_due - time.monotonic(), to_reading)

    def beat(self) -> None:
        """About once a second."""
        if fault := self._books.fault or self._mail.fault or self._log.fault:
            raise fault
        available_bytes = sum(gauge.room.available_bytes for gauge in self._gauges.in_use)
        is_due = time.monotonic() >= self._sessions_due or bool(self.brake.paused)
        if is_due or abs(available_bytes - self._available_bytes) >= _STILL_BYTES:
            self._available_bytes, self._sessions_due = available_bytes, time.monotonic() + _SESSIONS_SECONDS
            self._look_at_sessions()
        self.brake.beat()
        if self.records:
            self._witness.beat(list(self.sessions.by_name.values()), self.tracker.running)
        self._herald.beat({job.paused_in for job in self.brake.paused})
        self._gauges.keep_only(self._places())
        self._record()

    def end_record(self) -> None:
        self.records = False
        self._log.do(self._recorder.close)

    def close(self, hands_over: bool = False) -> list[Announcement]:
        """Returns what the next watcher should be told."""
        self.brake.close()
        self._herald.beat(set(), is_last=True)
        told = [session.told for session in self.sessions.by_name.values()]
        if hands_over:
            jobs, calls = self.brake.jobs, self.tracker.running + self.tracker.pending
            told += [jobs[call].hand_over() if call in jobs else call.hand_over() for call in calls]
        for worker in (self._log, self._mail, self._books):
            worker.finish(_CLOSING_SECONDS)
        return told

    def _look(self) -> None:
        before = {gauge: gauge.room.available_bytes for gauge in self._gauges.in_use}
        ended = self.tracker.look()
        self._gauges.read()  # The room must be no older than the sizes.
        for gauge, available_bytes in before.items():
            gauge.slip_bytes = available_bytes - gauge.room.available_bytes
        self._name_victims()
        for call in ended:
            call.end()
        self.brake.review(self.tracker.running, self.tracker.strangers)
        for gauge in self._gauges.in_use:
            gauge.looked_at = gauge.room
        for call, job in self.brake.jobs.items():
            call.vanished_bytes = []
            self._kills.watch(job.place.oom_counter)

    def _name_victims(self) -> None:
        for counter, kills in self._kills.rises(place.oom_counter for place in self._places()).items():
            suspects: list[tuple[int, Subject, Place, str]] = []
            for call, job in self.brake.jobs.items():
                sizes = call.vanished_bytes + [size for pid, size in call.sizes.items() if _is_dying(pid)]
                suspects += [(size, job.subject(whole=True), job.place, "") for size in sizes]
            for session in self.sessions.by_name.values():
                if any(_is_dying(host.pid) for host in session.hosts):
                    suspects.append((session.size_bytes, _subject(session), session.place, _AGENT_ADVICE))
            suspects = [found for found in suspects if found[2].oom_counter == counter and found[0] >= _LEAST_BYTES]
            for _, subject, place, advice in sorted(suspects, key=lambda found: -found[0])[:kills]:
                self._herald.oom_killed(subject, _nearest_to_full(place), advice)
                for call in self.brake.jobs:
                    call.is_cut_short |= call.key == subject.key

    def _look_at_sessions(self) -> None:
        self._name_victims()
        self.sessions.drop_the_ended()
        now = time.monotonic()
        for session in self.sessions.by_name.values():
            session.measure()
            is_due = session.told.brake and (session.warned_at is None or now - session.warned_at > _WARN_AGAIN_SECONDS)
            if is_due and not self.brake.is_off and (found := swelling(session.sizes, session.place.fullest.room)):
                session.warned_at = now
                self._herald.swelling(_subject(session, found.bytes_per_second), found.seconds_left)

    def _places(self) -> list[Place]:
        return [job.place for job in self.brake.jobs.values()] + [s.place for s in self.sessions.by_name.values()]

    def _is_short(self) -> bool:
        return any(gauge.room.is_short for gauge in self._gauges.in_use)

    def _record(self) -> None:
        self._was_short = self._is_short()
        gauge = Place(self._gauges.in_use, "").fullest
        if not (self.records and gauge.is_known):
            return
        sessions = self.sessions.by_name
        holders = [
            Holder(session.command, session.hosts[0].pid, session.size_bytes, name, session.folder, _AGENT_ADVICE)
            for name, session in sessions.items()
        ]
        pids = self.sessions.host_pids()
        for call, job in self.brake.jobs.items():
            pids.update(call.members)
            if (size_bytes := sum(call.sizes.values())) >= _LEAST_BYTES:
                whose = call.told.session_name, call.told.folder, how_to_run_smaller(job.programs)
                holders.append(Holder(call.command, next(iter(call.members)), size_bytes, *whose))
        total_bytes, available_bytes = gauge.room.total_bytes, gauge.room.available_bytes
        sample = Sample(time.time(), total_bytes, available_bytes, self._was_short, sorted(sessions), holders, {})
        self._log.do(self._recorder.note, sample, pids)


def _is_dying(pid: int) -> bool:
    return platform_source().signal_state(pid) is None


def _subject(session: Session, bytes_per_second: int = 0) -> Subject:
    told, pids = session.told._replace(folder=session.folder), [host.pid for host in session.hosts]
    return Subject(
        f"{told.session_name} {time.time():.0f}", told, session.command, session.size_bytes, bytes_per_second, pids
    )


def _nearest_to_full(place: Place) -> Gauge:
    """After a kill there is room again, so the pool that ran out is the one that came nearest to it lately."""
    return max(place.gauges, key=lambda gauge: max(pct for _, pct in gauge.used_pct_over_time()[-10:]))

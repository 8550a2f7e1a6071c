"""A call as the brake sees it: the part of its tree that may be paused, and how that grows."""

import os
import time

from heimdall import settings
from heimdall.base.units import MIB
from heimdall.known.roles import program_name
from heimdall.system.processes import oom_score
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import platform_source
from heimdall.system.processes.table import ProcessTable
from heimdall.watcher.alerts.subject import Subject
from heimdall.watcher.brake.growth import Growth
from heimdall.watcher.brake.policy import Standing
from heimdall.watcher.brake.sparing import Sparing
from heimdall.watcher.calls import Call
from heimdall.watcher.channel import Announcement
from heimdall.watcher.gauges import Gauge, Gauges, Place

_OOM_SCORE_RISE = 500
# A build computes for long between its spurts. While others wait for it, its rest counts this much slower.
_BUSY_CLOCK = 1 / 3
_NEW_SECONDS, _DAEMON_REST_SECONDS = 1, 6
_WORTH_A_LOOK_BYTES = 8 * MIB
_MOST_NAMED = 16


class Job:
    def __init__(self, call: Call, sparing: Sparing, gauges: Gauges) -> None:
        self.call, self._sparing, self._gauges = call, sparing, gauges
        self.mode = call.mode
        self.growth, self.spared_growth = Growth(), Growth()
        root = next(iter(call.members.values()))
        self.place = gauges.place_of(root.pid) or Place([gauges.machine], "")
        self.paused_in: Gauge | None = None
        self.set_off_at, self.grace_until = call.began, 0.0
        self.programs: dict[str, None] = dict.fromkeys(part.program for part in call.told.parts)
        wrapper = platform_source().read(call.told.wrapper_pid) if call.told.wrapper_pid else None
        self.wrapper = wrapper
        above = call.hosts[0] if call.hosts else wrapper
        self._usual_score = oom_score.read(above.pid) if above and self.mode and call.is_sure else None
        self._own_sessions = root.sid, root.pid
        self._judged: dict[int, tuple[str, int | None]] = {}
        self._spared = set(call.told.spared)
        self._highs: dict[int, tuple[int, float]] = {}  # by pid, with when it was reached
        self._seen_at, self._cpu_seconds = call.began, 0.0
        self._placed_bytes = 0

    @property
    def can_pause(self) -> bool:
        return self.mode in (settings.PAUSE, settings.END)

    @property
    def is_stirring(self) -> bool:
        """It grows, or has only just started or been continued."""
        return self.growth.is_rising or time.monotonic() - self.set_off_at < _NEW_SECONDS

    def observe(self, others_wait: bool) -> None:
        now, members = time.monotonic(), self.call.members
        self._judge([p for p in members.values() if self._judged.get(p.pid) != (p.name, p.code_bytes)])
        sizes = {pid: size for pid, size in self.call.sizes.items() if pid not in self._spared}
        highs = ((pid, size, self._highs.get(pid, (0, 0.0))) for pid, size in sizes.items())
        self._highs = {pid: (size, now) if size >= high[0] + MIB else high for pid, size, high in highs}
        seconds, cpu_seconds = now - self._seen_at, sum(process.cpu_seconds or 0 for process in members.values())
        is_busy = others_wait and abs(cpu_seconds - self._cpu_seconds) >= seconds / 10
        self._seen_at, self._cpu_seconds = now, cpu_seconds
        self.growth.note(sum(sizes.values()), 0 if self.paused_in else seconds * (_BUSY_CLOCK if is_busy else 1))
        self.spared_growth.note(sum(self.call.sizes.values()) - self.growth.size_bytes, seconds)
        if (
            abs(self.growth.size_bytes - self._placed_bytes) >= max(_WORTH_A_LOOK_BYTES, self._placed_bytes // 8)
            and sizes
        ):
            if not self._placed_bytes:
                self.call.look_up_peak()
            # A job may have moved to a group of its own.
            self.place = self._gauges.place_of(max(sizes, key=sizes.__getitem__)) or self.place
            self._placed_bytes = max(self.growth.size_bytes, 1)

    def standing(self) -> Standing:
        growth = self.growth
        left_bytes = growth.left_bytes(self.call.earlier_peak_bytes)
        is_paused = self.paused_in is not None
        return Standing(self.call.key, growth.size_bytes, growth.guess_bytes, left_bytes, growth.is_rising, is_paused)

    def pausable(self, afresh: bool = False) -> list[Process]:
        """Parents first. A daemon that it left behind may serve others, so that goes on unless it is what grows."""
        members = self.call.members
        if afresh:
            self._judge(list(members.values()))
        tops: dict[int, Process] = {}
        for process in members.values():
            tops[process.pid] = tops.get(process.ppid, process)
        since = self._seen_at - _DAEMON_REST_SECONDS
        stirring = {tops[pid].pid for pid, (_, at) in self._highs.items() if at >= since and pid in tops}
        resting = {top.pid for top in tops.values() if top.sid not in self._own_sessions} - stirring
        return [p for pid, p in members.items() if pid not in self._spared and tops[pid].pid not in resting]

    def may_stay_stopped(self, pid: int) -> bool:
        return pid in self.call.members and pid not in self._spared

    def subject(self, whole: bool = False) -> Subject:
        """It names only processes that may be ended. `whole` counts the size of the others too."""
        call, sizes = self.call, self.call.sizes
        pids = [pid for pid in call.members if pid not in self._spared and call.is_sure]
        largest = sorted(pids[1:], key=lambda pid: -sizes.get(pid, 0))[:_MOST_NAMED]
        counted = (self.growth, self.spared_growth) if whole else (self.growth,)
        size_bytes, rate = sum(g.size_bytes for g in counted), sum(g.bytes_per_second for g in counted)
        return Subject(
            call.key, call.told, call.command, size_bytes, rate, pids[:1] + sorted(largest), [*self.programs]
        )

    def hand_over(self) -> Announcement:
        """What was let go for good, or spared, stays so under the next watcher."""
        return self.call.hand_over()._replace(brake=self.mode, spared=sorted(self._spared))

    def take_back_score(self, strangers: list[Process]) -> None:
        """From a shared program that left the job between two looks, as a tmux server does."""
        if self._usual_score is None:
            return
        raised = [p for p in strangers if oom_score.read(p.pid) == self._usual_score + _OOM_SCORE_RISE]
        table = ProcessTable(raised, platform_source(), os.getpid())
        for top in (process for process in raised if self._sparing.objection(table, process)):
            for process in table.tree(top):
                oom_score.lower(process.pid, self._usual_score + _OOM_SCORE_RISE, self._usual_score)

    def _judge(self, processes: list[Process]) -> None:
        """Spared once, a process stays so. The kernel should take the others before it takes an agent or an editor."""
        if not processes or not self.mode:
            return
        members = self.call.members
        table = ProcessTable(processes, platform_source(), os.getpid())
        for process in (process for process in processes if process.pid not in self._spared):
            is_new = process.pid not in self._judged
            if (is_new and self._may_be_of_the_spared(process)) or self._is_spared(table, process):
                self._spared.add(process.pid)
                if self._usual_score is not None:
                    oom_score.lower(process.pid, self._usual_score + _OOM_SCORE_RISE, self._usual_score)
            elif is_new and self._usual_score is not None:
                oom_score.raise_to(process.pid, self._usual_score + _OOM_SCORE_RISE)
            if len(self.programs) < _MOST_NAMED:
                self.programs[program_name(table.command(process))] = None
        self._judged = {pid: seen for pid, seen in self._judged.items() if pid in members}
        self._judged |= {process.pid: (process.name, process.code_bytes) for process in processes}
        self._spared &= self.call.leaders | members.keys()

    def _is_spared(self, table: ProcessTable, process: Process) -> bool:
        is_by_birth = process.ppid in self._spared or process.sid in self._spared
        return is_by_birth or self._sparing.objection(table, process) is not None

    def _may_be_of_the_spared(self, process: Process) -> bool:
        """An orphan whose parent was never seen, in a group with a spared process."""
        members = self.call.members
        is_orphan = bool(self._judged) and process.ppid not in members
        return is_orphan and any(members[pid].pgid == process.pgid for pid in self._spared if pid in members)

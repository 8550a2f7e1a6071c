"""Each event goes to the audit log, the incidents, its session and the desktop, and to none more often than needed."""

import time
from collections.abc import Sequence

from heimdall.base.units import format_duration
from heimdall.gate.queue.paused import AUDIT_KIND, audit_entry
from heimdall.health.flight.incidents import OOM_KILL, PAUSED, Incident, append_incident, chart
from heimdall.known.smaller import how_to_run_smaller
from heimdall.logs.audit import AuditLog
from heimdall.system.session_records import notices_box
from heimdall.watcher import notices
from heimdall.watcher.alerts import wording
from heimdall.watcher.alerts.desktop import Desktop
from heimdall.watcher.alerts.subject import Subject
from heimdall.watcher.alerts.wording import Words
from heimdall.watcher.background import Worker
from heimdall.watcher.gauges import Gauge

# A shortage is over after this long with nothing paused.
_CALM_SECONDS = 30.0
# The desktop hears of a pause late, because by then it may be clear that the user has to act.
_DESKTOP_DELAY_SECONDS = 5.0
_PAUSE, _STUCK, _WARNING, _KILL = "pause", "stuck", "warning", "kill"


class _Shortage:
    """One incident as the user meets it, however many jobs it pauses and how often."""

    def __init__(self) -> None:
        self.began = self.latest = time.monotonic()
        self.said: set[tuple[str, str]] = set()  # what, and to whom
        self.for_desktop = ""


class Herald:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._desktop = Desktop()
        self._shortages: dict[Gauge, _Shortage] = {}
        self._incidents: dict[str, Incident] = {}  # by the job's key, as the next three
        self._paused_seconds: dict[str, float] = {}
        self._told: dict[str, str] = {}
        self._warned: dict[str, None] = {}

    def paused(self, job: Subject, gauge: Gauge, beside: str) -> None:
        self._audit("paused", job, "memory was running out")
        if job.key not in self._incidents or self._incidents[job.key].size_bytes * 1.25 < job.size_bytes:
            self._record(_incident(PAUSED, job, gauge)._replace(beside=beside), job.key)
        self._tell(_PAUSE, job, gauge, wording.paused(job, gauge.room, beside))

    def stuck(self, jobs: Sequence[Subject], largest: Subject, gauge: Gauge) -> None:
        for job in (job for job in jobs if self._told.get(job.key) != _STUCK + largest.key):
            self._tell(_STUCK + largest.key, job, gauge, wording.stuck(job, gauge.room, largest))
            self._conclude(job, "no growing job could go on")

    def resumed(self, job: Subject, gauge: Gauge, seconds: float, why: str) -> None:
        self._audit("resumed", job, why)
        total = self._paused_seconds[job.key] = self._paused_seconds.get(job.key, 0) + seconds
        self._conclude(job, f"paused for {format_duration(total) if total >= 1 else 'under a second'}, until {why}")
        self._tell(_PAUSE, job, gauge, wording.resumed(job, total, why))

    def ended(self, job: Subject, gauge: Gauge, signals: dict[int, str], sizes: dict[int, int]) -> None:
        """`signals` has the one that ended each process."""
        reason = "memory had run out, and HEIMDALL_BRAKE is end"
        facts = {"kind": AUDIT_KIND, "command_line": job.command, "reason": reason}
        lines = [{"pid": pid, **facts, "bytes": sizes.get(pid), "signal": how} for pid, how in signals.items()]
        self._worker.do(AuditLog("heimdall-hook").record, "killed", lines)
        if lines:
            self._conclude(job, f"ended, as {reason}")
            self._tell(_KILL, job, gauge, wording.ended(job))

    def warn(self, job: Subject, gauge: Gauge) -> None:
        if job.key not in self._warned:
            self._warned[job.key] = None
            self._tell(_WARNING, job, gauge, wording.warning(job, gauge.room))

    def oom_killed(self, job: Subject, gauge: Gauge, advice: str = "") -> None:
        incident = _incident(OOM_KILL, job, gauge)
        self._record(incident._replace(advice=advice or incident.advice))
        if job.told.brake:
            self._tell(_KILL, job._replace(key=f"{job.key} {_KILL}"), gauge, wording.oom_killed(job))
            self.forget(f"{job.key} {_KILL}")

    def swelling(self, agent: Subject, seconds_left: float) -> None:
        words = wording.swelling(agent, seconds_left)
        self._post(agent, notices.Notice(agent.key, for_user=words.for_user))
        self._worker.do(self._desktop.notify, words.for_user)

    def forget(self, key: str) -> None:
        for known in (self._incidents, self._paused_seconds, self._told, self._warned):
            known.pop(key, None)

    def beat(self, short: set[Gauge | None], is_last: bool = False) -> None:
        """`short` are the pools in which something is paused."""
        now = time.monotonic()
        self._desktop.collect_the_ended()
        for gauge, shortage in list(self._shortages.items()):
            shortage.latest = now if gauge in short else shortage.latest
            if is_last or gauge not in short or now - shortage.began >= _DESKTOP_DELAY_SECONDS:
                self._show(shortage, _PAUSE, shortage.for_desktop)
            if now - shortage.latest >= _CALM_SECONDS:
                del self._shortages[gauge]

    def _tell(self, what: str, job: Subject, gauge: Gauge, words: Words) -> None:
        shortage = self._shortages.setdefault(gauge, _Shortage())
        shortage.latest, self._told[job.key] = time.monotonic(), what
        listener = job.told.session_name or job.key
        is_news = (what, listener) not in shortage.said
        shortage.said.add((what, listener))
        self._post(job, notices.Notice(job.key, job.told.subagent, words.for_agent, words.for_user, not is_news))
        if what == _PAUSE:
            shortage.for_desktop = words.for_user
        else:
            self._show(shortage, what, words.for_user)

    def _show(self, shortage: _Shortage, what: str, text: str) -> None:
        """Once, and again only if the user now has to act."""
        shown = {said for said, listener in shortage.said if listener == "desktop"}
        if text and (not shown or (what.startswith(_STUCK) and what not in shown)):
            shortage.said.add((what, "desktop"))
            self._worker.do(self._desktop.notify, text)

    def _post(self, job: Subject, notice: notices.Notice) -> None:
        told = job.told
        boxes = [notices_box(told.host, told.session)] if told.host else []
        for box in boxes + ([notices.job_box(told.token)] if told.token else []):
            self._worker.do(notices.post, box, notice)

    def _audit(self, event: str, job: Subject, reason: str) -> None:
        line = audit_entry(AUDIT_KIND, job.command, job.size_bytes, reason, list(job.pids), job.told.session)
        self._worker.do(AuditLog("heimdall-hook").record, event, [line])

    def _conclude(self, job: Subject, outcome: str) -> None:
        if incident := self._incidents.get(job.key):
            self._record(incident._replace(outcome=outcome), job.key)

    def _record(self, incident: Incident, key: str = "") -> None:
        if key:
            self._incidents[key] = incident
        self._worker.do(append_incident, incident)


def _incident(kind: str, job: Subject, gauge: Gauge) -> Incident:
    used_pcts, chart_seconds = chart(gauge.used_pct_over_time())
    return Incident(
        f"{kind}-{job.key}",
        kind,
        time.time(),
        job.command,
        job.told.session_name,
        job.told.folder,
        job.size_bytes,
        job.bytes_per_second,
        gauge.room.total_bytes,
        used_pcts,
        chart_seconds,
        advice=how_to_run_smaller(job.programs),
    )

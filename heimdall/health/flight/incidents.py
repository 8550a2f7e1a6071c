"""Incidents: pauses and kills as the watcher saw them, and crashes as the end of a record shows them."""

from __future__ import annotations

import time

from heimdall.base.journal import append_object, read_objects
from heimdall.base.record import Record
from heimdall.base.text import quoted
from heimdall.base.units import DAY_SECONDS, LAST_DATE_SECONDS, format_duration, format_size
from heimdall.health.flight.samples import (
    Era,
    Holder,
    fastest_grower,
    flight_folder,
    last_samples,
    recorded_eras,
    this_era,
)
from heimdall.system.mounts import answers
from heimdall.system.wsl import is_wsl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

FORMAT_VERSION = 1
MAX_BYTES = 256 << 10
PAUSED, OOM_KILL, CRASH = "paused", "oom_kill", "crash"
RECENT_SECONDS = 3 * DAY_SECONDS
CHART_SECONDS, _CHART_POINTS = 120, 40
# While memory is short, a watcher that lives writes more often than this.
_SILENT_SECONDS = 5
_HAPPENED = {PAUSED: "was paused", OOM_KILL: "was killed by the kernel for lack of memory"}
_CRASH_ADVICE = "run fewer agents at once, or close what is large; `heimdall-sysmon --agents` shows who holds memory"


class Incident(Record):
    id: str  # a later line with the same id replaces this one
    kind: str
    time: float
    command: str = ""  # with its secrets masked
    session: str = ""  # the host and its session
    folder: str = ""
    size_bytes: int = 0
    bytes_per_second: int = 0
    total_bytes: int = 0  # of the machine or cgroup
    used_pcts: Sequence[int] = ()  # of that, evenly over the last `chart_seconds`
    chart_seconds: int = 0
    beside: str = ""  # the job that grew on, or the sessions that were cut off
    outcome: str = ""
    advice: str = ""

    @property
    def headline(self) -> str:
        subject = f"{quoted(self.command, 60)} at {format_size(self.size_bytes)}"
        if self.kind == CRASH:
            return "the system went down while memory was short" + (f", with {subject}" if self.command else "")
        return f"{quoted(self.command, 60)} {_HAPPENED[self.kind]} at {format_size(self.size_bytes)}"


def incidents_path() -> str:
    return f"{flight_folder()}/incidents.jsonl"


def append_incident(incident: Incident) -> None:
    append_object(incidents_path(), {"version": FORMAT_VERSION, **incident._asdict()}, MAX_BYTES, is_durable=True)


def read_incidents() -> list[Incident]:
    """Oldest first. Raises OSError. Crashes are read first, as a watcher may be moving them into the file."""
    found = {crash.id: crash for era in ended_eras() if (crash := crash_of(era))}
    stored = read_objects(incidents_path(), MAX_BYTES) if answers(flight_folder()) else []
    found |= {incident.id: incident for fields in stored if (incident := _incident_from(fields))}
    return sorted(found.values(), key=lambda incident: incident.time)


def recent_incidents() -> list[Incident]:
    try:
        return [incident for incident in read_incidents() if time.time() - incident.time < RECENT_SECONDS]
    except OSError:
        return []  # `--incidents` says why.


def mention(incidents: list[Incident]) -> str:
    """One line, on the gravest of these."""
    worst = max(incidents, key=lambda incident: ([PAUSED, OOM_KILL, CRASH].index(incident.kind), incident.time))
    more = f", and {len(incidents) - 1} more" if len(incidents) > 1 else ""
    ago = format_duration(time.time() - worst.time)
    return f"{ago} ago {worst.headline}{more}; see `heimdall-sysmon --incidents`"


def _incident_from(fields: dict[str, object]) -> Incident | None:
    try:
        incident = Incident._make(fields[name] for name in Incident._fields)
    except KeyError:
        return None
    is_whole = all(map(isinstance, incident, map(type, Incident("", "", 0.0, used_pcts=[]))))
    is_whole = is_whole and all(type(pct) is int and 0 <= pct <= 100 for pct in incident.used_pcts)
    return (
        incident
        if is_whole and incident.kind in (PAUSED, OOM_KILL, CRASH) and 0 < incident.time < LAST_DATE_SECONDS
        else None
    )


def ended_eras() -> list[Era]:
    """A WSL distribution restarts under the same kernel, so there a new first process is a new era too."""
    if not (eras := recorded_eras()):
        return []
    now = this_era()
    others = [era for era in eras if era.boot != now.boot or (era.init != now.init and is_wsl())]
    # A container, or another machine with the same home folder, may still be running.
    return [era for era in others if (era.machine == now.machine and era.boot != now.boot) or _is_silent(era)]


def _is_silent(era: Era) -> bool:
    return all(time.time() - sample.time > _SILENT_SECONDS for sample in last_samples(era, 0))


def crash_of(era: Era) -> Incident | None:
    """A watcher that is asked to end, as at any shutdown, leaves a last sample with no session in it."""
    samples = last_samples(era, CHART_SECONDS)
    if not (samples and samples[-1].is_short and samples[-1].sessions):
        return None
    last = samples[-1]
    holder, gained_bytes = fastest_grower(samples) or (Holder("", 0, 0, last.sessions[0]), 0)
    if gained_bytes < last.total_bytes // 20:
        holder, gained_bytes = max(last.holders, key=lambda held: held.size_bytes, default=holder), 0
    seen = [sample.time for sample in samples if any(held.pid == holder.pid for held in sample.holders)] or [last.time]
    used_pcts, chart_seconds = chart([(sample.time, sample.used_pct) for sample in samples])
    return Incident(
        f"{CRASH}-{era.boot}-{era.init}",
        CRASH,
        last.time,
        holder.command,
        holder.session or (last.sessions[0] if len(last.sessions) == 1 else ""),
        holder.folder,
        holder.size_bytes,
        int(gained_bytes / max(last.time - seen[0], 0.1)),
        last.total_bytes,
        used_pcts,
        chart_seconds,
        beside=", ".join(last.sessions),
        advice=holder.advice or _CRASH_ADVICE,
    )


def chart(points: Sequence[tuple[float, int]]) -> tuple[list[int], int]:
    """Evenly spaced figures from ones that were taken when something changed, and the seconds that they span."""
    if not points:
        return [], 0
    span, at, figures = points[-1][0] - points[0][0], 0, []
    for step in range(1, _CHART_POINTS + 1):
        while at + 1 < len(points) and points[at + 1][0] <= points[0][0] + span * step / _CHART_POINTS + 1e-6:
            at += 1
        figures.append(min(max(points[at][1], 0), 100))
    return figures, max(round(span), 1)

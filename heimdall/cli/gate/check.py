"""`heimdall-gate`: the verdict, and whether a given amount fits."""

from __future__ import annotations

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.text import plural
from heimdall.base.units import format_size
from heimdall.cli.gate import render, values
from heimdall.cli.views import output
from heimdall.gate import history
from heimdall.gate.database import StoreError
from heimdall.gate.queue.ledger import Ledger
from heimdall.gate.queue.order import Room, reserved_bytes, unused_bytes
from heimdall.gate.queue.tickets import Ticket
from heimdall.gate.verdict import RED, UNKNOWN, YELLOW, Verdict, current_verdict, headline, megabytes
from heimdall.system.memory.record import CRITICAL_LEVEL, NORMAL_LEVEL, WARN_LEVEL
from heimdall.system.mounts import mounts
from heimdall.system.wsl import is_wsl

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.gate.job.hogs import Hog
    from heimdall.system.processes.sessions import Session
    from heimdall.system.wslconfig import WslConfig


class Fit(Record):
    agents: int | None  # None when only a size was asked about
    each_bytes: int
    room: Room | None

    @property
    def need_bytes(self) -> int:
        return (self.agents or 1) * self.each_bytes

    @property
    def how_many(self) -> int | None:
        return self.room.size_bytes // self.each_bytes if self.room else None

    @property
    def fits(self) -> bool | None:
        return self.need_bytes <= self.room.size_bytes if self.room else None


class Report(Record):
    verdict: Verdict
    memory_ids: list[int]
    trend: str | None
    tickets: list[Ticket]
    hogs: list[Hog]
    sessions: list[Session]
    fit: Fit | None
    wsl: WslConfig | None

    @property
    def running(self) -> list[Ticket]:
        return [ticket for ticket in self.tickets if ticket.is_running]


def check(as_json: bool, no_record: bool, agents: str | None, need: str | None) -> int:
    agent_count = None if agents is None else values.count("--agents", agents)
    need_bytes = None if need is None else values.size("--need", need)
    output.check_settings("HMD_GATE_")
    verdict = current_verdict()
    with Ledger() as ledger:
        tickets = ledger.tickets()
    fit = _fit(agent_count, need_bytes, tickets) if agent_count or need_bytes else None
    report = Report(verdict, *_ids_and_trend(verdict, not no_record), tickets, *_largest(verdict), fit, _wsl_config())
    if as_json:
        output.say_json(_document(report))
    else:
        render.say_in_zone(verdict.zone, headline(verdict))
        output.say(*_lines(report))
    if fit is None:
        return verdict.exit_code
    return 0 if fit.fits else max(verdict.exit_code, 1)


def _fit(agents: int | None, need_bytes: int | None, tickets: list[Ticket]) -> Fit:
    from heimdall.gate.queue.admission import room_now

    return Fit(agents, need_bytes or max(settings.GATE_AGENT_SIZE.get(), 1), room_now(tickets))


def _ids_and_trend(verdict: Verdict, record: bool) -> tuple[list[int], str | None]:
    if verdict.zone == UNKNOWN:
        return [], None
    entry = history.entry_for(verdict)
    try:
        entries = history.record(entry) if record else [*history.recent(history.TREND_LENGTH - 1), entry]
    except StoreError as error:
        output.warn(f"{error}; {'this verdict is not stored' if record else 'the trend is unknown'}")
        return [], None
    return [entry.id for entry in entries[-1:] if entry.id is not None], history.trend(entries)


def _largest(verdict: Verdict) -> tuple[list[Hog], list[Session]]:
    if verdict.zone not in (YELLOW, RED):
        return [], []
    from heimdall.gate.job.hogs import largest_processes
    from heimdall.system.processes.sessions import largest_sessions
    from heimdall.system.processes.table import scan_processes

    table = scan_processes()
    return largest_processes(table), largest_sessions(table)


def _wsl_config() -> WslConfig | None:
    if not is_wsl():
        return None
    from heimdall.system.wslconfig import read_wslconfig

    return read_wslconfig(mounts())


def _document(report: Report) -> dict[str, object]:
    verdict, memory, fit = report.verdict, report.verdict.memory, report.fit
    return {
        "status": "unknown" if verdict.zone == UNKNOWN else "ready",
        "agent": history.AGENT,
        "outcome": {
            "zone": verdict.zone,
            "used_mb": verdict.used_mb,
            "total_mb": verdict.total_mb,
            "pct": verdict.pct,
            "parallel_cap": verdict.parallel_cap,
            "build_safe": verdict.build_safe,
            "recovery_needed": verdict.recovery_needed,
        },
        "memory_ids": report.memory_ids,
        "verdict": verdict.sentence,
        "trend": report.trend,
        "available_mb": megabytes(memory.available_bytes),
        "swap": {"used_mb": megabytes(memory.swap_used_bytes), "total_mb": megabytes(memory.swap_total_bytes)},
        "reserved_mb": megabytes(reserved_bytes(report.running)),
        "reserved_unused_mb": megabytes(unused_bytes(report.running)),
        "cgroup": memory.cgroup,
        "pressure_level": memory.pressure_level,
        "hogs": [
            {
                "pid": hog.pid,
                "name": hog.name,
                "mb": megabytes(hog.size_bytes),
                "kind": hog.kind,
                "agent": hog.agent,
                "command": hog.command,
            }
            for hog in report.hogs
        ],
        "sessions": [session.brief_document for session in report.sessions],
        "fit": fit and _fit_document(fit),
        "wsl": report.wsl and report.wsl._asdict(),
    }


def _fit_document(fit: Fit) -> dict[str, object]:
    return {
        "fits": fit.fits,
        "how_many": fit.how_many,
        "agents": fit.agents,
        "each_bytes": fit.each_bytes,
        "need_bytes": fit.need_bytes,
        "room_bytes": fit.room and fit.room.size_bytes,
    }


def _lines(report: Report) -> list[str]:
    sentence, memory = report.verdict.sentence, report.verdict.memory
    lines = [sentence if output.can_show(sentence) else sentence.replace("\u2013", "-").replace("\u2265", ">=")]
    if report.fit:
        lines.append(_fit_line(report.fit))
    if memory.pressure_level is not None:
        words = {NORMAL_LEVEL: "normal", WARN_LEVEL: "warn", CRITICAL_LEVEL: "critical"}
        word = words.get(memory.pressure_level, str(memory.pressure_level))
        lines.append(f"Kernel pressure: {word}. On macOS that decides the zone.")
    if memory.swap_total_bytes:
        lines.append(f"Swap: {format_size(memory.swap_used_bytes)} of {format_size(memory.swap_total_bytes)} used.")
    if report.tickets:
        reserved, unused = format_size(reserved_bytes(report.running)), format_size(unused_bytes(report.running))
        jobs, waiting = plural(len(report.running), "job"), len(report.tickets) - len(report.running)
        lines.append(f"Reserved: {reserved} by {jobs}, {unused} of it not yet used; {waiting} waiting.")
    lines.append(f"Trend: {report.trend or 'unknown'}.")
    lines += _wsl_lines(report.wsl) if report.wsl else []
    lines += [f"Agent session: {session.summary}." for session in report.sessions]
    return lines + render.hog_lines(report.hogs)


def _fit_line(fit: Fit) -> str:
    asked = format_size(fit.need_bytes)
    if fit.agents:
        asked = f"{plural(fit.agents, 'agent')} of {format_size(fit.each_bytes)} ({asked})"
    if fit.room is None:
        return f"May not fit: {asked}; {render.room_text(None)}."
    answer = "Fits" if fit.fits else "Does not fit"
    return f"{answer}: {asked}; {fit.how_many} would fit. There is {render.room_text(fit.room)}."


def _wsl_lines(config: WslConfig) -> list[str]:
    problems = [f"  {problem}" for problem in config.problems]
    if config.path is None:
        return [
            "WSL: limits unknown." if problems else "WSL: no .wslconfig, so it gets half of the host's RAM.",
            *problems,
        ]
    limits = [
        "memory " + ("half of the host's" if config.memory_bytes is None else format_size(config.memory_bytes)),
        "swap " + ("a quarter of that" if config.swap_bytes is None else format_size(config.swap_bytes)),
    ]
    limits += [plural(config.processors, "processor")] if config.processors else []
    limits += [f"autoMemoryReclaim {config.auto_memory_reclaim}"] if config.auto_memory_reclaim else []
    return [f"WSL: {', '.join(limits)} ({config.path}; a change applies after `wsl --shutdown`).", *problems]

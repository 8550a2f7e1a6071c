"""`--agents`: who holds the memory."""

from heimdall.base.units import format_duration, format_percent, format_size
from heimdall.cli.views import output
from heimdall.cli.views.tables import show_table
from heimdall.settings import home_as_tilde
from heimdall.system.memory import read_memory
from heimdall.system.processes.sessions import Session, find_sessions
from heimdall.system.processes.table import scan_visible_processes

_HEADERS = ("AGENT", "PID", "AGE", "CPU", "TOTAL", "SELF", "MCP", "BROWSER", "OTHER", "PROJECT")
NO_SESSIONS = "No agent session is running."


def list_sessions(as_json: bool) -> int:
    output.check_settings()
    sessions = find_sessions(scan_visible_processes(), ram_bytes=read_memory().total_bytes)
    if as_json:
        output.say_json({"sessions": [_document(session) for session in sessions]})
    elif sessions:
        show_table(_HEADERS, [_row(session) for session in sessions])
        output.say(*_warnings(sessions))
    else:
        output.say(NO_SESSIONS)
    return 0


def _row(session: Session) -> tuple[str, ...]:
    sizes = (session.size_bytes, *session.bytes_by_part.values())
    return (
        session.agent,
        str(session.process.pid),
        format_duration(session.age_seconds).replace(" ", ""),
        format_percent(session.cpu_pct),
        *(format_size(size).replace(" ", "").removesuffix("B") if size else "-" for size in sizes),
        home_as_tilde(session.project or "unknown"),
    )


def _warnings(sessions: list[Session]) -> list[str]:
    return [f"{s.agent} (pid {s.process.pid}) has {warning}" for s in sessions for warning in s.warnings]


def _document(session: Session) -> dict[str, object]:
    return {
        **session.brief_document,
        "pids": session.pids,
        "age_seconds": None if session.age_seconds is None else int(session.age_seconds),
        "cpu_seconds": round(session.cpu_seconds, 2),
        "cpu_pct": session.cpu_pct,
        **{f"{part}_bytes": size for part, size in session.bytes_by_part.items()},
        "servers": dict(session.servers),
        "zombies": session.zombies,
        "warnings": session.warnings,
    }

"""A session as a row that opens into its process tree. Each row's figures count all that is below it."""

from heimdall.base.secrets import mask_command
from heimdall.base.text import plural, quoted, shorten
from heimdall.base.units import format_size
from heimdall.cli.sysmon.watch.items import Item, Value
from heimdall.cli.sysmon.watch.trends import Trends
from heimdall.cli.views.charts import sparkline
from heimdall.known.commands import Command
from heimdall.settings import home_as_tilde
from heimdall.system.processes.record import Process
from heimdall.system.processes.sessions import Session
from heimdall.system.processes.table import ProcessTable

TREND_CELLS = 16
_COMMAND_WIDTH = 1000
_PART_COLUMNS = {"agent": "SELF", "mcp": "MCP", "browsers": "BROWSER", "other": "OTHER"}


class SessionItems:
    def __init__(self, trends: Trends) -> None:
        self._trends = trends
        self._lines: dict[tuple[str, ...], str] = {}  # Masking is slow, and most commands outlast a refresh.
        self._earlier_lines = self._lines

    def of(self, sessions: list[Session], table: ProcessTable, held: dict[int, str]) -> list[Item]:
        """`held` says of a pid that it is "paused" or "waiting"."""
        self._earlier_lines, self._lines = self._lines, {}
        return [self._session(session, table, held) for session in sessions]

    def _session(self, session: Session, table: ProcessTable, held: dict[int, str]) -> Item:
        below: dict[int, list[Item]] = {}
        members = set(session.pids)
        for process in reversed([process for process in table.tree(session.process) if process.pid in members]):
            top = self._process(process, table, below.pop(process.pid, []), held.get(process.pid))
            below.setdefault(process.ppid, []).insert(0, top)
        sizes = self._trends.series(top.key, session.size_bytes)[-TREND_CELLS:]
        project = home_as_tilde(session.project or "unknown")
        values = top.values | {"SESSION": f"{session.agent}  {project}"}
        values |= {column: session.bytes_by_part[part] for part, column in _PART_COLUMNS.items()}
        values["TREND"] = _trend([size or 0 for size in sizes])
        holds = [held[pid] for pid in members if pid in held]
        stopped = holds.count("paused")
        if holds or session.warnings:
            values["STATE"] = "paused" if stopped else "waiting" if holds else "warning"
        parts = ", ".join(f"{part} {format_size(size)}" for part, size in session.bytes_by_part.items() if size)
        count = plural(len(members), "process", "processes") + (f", {stopped} paused" if stopped else "")
        details = [*(f"It has {warning}." for warning in session.warnings), f"{count}: {parts}", *top.details]
        name = f"the session {session.agent} (pid {session.process.pid}) in {project}"
        return top._replace(values=values, name=name, details=details, colour="yellow" if "STATE" in values else "")

    def _process(self, process: Process, table: ProcessTable, children: list[Item], hold: str | None) -> Item:
        key, line = (process.pid, process.start), self._line(process, table)
        brief = _without_folders(line, table.command(process))
        own_bytes, cpu_pct = table.footprint_bytes(process), self._trends.cpu_pct(table, process)
        size_bytes = (own_bytes or 0) + int(_total(children, "MEMORY"))
        values: dict[str, Value] = {
            "PID": process.pid,
            "MEMORY": None if own_bytes is None and not children else size_bytes,
            "GROWTH": self._trends.growth_bytes(key, size_bytes),
            "CPU": None if cpu_pct is None else cpu_pct + _total(children, "CPU"),
            "AGE": table.source.age_seconds(process),
            "PROCS": 1 + int(_total(children, "PROCS")),
            "SELF": own_bytes,
            "SESSION": brief,
        }
        if state := "zombie" if process.is_zombie else hold:
            values["STATE"] = state
        name = f"{quoted(brief, 60)} (pid {process.pid})"
        return Item(key, values, name, (line,), "yellow" * ("STATE" in values), children, (process,), ())

    def _line(self, process: Process, table: ProcessTable) -> str:
        argv = table.command(process).argv
        if argv not in self._lines:
            self._lines[argv] = self._earlier_lines.get(argv) or shorten(mask_command(argv), _COMMAND_WIDTH)
        return self._lines[argv] or process.name


def _without_folders(line: str, command: Command) -> str:
    """The paths of a program and its script would fill a narrow window by themselves."""
    for path in (*command.argv[:1], command.script or ""):
        if path.startswith("/") and " " not in path:
            line = line.replace(path, path.rpartition("/")[2], 1)
    return line


def _trend(sizes: list[int]) -> str:
    """From its lowest to its highest, but a ripple stays flat."""
    least = min(sizes)
    span = max(max(sizes) - least, least // 4, 1)
    return sparkline((size - least) * 100 // span for size in sizes)


def _total(items: list[Item], column: str) -> float:
    return sum(value for item in items if isinstance(value := item.values[column], int | float)) if items else 0

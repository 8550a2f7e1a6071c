"""The tabs and their columns."""

from collections.abc import Callable

from heimdall.base.record import Record
from heimdall.base.units import MIB, format_duration, format_percent, format_size
from heimdall.cli.sysmon.watch.items import Value
from heimdall.cli.sysmon.watch.session_items import TREND_CELLS


class Column(Record):
    title: str
    width: int  # 0 for the last, which takes what is left
    figure: Callable[[float], str] | None = None  # None for text
    needs_cells: int = 0  # the width of the narrowest table that has room for it
    is_largest_first: bool = False

    def text(self, value: Value) -> str:
        if value is None:
            return "unknown"
        return self.figure(value) if self.figure and not isinstance(value, str) else str(value)


class Tab(Record):
    title: str
    columns: tuple[Column, ...]
    sorted_by: str = ""  # at first; without it, rows keep their own order


def _size(title: str, needs_cells: int = 0) -> Column:
    return Column(title, 8, lambda size: format_size(int(size)) if size else "-", needs_cells, True)


def _growth(size: float) -> str:
    return "-" if abs(size) < MIB else "+-"[size < 0] + format_size(int(abs(size)))


_PID = Column("PID", 7, str)
SESSIONS = Tab(
    "Sessions",
    (
        _PID,
        _size("MEMORY"),
        Column("GROWTH", 8, _growth, 0, True),
        Column("CPU", 5, format_percent, 0, True),
        Column("AGE", 7, format_duration, 70, True),
        Column("PROCS", 6, str, 95, True),
        _size("SELF", 110),
        _size("MCP", 170),
        _size("BROWSER", 170),
        _size("OTHER", 170),
        Column("TREND", TREND_CELLS, None, 130),
        Column("STATE", 7, None, 60),
        Column("SESSION", 0),
    ),
    "MEMORY",
)
QUEUE = Tab(
    "Queue",
    (
        Column("STATE", 9),
        _PID,
        _size("NEED", 60),
        _size("USED"),
        Column("FOR", 7, format_duration, 0, True),
        Column("SESSION", 15, None, 80),
        Column("COMMAND", 0),
    ),
)
STRAYS = Tab(
    "Strays", (Column("PROOF", 6), _size("MEMORY"), Column("PROCS", 6, str, 95, True), Column("STRAY", 0)), "MEMORY"
)
INCIDENTS = Tab(
    "Incidents",
    (
        Column("AGO", 7, format_duration),
        Column("KIND", 8),
        _size("SIZE", 95),
        Column("SESSION", 15, None, 110),
        Column("INCIDENT", 0),
    ),
    "AGO",
)
HEALTH = Tab("Health", (Column("SECTION", 8), Column("GRADE", 7), Column("GAUGE", 9), Column("READING", 0)))
TABS = (SESSIONS, QUEUE, STRAYS, INCIDENTS, HEALTH)

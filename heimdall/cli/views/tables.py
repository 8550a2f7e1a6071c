"""Tables of plain text, and a report's rows. On a terminal the last column folds to fit the window."""

from heimdall.base.record import Record
from heimdall.base.text import printable
from heimdall.cli.views import output

COLOURS = {"ok": "green", "warn": "yellow", "crit": "red", "unknown": "magenta"}


class Gauge(Record):
    label: str
    text: str
    used_pct: int | None = None  # drawn as a bar on a terminal


class Section(Record):
    name: str
    status: str
    gauges: list[Gauge]


def show_table(headers: tuple[str, ...], rows: list[tuple[str, ...]]) -> None:
    if output.is_terminal():
        from heimdall.cli.views import terminal

        terminal.console().print(terminal.rich_table(headers, rows))
        return
    lines = [[printable(cell) for cell in row] for row in (headers, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    output.say(*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))

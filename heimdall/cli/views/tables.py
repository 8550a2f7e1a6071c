"""Tables of plain text, and a report's rows. On a terminal the last column folds to fit the window."""

from __future__ import annotations

from heimdall import settings
from heimdall.base.files import is_within
from heimdall.base.record import Record
from heimdall.base.text import printable
from heimdall.cli.views import output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from rich.table import Table


class Gauge(Record):
    label: str
    text: str
    used_pct: int | None = None  # drawn as a bar on a terminal


class Section(Record):
    name: str
    status: str
    gauges: list[Gauge]


def show_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if output.is_terminal():
        from heimdall.cli.views import terminal

        terminal.console().print(rich_table(headers, rows))
        return
    lines = [[printable(cell) for cell in row] for row in (headers, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    output.say(*("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def rich_table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> Table:
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False, padding=(0, 1, 0, 0), header_style="bold")
    for header in headers[:-1]:
        table.add_column(header, no_wrap=True, overflow="crop")
    table.add_column(headers[-1], overflow="fold", min_width=10)
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    return table


def home_as_tilde(path: str) -> str:
    home = settings.user_home()
    return "~" + path[len(home) :] if is_within(path, home) else path

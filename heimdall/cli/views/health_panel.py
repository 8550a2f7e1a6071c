"""The health report on a terminal: aligned sections, bars and colour."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from heimdall.base.text import printable
from heimdall.cli.views import output
from heimdall.cli.views.tables import COLOURS, Section

BAR_CELLS = 10


def _bar(used_pct: int, colour: str) -> Text:
    full, empty = output.bar(used_pct, BAR_CELLS)
    return Text.assemble((full, colour), (empty, "dim"), " ")


def section_table(sections: Sequence[Section]) -> Table:
    table = Table.grid(padding=(0, 2))
    for _ in range(3):
        table.add_column(no_wrap=True, overflow="crop")
    table.add_column(overflow="fold", min_width=12)
    for section in sections:
        colour = COLOURS.get(section.status, "")
        for position, gauge in enumerate(section.gauges):
            bar = Text() if gauge.used_pct is None else _bar(gauge.used_pct, colour)
            heading = (Text(section.name, "bold"), Text(section.status.upper(), f"bold {colour}"))
            style = COLOURS.get(gauge.label, "")
            reading = bar + Text(printable(gauge.text), style)
            table.add_row(*(("", "") if position else heading), Text(gauge.label, style or "dim"), reading)
    return table


def heading(title: str, severity: str) -> Text:
    return Text.assemble((f"{title} ", "bold"), (severity.upper(), f"bold {COLOURS[severity]}"))


def report(title: str, severity: str, sections: Sequence[Section], suggestions: Sequence[str]) -> RenderableType:
    parts: list[RenderableType] = [heading(title, severity), section_table(sections)]
    if suggestions:
        bullets = Table.grid(padding=(0, 1))
        bullets.add_column()
        bullets.add_column(overflow="fold")
        for suggestion in suggestions:
            bullets.add_row("  -", Text(printable(suggestion)))
        parts += [Text("\nSUGGESTION", "bold"), bullets]
    return Group(*parts)

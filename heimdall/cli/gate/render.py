"""Pieces of text that more than one of the gate's commands prints."""

from __future__ import annotations

from heimdall.base.text import printable, shorten
from heimdall.base.units import format_size
from heimdall.cli.views import output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from heimdall.gate.job.hogs import Hog
    from heimdall.gate.queue.order import Room

COMMAND_WIDTH = 80
_ZONE_STYLES = {"green": "green", "yellow": "yellow", "red": "bold red"}


def say_in_zone(zone: str, line: str) -> None:
    output.say_styled((line, _ZONE_STYLES.get(zone)))


def hog_lines(hogs: Sequence[Hog]) -> list[str]:
    rows = [
        f"  {hog.pid:>7}  {format_size(hog.size_bytes):>8}  {f'[{hog.kind}]' if hog.kind else '':<7}  "
        + shorten(printable(hog.command), COMMAND_WIDTH)
        for hog in hogs
    ]
    return ["Largest processes:", *rows] if rows else []


def room_text(room: Room | None) -> str:
    if room is None:
        return "room is unknown, as RAM use could not be read"
    costs = [f"{format_size(room.margin_bytes)} margin"] if room.margin_bytes else []
    costs += [f"{format_size(room.promised_bytes)} promised to jobs"] if room.promised_bytes else []
    sum_text = f" ({format_size(room.available_bytes)} available, less {' and '.join(costs)})" if costs else ""
    return f"room for {format_size(room.size_bytes)}{sum_text}"

"""A series of figures in one line of text."""

from collections.abc import Iterable

from heimdall.cli.views import output

_BLOCKS, _PLAIN_BLOCKS = "▁▂▃▄▅▆▇█", "_.:-=+*#"


def sparkline(percentages: Iterable[int | None]) -> str:
    blocks = _BLOCKS if output.can_show(_BLOCKS) else _PLAIN_BLOCKS
    return "".join("?" if pct is None else blocks[min(max(pct, 0), 100) * len(blocks) // 101] for pct in percentages)

"""The tokens and the reply of the latest turn, read backwards from the end of a host's transcript."""

from __future__ import annotations

import os
import time

from heimdall.hosts.formats.transcripts.dialects import DIALECTS, Dialect
from heimdall.hosts.formats.transcripts.rows import rows_from_the_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_LATE_SECONDS = 1.0


def turn_usage(transcript_format: str, path: str) -> tuple[int | None, str]:
    """Input, cached and output tokens of the latest turn's model calls, or None if nothing says; and the first call."""
    if not transcript_format:
        return None, ""
    dialect = DIALECTS[transcript_format]
    calls: dict[str, int] = {}
    try:
        for number, row in enumerate(_latest_turn(rows_from_the_end(path), dialect)):
            call, tokens = dialect.usage(row)
            if tokens:
                calls.setdefault(str(call or number), tokens)
    except (OSError, ValueError):
        pass  # The transcript may not exist yet, and the exchange matters more than its size.
    return (sum(calls.values()), next(reversed(calls))) if calls else (None, "")


def await_rows_until(timestamp: str, path: str) -> None:
    """A write after that time holds all that came before it."""
    from datetime import datetime

    deadline = time.monotonic() + _LATE_SECONDS
    try:
        wanted = datetime.fromisoformat(timestamp).timestamp()
        while not (os.path.exists(path) and os.path.getmtime(path) >= wanted) and time.monotonic() < deadline:
            time.sleep(0.01)
    except (OSError, ValueError, OverflowError):
        pass


def turn_reply(transcript_format: str, path: str) -> str:
    """For a stop event that has none."""
    dialect = DIALECTS.get(transcript_format)
    try:
        replies = map(dialect.reply, _latest_turn(rows_from_the_end(path), dialect)) if dialect else ()
        return next(filter(None, replies), "")
    except (OSError, ValueError):
        return ""


def _latest_turn(rows: Iterator[object], dialect: Dialect) -> Iterator[object]:
    """Back to the user's last prompt or, where rows name their turn, to that turn's first."""
    for row in rows:
        if dialect.starts_turn(row):
            break
        yield row
    else:
        return
    turn, between = dialect.turn(row), list[object]()
    for row in rows if turn else ():
        if dialect.turn(row) not in (turn, None) or dialect.bounds_turn(row):
            return
        between.append(row)
        if dialect.starts_turn(row):
            yield from between
            between.clear()

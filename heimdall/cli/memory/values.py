"""Reading arguments. They arrive as text on both routes, so a bad one gets the same message on both."""

import math
import sys

from heimdall.base.errors import UsageError
from heimdall.base.text import decode, is_decimal, shorten, whole_number
from heimdall.memory import clock
from heimdall.memory.intake import MAX_INTEGER, MAX_TEXT_CHARS

_SECONDS = {"h": 3600, "hour": 3600, "d": 86400, "day": 86400, "": 86400, "w": 604800, "week": 604800}


def text(argument: str) -> str:
    """The argument, or for `-` all of stdin without its final line ends."""
    if argument != "-":
        return argument
    most_bytes = 4 * MAX_TEXT_CHARS + 8
    data = sys.stdin.buffer.read(most_bytes + 1)
    if len(data) > most_bytes:
        raise UsageError(f"stdin is longer than the limit of {MAX_TEXT_CHARS:,} characters; nothing was stored")
    return decode(data).rstrip("\r\n")


def session(argument: str) -> str:
    """Free text may look like an option. A session id that does is a mistyped one."""
    if argument.startswith("--"):
        raise UsageError(f"no such option: {argument}")
    return argument


def number(argument: str, what: str) -> float:
    try:
        if math.isfinite(value := float(argument)):
            return value
    except ValueError:
        pass
    raise UsageError(f"{what} must be a finite number, not {_shown(argument)}")


def count(argument: str, what: str, least: int = 0, most: int = MAX_INTEGER) -> int:
    value = whole_number(argument.strip())
    if value is None or not least <= value <= most:
        bounds = f"of {least} or more" if most == MAX_INTEGER else f"from {least} to {most:,}"
        raise UsageError(f"{what} must be a whole number {bounds}, not {_shown(argument)}")
    return value


def row_id(argument: str, what: str) -> int:
    """The brief writes one as `#12`."""
    return count(argument.removeprefix("#"), what)


def moment(argument: str, what: str) -> str:
    """A stored time for an age such as `30d` or an ISO 8601 time. A date stays a date, and so covers its whole day."""
    lowered = argument.strip().lower()
    amount = lowered.rstrip("abcdefghijklmnopqrstuvwxyz")
    unit = lowered[len(amount) :]
    seconds = _SECONDS.get(unit.removesuffix("s") if len(unit) > 2 else unit)
    # A longer number with no unit could be a year or a date.
    if seconds and is_decimal(amount.strip()) and (unit or len(amount) < 4):
        return clock.ago(float(amount) * seconds)
    try:
        stored = clock.normalise(argument)
    except ValueError:
        raise UsageError(
            f"{what} must be a date such as 2025-03-01 or an age such as 12h, 30d or 2w, not {_shown(argument)}"
        ) from None
    return stored[:10] if len(lowered) <= 10 else stored


def _shown(argument: str) -> str:
    return repr(shorten(argument, 60))

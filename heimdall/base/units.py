"""Sizes, durations and times, as people type and read them. Units are powers of 1024."""

import time

KIB, MIB, GIB, TIB = 1 << 10, 1 << 20, 1 << 30, 1 << 40
DAY_SECONDS = 86400
# A stored time beyond this is damage, and may be too large to format.
LAST_DATE_SECONDS = 1 << 37

_SCALES = {"": 1, "b": 1} | {
    letter + suffix: scale
    for letter, scale in (("k", KIB), ("m", MIB), ("g", GIB), ("t", TIB))
    for suffix in ("", "b", "i", "ib")
}


def parse_size(text: str) -> int:
    """Bytes in `2G`, `2gb`, `1.5 GiB`, `512m` or a bare number."""
    lowered = text.strip().lower()
    digits = lowered.rstrip("abcdefghijklmnopqrstuvwxyz")
    scale = _SCALES.get(lowered[len(digits) :])
    number = digits.rstrip()
    if scale is None or not number.isascii() or not number.replace(".", "", 1).isdigit() or len(number) > 20:
        raise ValueError(f"{text!r} is not a size; write it like 512M, 2G or 1.5GiB")
    return int(float(number) * scale)


def format_size(size_bytes: int | None) -> str:
    if size_bytes is None:
        return "unknown"
    if size_bytes < KIB:
        return f"{size_bytes} B"
    power = min((int(size_bytes).bit_length() - 1) // 10, 4)
    value, unit = size_bytes / KIB**power, "KMGT"[power - 1]
    return f"{value:.1f} {unit}B" if value < 99.95 else f"{value:.0f} {unit}B"


def format_duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    for unit, length in (("d", DAY_SECONDS), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{int(seconds // length)} {unit}"
    return f"{max(int(seconds), 0)} s"


def format_wait(seconds: float) -> str:
    """With tenths while it is short."""
    return f"{seconds:.1f} s" if seconds < 10 else format_duration(seconds)


def utc_stamp(seconds: float | None = None) -> str:
    """A time as JSON and logs have it; by default now."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def local_second(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


def local_minute(seconds: float) -> str:
    return local_second(seconds)[:-3]


def format_percent(pct: float | None) -> str:
    return "unknown" if pct is None else f"{pct:.0f}%"


def percent(part: int | None, whole: int | None) -> int | None:
    """A whole percentage, rounded down."""
    if part is None or whole is None:
        return None
    return part * 100 // whole if whole else 0


def used_percent(available: int | None, whole: int | None) -> int | None:
    """The rest of `percent`, so that the two add up to 100."""
    return None if (rest := percent(available, whole)) is None else 100 - rest

"""Sizes, counts and times, as the verdict and `run` take them."""

from heimdall.base.errors import UsageError
from heimdall.base.text import is_decimal, shorten, whole_number
from heimdall.base.units import MIB, parse_size
from heimdall.cli.views import output

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600}


def size(option: str, text: str) -> int:
    try:
        size_bytes = parse_size(shorten(text, 60))
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from None
    if size_bytes == 0:
        raise UsageError(f"{option}: {text!r} is no memory at all; write a size like 512M or 2G")
    if size_bytes < MIB and not text.strip()[-1].isalpha():
        output.warn(f"{option} {text} has no unit, so it counts bytes; sizes are written like 512M or 2G")
    return size_bytes


def count(option: str, text: str) -> int:
    number = whole_number(text.strip())
    if not number:
        raise UsageError(f"{option}: {shorten(text, 60)!r} is not a whole number of 1 or more")
    return number


def seconds(option: str, text: str) -> float:
    word = text.strip().lower()
    number, scale = (word[:-1].rstrip(), _SECONDS_IN[word[-1]]) if word[-1:] in _SECONDS_IN else (word, 1)
    if not is_decimal(number):
        raise UsageError(f"{option}: {shorten(text, 60)!r} is not a time; write it like 30, 0.5, 10m or 2h")
    return float(number) * scale

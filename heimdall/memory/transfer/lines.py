"""Reading a stream of text as people save it, a line at a time."""

import io
from collections.abc import Iterator

from heimdall.base.text import UTF16_BOMS


def bounded_lines(source: io.BufferedReader, max_chars: int) -> Iterator[str]:
    """UTF-8 or UTF-16, without line ends. A line that is too long comes cut, but still longer than `max_chars`."""
    is_utf16 = source.peek(2).startswith(UTF16_BOMS)
    text = io.TextIOWrapper(source, *(("utf-16", "replace") if is_utf16 else ("utf-8-sig", "surrogateescape")))
    while line := text.readline(max_chars + 1):
        yield line.removesuffix("\n")
        while line and not line.endswith("\n"):
            line = text.readline(max_chars)

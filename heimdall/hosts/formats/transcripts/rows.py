"""The rows of a JSON Lines transcript. One that is cut off or damaged is passed over."""

from __future__ import annotations

import os
import stat

from heimdall.base import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MOST_BYTES = 16 << 20
_BLOCK_BYTES = 1 << 17


def at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: object, *keys: str) -> str:
    return found if isinstance(found := at(value, *keys), str) else ""


def parse_row(line: bytes) -> object:
    line = line.strip().removeprefix(b"\xef\xbb\xbf")
    try:
        return fastjson.loads(line.decode(errors="replace")) if line.startswith(b"{") and line.endswith(b"}") else None
    except ValueError:
        return None


def rows_from_the_end(path: str) -> Iterator[object]:
    return filter(None, map(parse_row, lines_from_the_end(path)))


def lines_from_the_end(path: str, most_bytes: int = MOST_BYTES) -> Iterator[bytes]:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        info = os.fstat(descriptor)
        end = info.st_size if stat.S_ISREG(info.st_mode) else 0
        earliest = max(end - most_bytes, 0)
        pieces: list[bytes] = []
        while end > earliest:
            start = max(end - _BLOCK_BYTES, earliest)
            head, *lines = os.pread(descriptor, end - start, start).split(b"\n")
            for line in reversed(lines):
                yield b"".join([line, *reversed(pieces)])
                pieces.clear()
            pieces.append(head)
            end = start
        yield b"".join(reversed(pieces))
    finally:
        os.close(descriptor)

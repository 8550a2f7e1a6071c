"""A file of JSON lines that many processes append to, and that never outgrows its bound."""

from __future__ import annotations

import fcntl
import os

from heimdall.base import fastjson
from heimdall.base.files import read_bytes, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def append_lines(
    path: str,
    lines: bytes,
    max_bytes: int,
    rescue: Callable[[bytes], bytes] = lambda older: b"",
    is_durable: bool = False,
) -> None:
    """Past `max_bytes` the older half goes, except the lines that `rescue` picks from it.

    Durable lines are on the disk when this returns.
    """
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    while True:
        with open(path, "a+b", buffering=0, opener=_open_private) as journal:
            fcntl.flock(journal, fcntl.LOCK_EX)
            info = os.fstat(journal.fileno())
            if info.st_nlink == 0:
                continue  # Another run trimmed it while we waited.
            if info.st_size and os.pread(journal.fileno(), 1, info.st_size - 1) != b"\n":
                lines = b"\n" + lines  # A full disk or a kill cut the last line short.
            if info.st_size + len(lines) <= max_bytes:
                while lines:
                    lines = lines[journal.write(lines) :]
                if is_durable:
                    fcntl.flock(journal, fcntl.LOCK_UN)  # Nobody else has to wait for the disk.
                    os.fsync(journal.fileno())
                return
            content = os.pread(journal.fileno(), max_bytes, max(info.st_size - max_bytes, 0)) + lines
            cut = content.find(b"\n", len(content) - max_bytes // 2) + 1
            write_atomically(path, rescue(content[:cut]) + content[cut:])
            return


def append_object(path: str, fields: dict[str, object], max_bytes: int, is_durable: bool = False) -> None:
    append_lines(path, fastjson.dumps(fields).encode() + b"\n", max_bytes, is_durable=is_durable)


def take_lines(path: str, max_bytes: int, keep: Callable[[list[bytes]], bytes]) -> None:
    """Hand the lines to `keep`, and leave only what it returns. No line is taken twice, or lost to a writer."""
    while True:
        try:
            descriptor = _open_private(path, os.O_RDONLY)
        except FileNotFoundError:
            return
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            if os.fstat(descriptor).st_nlink == 0:
                continue
            content = os.read(descriptor, max_bytes)
            if not (kept := keep(content.splitlines())):
                os.unlink(path)
            elif kept != content:
                write_atomically(path, kept)
            return
        finally:
            os.close(descriptor)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)


def read_objects(path: str, max_bytes: int) -> list[dict[str, Any]]:
    """Oldest first; none if the file is missing. A line that was cut short is left out."""
    try:
        content = read_bytes(path, 4 * max_bytes)
    except (FileNotFoundError, NotADirectoryError):
        return []
    objects = []
    for line in content.splitlines():
        try:
            objects.append(fastjson.loads(line))
        except ValueError:
            continue
    return [entry for entry in objects if isinstance(entry, dict)]

"""Paths as payloads, settings and indexes spell them."""

import os

from heimdall import settings

_SAFE_IN_TARGET = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-")
_HEX_DIGITS = frozenset(b"0123456789abcdefABCDEF")


def absolute(path: str, cwd: str) -> str:
    """`..` stays in, because only the file system knows where it leads after a symlink."""
    return os.path.join(cwd, settings.expand_home(path))


def native_path(text: str) -> str:
    """The name that the file system gives a path that was written in UTF-8, whatever the locale."""
    return text if text.isascii() else os.fsdecode(utf8(text))


def readable_path(path: str) -> str:
    """The reverse of `native_path`."""
    return path if path.isascii() else os.fsencode(path).decode("utf-8", "surrogateescape")


def utf8(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError:  # JSON can carry half of a surrogate pair.
        return text.encode("utf-8", "replace")


def percent_decode(target: str) -> bytes:
    """`urllib.parse` does the same, but takes longer to import than the hook takes to run."""
    first, *rest = utf8(target).split(b"%")
    return first + b"".join(
        bytes([int(piece[:2], 16)]) + piece[2:]
        if len(piece) > 1 and _HEX_DIGITS.issuperset(piece[:2])
        else b"%" + piece
        for piece in rest
    )


def percent_encode(path: str) -> str:
    """A link target that every Markdown reader takes whole. Letters of any script stay readable."""
    if _SAFE_IN_TARGET.issuperset(path):
        return path
    return "".join(
        char if char.isalnum() or char in _SAFE_IN_TARGET else "".join(f"%{byte:02X}" for byte in utf8(char))
        for char in readable_path(path)
    )

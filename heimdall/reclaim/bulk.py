"""Telling a tool's output from a person's file in a folder where the tool left no record. In doubt it is a person's."""

import os
import re
import stat
from collections import Counter

from heimdall.base.text import UTF16_BOMS

_BULKY_BYTES = 64 << 10
_CROWD = 32
_COMPILED = frozenset(
    {".o", ".a", ".so", ".dylib", ".dll", ".node", ".wasm", ".rlib", ".rmeta", ".class", ".dill", ".pack", ".sst"}
)
# People use these too, so the content decides.
_OPAQUE = frozenset({"", ".bin", ".dat", ".blob", ".cache", ".js"})
WEB_CODE = frozenset({".js", ".mjs", ".cjs", ".ts", ".mts", ".cts", ".map", ".css"})
PYTHON_CODE = frozenset({".py", ".pyi", ".pyc"})
_NAMED_BY_HASH = re.compile(r"[0-9a-f]{32,}\.json(\.gz)?")
_SAVED_FORMAT = re.compile(
    rb"%PDF|\xd0\xcf\x11\xe0|\x89PNG|\xff\xd8\xff|GIF8|8BPS|II\*\0|MM\0\*|BLENDER"  # documents and pictures
    rb"|RIFF|OggS|fLaC|ID3|\x1a\x45\xdf\xa3|....ftyp"  # recordings
    rb"|PK\x03\x04|\x1f\x8b\x08|BZh|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|.{257}ustar|# v\d git bundle"  # archives
    rb"|SQLite format|PGDMP|REDIS|PAR1|ARROW1|\x93NUMPY|\x89HDF|GGUF|\x80[\x04\x05]\x95|.{4}\0{4}\{\""  # data, models
    rb"|Salted__|age-encryption|LUKS|\x03\xd9\xa2\x9a|\xfe\xed\xfe\xed",  # encrypted files
    re.DOTALL,
)
_BINARY = re.compile(rb"[\0-\x06\x0e-\x1a]")


def bulk(folder: str, files: dict[str, os.stat_result], code: frozenset[str] = frozenset()) -> set[str]:
    """Those that are large or one of a crowd, and of a type that tools write. `code` is what they also write here."""
    endings = {name: os.path.splitext(name)[1] for name, info in files.items() if stat.S_ISREG(info.st_mode)}
    alike = Counter(endings.values())
    return {
        name
        for name, ending in endings.items()
        if (files[name].st_size >= _BULKY_BYTES or alike[ending] >= _CROWD)
        and (
            ending in _COMPILED
            or ending in code
            or _NAMED_BY_HASH.fullmatch(name)
            or (ending in _OPAQUE and not _may_be_a_persons(f"{folder}/{name}"))
        )
    }


def _may_be_a_persons(path: str) -> bool:
    """Text, or a format in which people save things."""
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as file:
            start = file.read(_BULKY_BYTES)
    except OSError:
        return True
    is_wide_text = start.startswith(UTF16_BOMS) and b"\0\n" in start[:1024]
    if is_wide_text or _SAVED_FORMAT.match(start):
        return True
    return not _BINARY.search(start) and not _is_padding(start)


def _is_padding(start: bytes) -> bool:
    """A few bytes over and over."""
    period = start.find(start[:256], 1, 512)
    return len(start) == _BULKY_BYTES and period > 0 and start[period:] == start[:-period]

"""Whether tracked files match their commit.

`git status` is not asked: config and index flags can hide changes from it, and it runs clean filters.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
from collections.abc import Callable, Iterator
from functools import lru_cache

from heimdall.base.record import Record
from heimdall.reclaim.worktrees.git import git

SUBMODULE, SYMLINK, EXECUTABLE = "160000", "120000", "100755"
_CHUNK_BYTES = 1 << 20
_MAX_CONVERTED_BYTES = 16 << 20
_TREE_ROW = re.compile(r"(\d+) \w+ (\w+) +(\S+)\t([^\0]*)\0")
# The lines after the NUL are those of `--debug`. Should their form change, files are hashed instead.
_INDEX_ROW = re.compile(
    r"\? (?P<untracked>[^\0]*)\0|(?P<tag>\S) (?P<mode>\d+) (?P<id>\w+) (?P<stage>\d)\t(?P<path>[^\0]*)\0"
    r"(?:  ctime: (\d+):(\d+)\n  mtime: (\d+):(\d+)\n  dev: \d+\tino: (\d+)\n.*\n  size: (\d+).*\n)?"
)


class Blob(Record):
    mode: str
    id: str
    size_bytes: int | None


class Entry(Record):
    mode: str
    id: str
    is_skipped: bool
    seen: tuple[int, ...]  # ctime, mtime (seconds and nanoseconds each), inode and size when git last saw it clean


class Index(Record):
    entries: dict[str, Entry]
    untracked: list[str]  # and not ignored
    has_conflicts: bool
    written_ns: int


@lru_cache(maxsize=4)
def read_tree(git_dir: str, commit: str) -> dict[str, Blob]:
    rows = _TREE_ROW.findall(os.fsdecode(git(git_dir, "ls-tree", "-r", "-l", "-z", "--full-tree", commit)))
    return {path: Blob._make((mode, name, int(size) if size.isdigit() else None)) for mode, name, size, path in rows}


def read_index(git_dir: str, work_tree: str) -> Index:
    untracked = ("--others", "--exclude-standard", "--directory", "--no-empty-directory")
    listing = git(git_dir, "ls-files", "-z", "-t", "--stage", "--debug", *untracked, work_tree=work_tree)
    rows = list(_INDEX_ROW.finditer(os.fsdecode(listing)))
    entries = {
        row["path"]: Entry._make(
            (row["mode"], row["id"], row["tag"] == "S", tuple(map(int, filter(None, row.groups()[6:]))))
        )
        for row in rows
        if row["path"]
    }
    return Index(
        entries,
        [row["untracked"] for row in rows if row["untracked"]],
        any(row["stage"] not in (None, "0") for row in rows),
        os.stat(f"{git_dir}/index").st_mtime_ns,
    )


def first_staged(index: Index, tree: dict[str, Blob]) -> str | None:
    staged = (path for path, entry in index.entries.items() if entry[:2] != tree.get(path, ())[:2])
    return next(staged, None) or min(tree.keys() - index.entries.keys(), default=None)


def is_unchanged(path: str, info: os.stat_result, blob: Blob, index: Index, entry: Entry, has_modes: bool) -> bool:
    if blob.mode == SYMLINK and stat.S_ISLNK(info.st_mode):
        return _object_id(blob, os.fsencode(os.readlink(path))) == blob.id
    if not stat.S_ISREG(info.st_mode) or (has_modes and bool(info.st_mode & stat.S_IXUSR) != (blob.mode == EXECUTABLE)):
        return False
    now = (*divmod(info.st_ctime_ns, 10**9), *divmod(info.st_mtime_ns, 10**9), info.st_ino & 0xFFFFFFFF, info.st_size)
    if info.st_size == blob.size_bytes:
        # A file written in the same instant as the index could have changed unseen.
        untouched = now == entry.seen and max(info.st_mtime_ns, info.st_ctime_ns) < index.written_ns
        return untouched or _hash_file(path, _hasher(blob, info.st_size)) == blob.id
    # Checking out can convert a file. Only conversions that lose nothing are accepted.
    is_as_checked_out = entry.seen[-1:] == (info.st_size & 0xFFFFFFFF,)
    return is_as_checked_out and any(_object_id(blob, form) == blob.id for form in _stored_forms(path, info.st_size))


def _stored_forms(path: str, size_bytes: int) -> Iterator[bytes]:
    if size_bytes <= _MAX_CONVERTED_BYTES:
        with open(path, "rb") as file:
            yield file.read().replace(b"\r\n", b"\n")
    digest = _hash_file(path, hashlib.sha256())
    yield f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {size_bytes}\n".encode()


def _hasher(blob: Blob, size_bytes: int) -> hashlib._Hash:
    algorithm: Callable[[bytes], hashlib._Hash] = hashlib.sha1 if len(blob.id) == 40 else hashlib.sha256
    return algorithm(b"blob %d\0" % size_bytes)


def _object_id(blob: Blob, content: bytes) -> str:
    digest = _hasher(blob, len(content))
    digest.update(content)
    return digest.hexdigest()


def _hash_file(path: str, digest: hashlib._Hash) -> str:
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()

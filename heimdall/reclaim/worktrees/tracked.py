"""Whether tracked files match their commit.

`git status` is not asked: config and index flags can hide changes from it, and it runs clean filters.
"""

from __future__ import annotations

import hashlib
import os
import re
import stat
from collections.abc import Iterator

from heimdall.base.files import read_bytes_or_none
from heimdall.base.record import Record
from heimdall.reclaim.worktrees.git import git, git_lines

SUBMODULE, SYMLINK, EXECUTABLE = "160000", "120000", "100755"
_CHUNK_BYTES = 1 << 20
_MAX_CONVERTED_BYTES = 16 << 20
# The lines after the NUL are those of `--debug`. Should their form change, files are hashed instead.
_INDEX_ROW = re.compile(
    r"\? ([^\0]*)\0|(\S) (\d+) (\w+) \d\t([^\0]*)\0"
    r"(?:  ctime: (\S+)\n  mtime: (\S+)\n  dev: \d+\tino: (\d+)\n.*\n  size: (\d+).*\n)?"
)
_homes_without_filters: set[str | None] = set()  # Once that is seen, git need not be asked for each repository.
_CACHED_TREE = re.compile(rb"TREE.{4}\0\d+ \d+\n(.{32})", re.DOTALL)


class Entry(Record):
    mode: str
    id: str
    is_skipped: bool
    seen: tuple[str, str, str, str]  # ctime, mtime, inode and size when git last found the file clean


class Index(Record):
    entries: dict[str, Entry]
    untracked: list[str]  # and not ignored
    written_ns: int


def read_index(git_dir: str, work_tree: str) -> Index:
    index = Index({}, [], os.stat(f"{git_dir}/index").st_mtime_ns)
    others = ("--others", "--exclude-standard", "--directory", "--no-empty-directory")
    listing = git(git_dir, "ls-files", "-z", "-t", "--stage", "--debug", *others, work_tree=work_tree)
    for row in _INDEX_ROW.findall(os.fsdecode(listing)):
        if row[0]:
            index.untracked.append(row[0])
        else:
            index.entries[row[4]] = Entry._make((row[2], row[3], row[1] == "S", row[5:]))
    return index


def first_staged(git_dir: str, work_tree: str, commit: str) -> str | None:
    """A path where the index differs from the commit, conflicts included."""
    options = ("--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none")
    return (
        os.fsdecode(git(git_dir, "diff-index", *options, commit, "--", work_tree=work_tree)).partition("\0")[0] or None
    )


def trees_of(git_dir: str, commits: list[str]) -> dict[str, str]:
    if not commits:
        return {}
    request = [f"{commit}^{{tree}}" for commit in commits]
    return dict(zip(commits, git_lines(git_dir, "cat-file", "--batch-check=%(objectname)", stdin=request), strict=True))


def has_cached_tree(git_dir: str, tree: str) -> bool:
    """git drops the index's note of its tree whenever something is staged, so finding it saves starting git."""
    with open(f"{git_dir}/index", "rb") as index:
        note = _CACHED_TREE.search(index.read())
    return note is not None and note[1].hex().startswith(tree)


def has_lossy_filters(git_dir: str) -> bool:
    """A filter that strips notebook output makes git call a file clean that holds more than its commit does."""
    own = (read_bytes_or_none(f"{git_dir}/config", 1 << 20) or b"filter").lower()
    is_plain = b"filter" not in own and b"include" not in own and not os.path.exists(f"{git_dir}/config.worktree")
    if is_plain and os.environ.get("HOME") in _homes_without_filters:
        return False
    keys = os.fsdecode(git(git_dir, "config", "--list", "--name-only")).splitlines()
    has_one = any(key.startswith("filter.") and not key.startswith("filter.lfs.") for key in keys)
    if not has_one and not any(key.startswith("includeif.") for key in keys):
        _homes_without_filters.add(os.environ.get("HOME"))
    return has_one


def is_untouched(info: os.stat_result, entry: Entry, index: Index) -> bool:
    """By the file's times alone. One written in the same instant as the index could have changed unseen."""
    ctime, mtime = info.st_ctime_ns, info.st_mtime_ns
    times = (f"{ctime // 10**9}:{ctime % 10**9}", f"{mtime // 10**9}:{mtime % 10**9}")
    now = (*times, str(info.st_ino & 0xFFFFFFFF), str(info.st_size))
    return now == entry.seen and ctime < index.written_ns and mtime < index.written_ns


def has_same_content(path: str, info: os.stat_result, entry: Entry, has_modes: bool) -> bool:
    if entry.mode == SYMLINK and stat.S_ISLNK(info.st_mode):
        return _object_id(entry, os.fsencode(os.readlink(path))) == entry.id
    if not stat.S_ISREG(info.st_mode):
        return False
    if has_modes and bool(info.st_mode & stat.S_IXUSR) != (entry.mode == EXECUTABLE):
        return False
    if is_stored_as_it_is(path, info, entry):
        return True
    # Checking out can convert a file. Only conversions that lose nothing are accepted.
    is_as_checked_out = entry.seen[3] == str(info.st_size & 0xFFFFFFFF)
    return is_as_checked_out and any(_object_id(entry, form) == entry.id for form in _stored_forms(path, info.st_size))


def is_stored_as_it_is(path: str, info: os.stat_result, entry: Entry) -> bool:
    return _hash_file(path, _hasher(entry, info.st_size)) == entry.id


def _stored_forms(path: str, size_bytes: int) -> Iterator[bytes]:
    if size_bytes <= _MAX_CONVERTED_BYTES:
        with open(path, "rb") as file:
            yield file.read().replace(b"\r\n", b"\n")
    digest = _hash_file(path, hashlib.sha256())
    yield f"version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {size_bytes}\n".encode()


def _hasher(entry: Entry, size_bytes: int) -> hashlib._Hash:
    header = b"blob %d\0" % size_bytes
    return hashlib.sha1(header) if len(entry.id) == 40 else hashlib.sha256(header)


def _object_id(entry: Entry, content: bytes) -> str:
    digest = _hasher(entry, len(content))
    digest.update(content)
    return digest.hexdigest()


def _hash_file(path: str, digest: hashlib._Hash) -> str:
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(_CHUNK_BYTES):
            digest.update(chunk)
    return digest.hexdigest()

"""Whether git tracks a file, and keeping one out of `git add -A`."""

import os

from heimdall.base import project
from heimdall.base.files import program_on_path, read_bytes, read_text_or_none

_MOST_INDEX_BYTES = 64 << 20
_PLAIN_INDEX_HEADERS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
_NAME_LENGTH_BITS, _HAS_MORE_FLAGS = 0xFFF, 0x4000
_GIT_SECONDS = 2


def is_tracked(path: str, suffixes: tuple[str, ...] = ("",)) -> bool:
    """Whether the index lists the file now, with any of these suffixes. When that cannot be told, it does."""
    path = os.path.realpath(path)
    checkout = project.checkout_root(os.path.dirname(path))
    if checkout is None:
        return False
    names = [os.path.relpath(path, checkout) + suffix for suffix in suffixes]
    git_folder = project.git_folder(checkout)
    try:
        index = read_bytes(os.path.join(git_folder, "index"), _MOST_INDEX_BYTES)
        is_split = any(name.startswith("sharedindex.") for name in os.listdir(git_folder))
    except FileNotFoundError:
        return False
    except OSError:
        return _git_lists(checkout, names)
    if is_split or not index.startswith(_PLAIN_INDEX_HEADERS):
        return _git_lists(checkout, names)
    return any(_has_entry(index, os.fsencode(name)) for name in names)


def _has_entry(index: bytes, name: bytes) -> bool:
    """An entry's name follows 16 bits of flags that hold its length, and sometimes 16 more."""
    at = 0
    while (at := index.find(name + b"\0", at + 1)) > 0:
        last, first = int.from_bytes(index[at - 2 : at]), int.from_bytes(index[at - 4 : at - 2])
        if last & _NAME_LENGTH_BITS == len(name):
            return True
        if first & _HAS_MORE_FLAGS and first & _NAME_LENGTH_BITS == len(name):
            return True
    return False


def _git_lists(checkout: str, names: list[str]) -> bool:
    import subprocess

    if not (git := program_on_path("git")):
        return True
    command = [git, "--literal-pathspecs", "-c", "core.fsmonitor=false", "-C", checkout, "ls-files", "--", *names]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=_GIT_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return True
    return bool(done.stdout)


def make_ignored_folder(folder: str) -> None:
    """A private folder that git and npm pass over wherever it lies, since it holds its own rule."""
    os.makedirs(folder, mode=0o700, exist_ok=True)
    try:
        descriptor = os.open(os.path.join(folder, ".gitignore"), os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except FileExistsError:
        return
    with open(descriptor, "wb") as file:
        file.write(b"*\n")


def remove_ignored_folder(folder: str) -> None:
    """Only if it holds nothing but its rule."""
    rule = os.path.join(folder, ".gitignore")
    try:
        if os.listdir(folder) == [".gitignore"] and not is_tracked(rule):
            os.unlink(rule)
            try:
                os.rmdir(folder)
            except OSError:
                make_ignored_folder(folder)  # A file has just arrived.
    except OSError:
        pass


def exclude(path: str, suffixes: tuple[str, ...] = ("",)) -> None:
    """List the file in the repository's `info/exclude`, which is not tracked. Failing to is no reason to stop."""
    path = os.path.realpath(path)
    checkout = project.checkout_root(os.path.dirname(path))
    if checkout is None:
        return
    info = os.path.join(project.common_git_folder(checkout), "info")
    rules = os.path.join(info, "exclude")
    present = read_text_or_none(rules) or ""
    pattern = "/" + "".join(map(_literal, os.path.relpath(path, checkout)))
    missing = [pattern + suffix for suffix in suffixes if pattern + suffix not in present.splitlines()]
    if not missing:
        return
    separator = "\n" if present and not present.endswith("\n") else ""
    try:
        if not os.path.isdir(info):
            os.mkdir(info)
        with open(rules, "ab") as file:
            file.write(os.fsencode(separator + "\n".join(missing) + "\n"))
    except OSError:
        pass


def _literal(char: str) -> str:
    if char in "\r\n":
        return "?"
    return "\\" + char if char in "\\*?[ " else char

"""Where a project's store is, and keeping it out of git."""

import os

from heimdall import settings
from heimdall.base import project
from heimdall.base.files import read_text_or_none

FILE_NAME = "memory.db"
_COMPANION_SUFFIXES = ("", "-wal", "-shm", "-journal")


def project_store(folder: str) -> str | None:
    """The store for work done in this folder, or None outside a project. The file may not exist yet."""
    if named := settings.MEMORY_DB.given():
        return os.path.join(folder, os.path.expanduser(named))
    local = os.path.join(folder, FILE_NAME)
    if os.path.lexists(local):
        return local
    root = project.project_root(folder)
    return root and os.path.join(root, FILE_NAME)


def find_store(folder: str) -> str:
    """Like `project_store`, but a folder outside any project keeps a store of its own."""
    return project_store(folder) or os.path.join(folder, FILE_NAME)


def hide_from_git(path: str) -> None:
    """List the store in the repository's `info/exclude`, which is not tracked. Failing to is no reason to stop."""
    path = os.path.realpath(path)
    checkout = project.checkout_root(os.path.dirname(path))
    if checkout is None:
        return
    info = os.path.join(project.common_git_folder(checkout), "info")
    exclude = os.path.join(info, "exclude")
    present = read_text_or_none(exclude) or ""
    pattern = "/" + "".join(map(_literal, os.path.relpath(path, checkout)))
    missing = [pattern + suffix for suffix in _COMPANION_SUFFIXES if pattern + suffix not in present.splitlines()]
    if not missing:
        return
    separator = "\n" if present and not present.endswith("\n") else ""
    try:
        if not os.path.isdir(info):
            os.mkdir(info)
        with open(exclude, "ab") as file:
            file.write(os.fsencode(separator + "\n".join(missing) + "\n"))
    except OSError:
        pass


def _literal(char: str) -> str:
    if char in "\r\n":
        return "?"
    return "\\" + char if char in "\\*?[ " else char

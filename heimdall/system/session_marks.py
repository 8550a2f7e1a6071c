"""What stands in for a live session's record on a full disk: empty files, whose names say what the session uses."""

from __future__ import annotations

import os
import time

from heimdall.base.files import paths_in
from heimdall.system.session_records import LiveSession, file_name, records_folder

_ENDING = ".use"
_MAX_SUBAGENT_CHARS = 100


def digest(text: str) -> str:
    """Stands for a path or a name. Two that share one only keep more."""
    import zlib  # Marks are rare, and the watcher has no memory to spare.

    return f"{zlib.crc32(os.fsencode(text.lower())):08x}"


def leave_marks(entry: LiveSession, folder: str, subagent: str) -> None:
    """A worktree's time is set too: that needs not even an inode, and keeps it until it has been idle again."""
    uses = [("", _short(subagent))] if subagent else []
    while folder:
        if os.path.isfile(f"{folder}/.git"):
            uses.append((digest(folder), ""))
            try:
                os.utime(folder)
            except OSError:
                pass
        folder = folder.rpartition("/")[0]
    for use in uses:
        path = f"{records_folder()}/{','.join((*_owner(entry), *use))}{_ENDING}"
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600))
        os.utime(path)


def read_marks() -> dict[str, tuple[LiveSession, float]]:
    """By path, each with its age in seconds. The session and the folders are digests."""
    marks, here = {}, os.uname().nodename
    for path in paths_in(records_folder(), _ENDING):
        try:
            host, session, machine, space, pid, start, folder, subagent = _fields(path)
            uses = [folder] if folder else [], [subagent] if subagent else []
            entry = LiveSession(
                host, session, here if machine == digest(here) else "", space, int(pid), int(start), *uses
            )
            marks[path] = entry, time.time() - os.lstat(path).st_mtime
        except (OSError, ValueError):
            continue
    return marks


def remove_marks(entry: LiveSession, subagent: str = "") -> None:
    """All those of a session in one host process, or only that of one of its sub-agents."""
    owner = _owner(entry)
    for path in paths_in(records_folder(), _ENDING):
        fields = _fields(path)
        if fields[: len(owner)] == owner and (not subagent or fields[-1] == _short(subagent)):
            os.unlink(path)


def _owner(entry: LiveSession) -> list[str]:
    return [
        entry.host,
        digest(file_name(entry.session)),
        digest(entry.machine),
        entry.space,
        str(entry.pid),
        str(entry.start),
    ]


def _short(subagent: str) -> str:
    return file_name(subagent)[:_MAX_SUBAGENT_CHARS]


def _fields(path: str) -> list[str]:
    return os.path.basename(path).removesuffix(_ENDING).split(",")

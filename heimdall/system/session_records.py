"""The stored record of a live session: a file for each, in which every host process that runs it has an entry.

Every hook call asks `is_recorded`, so this module loads nothing that the hook has not loaded already.
"""

from __future__ import annotations

import os
import time

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.record import Record
from heimdall.system import IS_MACOS

FORMAT_VERSION = 1
ENDING = ".session"
MAX_BYTES = 4 << 20
# A record's age says when its session was last heard from, to within this.
_REFRESH_SECONDS = 3600
_MAX_NAME_CHARS = 120
_MOST_ANCESTORS = 32


class LiveSession(Record):
    """A session in one host process. One that is resumed while the first still runs has two."""

    host: str
    session: str
    machine: str
    space: str  # the boot and the pid namespace
    pid: int  # 0 when the host's process could not be told
    start: int
    folders: list[str]  # real paths
    subagents: list[str]  # the ids of those at work


def records_folder() -> str:
    return settings.home_path("live")


def record_path(host: str, session: str) -> str:
    return f"{records_folder()}/{file_stem(host, session)}{ENDING}"


def notices_box(host: str, session: str) -> str:
    """Where the watcher leaves word for this session."""
    return f"{settings.home_path('notices')}/{file_stem(host, session)}"


def session_name(host: str, session: str) -> str:
    """As tickets, paused jobs and incidents hold it."""
    return f"{host} {session}" if host else ""


def host_and_session(name: str) -> tuple[str, str]:
    host, _, session = name.partition(" ")
    return host, session


def file_stem(host: str, session: str) -> str:
    return f"{host}-{file_name(session)}"


def split_stem(stem: str) -> tuple[str, str]:
    """The host, and the session as `file_name` gave it."""
    host, _, session = stem.partition("-")
    return host, session


def file_name(session: str) -> str:
    """A session's id, or a digest of one that would not do as a name."""
    if session.isascii() and session.replace("-", "").replace("_", "").isalnum() and len(session) <= _MAX_NAME_CHARS:
        return session
    import hashlib

    return hashlib.sha256(session.encode(errors="backslashreplace")).hexdigest()


def encode(entries: list[LiveSession]) -> bytes:
    return fastjson.dumps({"version": FORMAT_VERSION, "entries": [entry._asdict() for entry in entries]}).encode()


def read_record(path: str) -> tuple[list[LiveSession], float]:
    """The entries, and the record's age in seconds. Raises OSError, or ValueError if it is not understood."""
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        info = os.fstat(descriptor)
        stored = fastjson.loads(os.read(descriptor, min(info.st_size, MAX_BYTES)))
    finally:
        os.close(descriptor)
    try:
        entries = [LiveSession._make([entry[field] for field in LiveSession._fields]) for entry in stored["entries"]]
        if stored["version"] == FORMAT_VERSION and all(map(_is_well_formed, entries)):
            return entries, time.time() - info.st_mtime
    except (LookupError, TypeError):
        pass
    raise ValueError("it is not a record of this version")


def _is_well_formed(entry: LiveSession) -> bool:
    has_its_types = tuple(map(type, entry)) == (str, str, str, str, int, int, list, list)
    return has_its_types and {*map(type, entry.folders + entry.subagents)} <= {str}


def is_recorded(host: str, session: str, folder: str, subagent: str) -> bool:
    """Whether the record already says this much, of the host process that started this hook."""
    try:
        entries, age_seconds = read_record(record_path(host, session))
    except (OSError, ValueError):
        return False
    return age_seconds < _REFRESH_SECONDS and any(
        (not folder or folder in entry.folders) and (not subagent or subagent in entry.subagents) and _runs_us(entry)
        for entry in entries
    )


def _runs_us(entry: LiveSession) -> bool:
    """The process readers would cost more to load than all the rest. On macOS it is enough that the host lives."""
    try:
        if IS_MACOS:
            return entry.pid > 0 and os.getpgid(entry.pid) > 0
        pid = os.getppid()
        for _ in range(_MOST_ANCESTORS):
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as stat:
                fields = stat.read(1024).rpartition(b")")[2].split()
            if pid == entry.pid:
                return int(fields[19]) == entry.start
            pid = int(fields[1])
    except (OSError, ValueError, IndexError, OverflowError):
        pass
    return False

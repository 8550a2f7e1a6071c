"""The lists of running sessions that hosts keep themselves. They can be stale, so they may only ever spare."""

import os

from heimdall.base import fastjson
from heimdall.base.files import read_text_or_none
from heimdall.base.record import Record
from heimdall.base.text import whole_number
from heimdall.known.hosts import ALL_HOSTS
from heimdall.system.mounts import answers
from heimdall.system.processes.record import is_pid


class ListedSession(Record):
    session: str
    pid: int
    start: int | None  # on macOS it is listed as a date, which is not read
    folder: str


def read_listed_sessions() -> list[ListedSession] | None:
    """None when a list is on a mount that does not answer."""
    lists = [os.path.abspath(host.folder(name)) for host in ALL_HOSTS if (name := host.folders.session_list)]
    if not all(map(answers, lists)):
        return None
    readable = (folder for folder in lists if os.path.isdir(folder) and os.access(folder, os.R_OK))
    return [entry for folder in readable for name in os.listdir(folder) if (entry := _read(f"{folder}/{name}"))]


def _read(path: str) -> ListedSession | None:
    try:
        entry = fastjson.loads(read_text_or_none(path, 1 << 16) or "")
        session, pid = str(entry["sessionId"]), int(entry["pid"])
    except (ValueError, KeyError, TypeError, OverflowError):
        return None
    folder = str(entry.get("cwd", "")).partition("\0")[0]
    return ListedSession(session, pid, whole_number(str(entry.get("procStart"))), folder) if is_pid(pid) else None

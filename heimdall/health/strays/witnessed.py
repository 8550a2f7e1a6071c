"""The processes that the watcher saw a session start. They need carry no marker."""

import os

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.files import read_bytes_or_none, write_atomically
from heimdall.base.record import Record
from heimdall.system.processes.space import boot_and_namespace, session_space

FORMAT_VERSION = 1
MOST_PROCESSES = 2000
_MAX_BYTES = 1 << 20


class Witnessed(Record):
    pid: int
    start: int
    host: str
    owner_pid: int
    owner_start: int


def witnessed_folder() -> str:
    return settings.home_path("started")


def read_witnessed() -> dict[tuple[int, int], Witnessed]:
    """By pid and start."""
    path, space = _path_and_space()
    try:
        stored = fastjson.loads(read_bytes_or_none(path, _MAX_BYTES) or b"{}")
        found = [Witnessed(*row) for row in stored["processes"]] if str(stored["space"]).rstrip() == space else []
    except (ValueError, LookupError, TypeError):
        return {}
    return {(entry.pid, entry.start): entry for entry in found if [*map(type, entry)] == [int, int, str, int, int]}


def write_witnessed(entries: list[Witnessed]) -> None:
    """Raises OSError."""
    path, space = _path_and_space()
    if entries:
        settings.make_private_folder(witnessed_folder())
        write_atomically(
            path, fastjson.dumps({"version": FORMAT_VERSION, "space": space, "processes": entries}).encode()
        )
    elif os.path.lexists(path):
        os.unlink(path)


def _path_and_space() -> tuple[str, str]:
    space = session_space()
    return f"{witnessed_folder()}/{''.join(filter(str.isdigit, boot_and_namespace(space)[1])) or 0}.json", space

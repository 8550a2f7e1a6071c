"""Which process owns each agent session, as the hook recorded it at the session's start."""

import os

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.journal import append_lines, read_objects
from heimdall.base.record import Record
from heimdall.known.commands import Command, started_command
from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import lineage, platform_source
from heimdall.system.processes.table import ProcessTable

FORMAT_VERSION = 1
MAX_BYTES = 256 << 10
_FILE_NAME = "owners.jsonl"
_MAX_SESSION_ID = 200


class Owner(Record):
    pid: int
    start: int
    host: str


def _pid_space() -> str:
    """Empty on macOS, whose start times are dates."""
    return Procfs().boot_and_namespaces("pid").rstrip()


def record_owner(session_id: str, host: str) -> None:
    """Call it from the hook. Raises OSError when it cannot be stored."""
    owner = _find_owner()
    if owner and 0 < len(session_id) <= _MAX_SESSION_ID:
        entry = {"version": FORMAT_VERSION, "session": session_id, "space": _pid_space()}
        line = fastjson.dumps(entry | Owner(owner.pid, owner.start, host)._asdict())
        append_lines(settings.home_path(_FILE_NAME), f"{line}\n".encode(), MAX_BYTES)


def _find_owner() -> Process | None:
    source = platform_source()
    ancestors = lineage(os.getppid(), source.read)
    table = ProcessTable(ancestors, source, os.getpid())
    lasting = (ancestor for ancestor in ancestors if not _is_go_between(table.command(ancestor)))
    return next(filter(table.agent, ancestors), None) or next(lasting, None)


def _is_go_between(command: Command) -> bool:
    """Hosts start a hook through these. They end with the hook, so they are never the owner."""
    return command.interpreter == "sh" or started_command(command.program, command.argv[1:]) is not None


def read_owners() -> dict[str, list[Owner]]:
    """By session id. A resumed session has had several."""
    owners: dict[str, list[Owner]] = {}
    space = _pid_space()
    try:
        entries = read_objects(settings.home_path(_FILE_NAME), MAX_BYTES)
    except OSError:
        return owners
    for entry in entries:
        pid, start = entry.get("pid"), entry.get("start")
        if entry.get("space") == space and isinstance(pid, int) and isinstance(start, int):
            owners.setdefault(str(entry.get("session")), []).append(Owner(pid, start, str(entry.get("host"))))
    return owners

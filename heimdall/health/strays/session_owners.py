"""Which process owns each agent session, from its start. Unlike the live record, this outlasts the session."""

from heimdall import settings
from heimdall.base.journal import append_object, read_objects
from heimdall.base.record import Record
from heimdall.system.live_sessions import find_host_process
from heimdall.system.processes.space import session_space

FORMAT_VERSION = 1
MAX_BYTES = 256 << 10
_FILE_NAME = "owners.jsonl"
_MAX_SESSION_ID = 200


class Owner(Record):
    pid: int
    start: int
    host: str


def record_owner(session_id: str, host: str) -> None:
    """Call it from the hook. Raises OSError when it cannot be stored."""
    owner = find_host_process()
    if owner and 0 < len(session_id) <= _MAX_SESSION_ID:
        entry = {"version": FORMAT_VERSION, "session": session_id, "space": session_space()}
        append_object(settings.home_path(_FILE_NAME), entry | Owner(owner.pid, owner.start, host)._asdict(), MAX_BYTES)


def read_owners() -> dict[str, list[Owner]]:
    """By session id. A resumed session has had several."""
    owners: dict[str, list[Owner]] = {}
    space = session_space()
    try:
        entries = read_objects(settings.home_path(_FILE_NAME), MAX_BYTES)
    except OSError:
        return owners
    for entry in entries:
        pid, start = entry.get("pid"), entry.get("start")
        if entry.get("space") == space and isinstance(pid, int) and isinstance(start, int):
            owners.setdefault(str(entry.get("session")), []).append(Owner(pid, start, str(entry.get("host"))))
    return owners

"""The audit log: one JSON line for every kill, pause and deletion, in `$HEIMDALL_HOME/audit.jsonl`."""

from __future__ import annotations

import time

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.errors import describe
from heimdall.base.journal import append_lines, read_objects
from heimdall.base.units import utc_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT_VERSION = 1
MAX_BYTES = 4 << 20
COMMAND_WIDTH = 500  # of a command line in an entry
_KEPT_RESTORE_LINES = 500
_RESTORE_KEY = b',"restore":'


def audit_path() -> str:
    return settings.home_path("audit.jsonl")


class AuditLog:
    """Never raises: a full disk is when cleaning matters most. `failure` says why lines were lost."""

    def __init__(self, command: str) -> None:
        self._command = command
        self.run = f"{time.time_ns():020}"  # names this run, and sorts by time
        self.failure: str | None = None

    def record(self, event: str, entries: list[dict[str, object]]) -> None:
        """Append a line for each entry; all have the same keys. `event` is what happened: `killed`, `deleted`."""
        if not entries:
            return
        timestamp = utc_stamp()
        common = {"version": FORMAT_VERSION, "timestamp": timestamp, "event": event, "command": self._command}
        # Encoding all the values in one call takes half as long as a call for each line.
        keys = list(entries[0])
        line = fastjson.dumps(common)[:-1].replace("%", "%%") + "".join(f',"{key}":%s' for key in keys) + "}\n"
        lines = line * len(entries) % tuple(fastjson.dumps_each([entry[key] for entry in entries for key in keys]))
        try:
            append_lines(audit_path(), lines.encode(), MAX_BYTES, _restore_lines)
        except OSError as error:
            self.failure = f"the audit log could not be written ({describe(error)})"


def _restore_lines(older: bytes) -> bytes:
    """A flood of temp files must not push out the commands that bring worktrees back."""
    lines = older.splitlines(keepends=True) if _RESTORE_KEY in older else []
    return b"".join([line for line in lines if _RESTORE_KEY in line][-_KEPT_RESTORE_LINES:])


def read_entries() -> list[dict[str, Any]]:
    return [entry for entry in read_objects(audit_path(), MAX_BYTES) if "event" in entry]

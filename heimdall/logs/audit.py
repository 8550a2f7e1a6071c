"""The audit log: one JSON line for every kill and deletion, in `$HEIMDALL_HOME/audit.jsonl`."""

from __future__ import annotations

import fcntl
import os

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.errors import describe
from heimdall.base.files import read_bytes, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT_VERSION = 1
MAX_BYTES = 4 << 20
# A flood of temp files must not push out the commands that bring worktrees back.
_KEPT_RESTORE_LINES = 500
_RESTORE_KEY = b',"restore":'


def audit_path() -> str:
    return settings.home_path("audit.jsonl")


class AuditLog:
    """Never raises: a full disk is when cleaning matters most. `failure` says why lines were lost."""

    def __init__(self, command: str) -> None:
        self._command = command
        self.failure: str | None = None

    def record(self, event: str, entries: list[dict[str, object]]) -> None:
        """Append a line for each entry. `event` is what happened to them: `killed`, `deleted`, `shortened`."""
        if not entries:
            return
        import structlog

        common = {"version": FORMAT_VERSION, "event": event, "command": self._command}
        stamped = structlog.processors.TimeStamper(fmt="iso")(None, event, common)
        render = structlog.processors.JSONRenderer(lambda fields, **_: fastjson.dumps(fields))
        lines = "".join(f"{render(None, event, {**stamped, **entry})!s}\n" for entry in entries)
        try:
            _append(lines.encode())
        except OSError as error:
            self.failure = f"the audit log could not be written ({describe(error)})"


def _append(lines: bytes) -> None:
    path = audit_path()
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    while True:
        with open(path, "a+b", buffering=0, opener=_open_private) as log:
            fcntl.flock(log, fcntl.LOCK_EX)
            info = os.fstat(log.fileno())
            if info.st_nlink == 0:
                continue  # Another run trimmed it while we waited.
            if info.st_size and os.pread(log.fileno(), 1, info.st_size - 1) != b"\n":
                lines = b"\n" + lines  # A full disk or a kill cut the last line short.
            if info.st_size + len(lines) > MAX_BYTES:
                start = max(info.st_size - MAX_BYTES, 0)
                write_atomically(path, _trimmed(os.pread(log.fileno(), MAX_BYTES, start) + lines))
                return
            while lines:
                lines = lines[log.write(lines) :]
            return


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)


def _trimmed(content: bytes) -> bytes:
    cut = content.find(b"\n", max(len(content) - MAX_BYTES // 2, 0)) + 1
    older = content[:cut].splitlines(keepends=True) if content.find(_RESTORE_KEY, 0, cut) >= 0 else []
    return b"".join([line for line in older if _RESTORE_KEY in line][-_KEPT_RESTORE_LINES:]) + content[cut:]


def read_entries() -> list[dict[str, Any]]:
    """Oldest first. A line that was cut short is left out."""
    try:
        content = read_bytes(audit_path(), 4 * MAX_BYTES)
    except FileNotFoundError:
        return []
    entries = []
    for line in content.splitlines():
        try:
            entry = fastjson.loads(line)
        except ValueError:
            continue
        if isinstance(entry, dict) and "event" in entry:
            entries.append(entry)
    return entries

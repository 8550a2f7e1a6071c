"""What happened in a session, a JSON line at a time. Hot calls add to a trail without a lock."""

from __future__ import annotations

import os
import time

from heimdall import settings
from heimdall.base import fastjson
from heimdall.system.session_records import file_stem, split_stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from heimdall.hosts.formats.events import Event

    # It has `version`, `time_ns`, `session` and the agent's `folder`, and the keys of its kind.
    Entry = dict[str, Any]

FORMAT_VERSION = 1
ENDING = ".jsonl"
# The files that it wrote; its failed commands and the calls after them; what the hook told it.
EDITS, CALLS, TOLD = KINDS = "edits", "calls", "told"
READ_BYTES = 1 << 18


def folder_of(kind: str) -> str:
    return settings.home_path(settings.HOOK_FOLDER, kind)


def path_of(kind: str, host: str, session: str) -> str:
    return f"{folder_of(kind)}/{file_stem(host, session)}{ENDING}"


def paths_of(kind: str) -> list[str]:
    folder = folder_of(kind)
    try:
        return [f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(ENDING)]
    except OSError:
        return []


def host_of(path: str) -> str:
    return split_stem(os.path.basename(path))[0]


def add(kind: str, event: Event, /, **fields: object) -> None:
    append(path_of(kind, event.host.name, event.session), {"session": event.session, "folder": event.folder, **fields})


def append(path: str, fields: dict[str, object]) -> None:
    """The line break comes first, so that a line which a full disk cut short spoils no other."""
    line = b"\n" + fastjson.dumps({"version": FORMAT_VERSION, "time_ns": time.time_ns(), **fields}).encode()
    flags = os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        descriptor = os.open(path, flags, 0o600)
    except FileNotFoundError:
        settings.make_private_folder(os.path.dirname(path))
        descriptor = os.open(path, flags, 0o600)
    try:
        os.write(descriptor, line)
    finally:
        os.close(descriptor)


def last_lines(path: str, most_bytes: int = READ_BYTES) -> list[bytes]:
    from heimdall.base.files import read_tail  # A hot call only appends.

    return read_tail(path, most_bytes).splitlines()


def read(path: str, /, **types: type) -> list[Entry]:
    """The latest entries that have these keys, oldest first."""
    return [entry for line in last_lines(path) if (entry := parse(line, **types))]


def parse(line: bytes, **types: type) -> Entry | None:
    try:
        entry = fastjson.loads(line)
    except ValueError:
        return None
    is_known = isinstance(entry, dict) and entry.get("version") == FORMAT_VERSION
    wanted = {"time_ns": int, "session": str, "folder": str, **types}
    is_typed = is_known and all(type(entry.get(key)) is kind for key, kind in wanted.items())
    return entry if is_typed and 0 <= entry["time_ns"] < 1 << 63 and "\0" not in entry["folder"] else None

"""What the hook must remember from one event of a session to the next: a small locked JSON file."""

from __future__ import annotations

import fcntl
import os
import stat
import time

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.files import read_bytes_or_none
from heimdall.hosts.formats.answers import Said
from heimdall.known.hosts import HOSTS
from heimdall.system.session_records import file_stem, split_stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from heimdall.hosts.formats.events import Event

FORMAT_VERSION = 2
KEPT_SECONDS = 14 * 86400
_MAX_BYTES = 8 << 20


class SessionState:
    """`with SessionState(host, session) as state:` holds the lock, and saves at the end. Do nothing slow inside."""

    def __init__(self, host: str, session: str) -> None:
        self._path = os.path.join(sessions_folder(), f"{file_stem(host, session)}.json")
        self._stored = b""
        self._is_saved = False
        self.ended = False
        self.host, self.session = host, session
        # The fields of `memory.turns.Turns`, and its rows that have yet to reach the outbox.
        self.turns: dict[str, Any] = {}
        self.unsent: list[list[Any]] = []
        # For each store that the session used, the rows that prompts have brought up. Read with `rows_shown`.
        self.shown: dict[str, list[Any]] = {}
        # When the model last lost the session's earlier exchanges, as a stored time.
        self.compacted = ""
        # When each sub-agent was allowed, by tool call; and when it started, by its own id.
        self.launching: dict[str, float] = {}
        self.running: dict[str, float] = {}
        self.stopped: list[str] = []
        # Text that a host would have dropped, kept for the next prompt.
        self.notice = ""
        # A message for the user, kept for a host that shows one only at a turn's end.
        self.message = ""

    def __enter__(self) -> SessionState:
        flags = os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            self._descriptor = os.open(self._path, flags, 0o600)
        except FileNotFoundError:
            settings.make_private_folder(sessions_folder())
            self._descriptor = os.open(self._path, flags, 0o600)
        try:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            self._stored = os.pread(self._descriptor, min(os.fstat(self._descriptor).st_size, _MAX_BYTES), 0)
        except OSError:
            os.close(self._descriptor)
            raise
        self._load()
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        try:
            if kind is None:
                self.save()
        finally:
            os.close(self._descriptor)

    def save(self) -> None:
        content = fastjson.dumps({"version": FORMAT_VERSION, **self._fields()}).encode()
        if content == self._stored:
            return
        # Room first, so that a full disk leaves what was there.
        room = len(self._stored)
        while room < len(content):
            room += os.pwrite(self._descriptor, b" " * (len(content) - room), room)
        # One padded write, so that the file is whole at whatever point the deadline ends the process.
        os.pwrite(self._descriptor, content.ljust(room), 0)
        os.ftruncate(self._descriptor, len(content))
        self._stored, self._is_saved = content, True

    def peek(self) -> SessionState:
        """Another session's state as it is now, with no lock. It is not to be saved."""
        self._stored = read_bytes_or_none(self._path, _MAX_BYTES) or b""
        self._load()
        return self

    def rows_shown(self, store: str) -> set[tuple[str, int]]:
        """Each as its kind and id. An earlier release wrote bare ids, which are insights'."""
        rows = (row if isinstance(row, list) else ["insight", row] for row in self.shown.get(store, ()))
        return {(str(row[0]), int(row[1])) for row in rows if list(map(type, row)) == [str, int]}

    def is_saved(self) -> bool:
        return self._is_saved

    def backdate(self, changed: float) -> None:
        """Another session's visit does not put off its expiry."""
        os.utime(self._path, (changed, changed), follow_symlinks=False)

    @property
    def path(self) -> str:
        return self._path

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def _fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _load(self) -> None:
        stored = _parse(self._stored)
        for name, default in self._fields().items():
            if type(stored.get(name)) is type(default):
                setattr(self, name, stored[name])


def _parse(content: bytes) -> dict[str, Any]:
    """A file that is damaged reads as a new session."""
    try:
        stored = fastjson.loads(content) if content else None
        if not isinstance(stored, dict):
            return {}
        return stored | {"turns": _turns_of_version_1(stored)} if stored.get("version") == 1 else stored
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _turns_of_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    prompt, latest, closed = stored.get("prompt"), stored.get("latest", {}), stored.get("closed_turns", [])
    return {
        "waiting": [[prompt["text"], prompt["turn"], prompt["store"]]] if prompt else [],
        "closed": closed,
        "turn": closed[-1] if closed and "fingerprint" in latest else "",
        "store": latest.get("store") or "",
        "replies": [latest["fingerprint"]] if "fingerprint" in latest else [],
        "tokens": latest.get("tokens") or 0,
        "is_reply_due": bool(stored.get("notified")),
    }


def host_of(session: str) -> str:
    """Empty for a session that the hook has not seen lately."""
    return next((host for host in HOSTS if SessionState(host, session).exists()), "")


def unfinished_sessions() -> list[tuple[SessionState, float]]:
    """Those that hold text which is in no outbox yet, each with the time of its last change."""
    folder, found = sessions_folder(), []
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        path = f"{folder}/{name}"
        content = (name.endswith(".json") and read_bytes_or_none(path, _MAX_BYTES)) or b""
        # Nearly all are finished, and need not be parsed.
        if any(mark in content for mark in (b'"waiting":[[', b'"unsent":[[', b'"prompt":{"')):
            host, session = split_stem(name.removesuffix(".json"))
            try:
                found.append((SessionState(host, str(_parse(content).get("session", session))), os.stat(path).st_mtime))
            except FileNotFoundError:
                continue  # It expired meanwhile.
    return found


def begin(event: Event) -> None:
    _reset(event, ended=False)
    # A state outlives its session's end, because the session may be resumed.
    remove_expired(sessions_folder())
    remove_expired(outbox_folder())


def end(event: Event) -> None:
    _reset(event, ended=True)


def take_notice(event: Event) -> str:
    """What the host would have dropped before a tool call, to be said now."""
    state = SessionState(event.host.name, event.session)
    if not (event.host.hooks.drops_pre_tool_context and state.exists()):
        return ""
    with state:
        notice, state.notice = state.notice, ""
    return notice


def tell_user(event: Event, said: Said, message: str) -> Said:
    """`said` with this message; or without, where the host would not show it now."""
    if event.host.hooks.shows_messages_only_at_stop:
        with SessionState(event.host.name, event.session) as state:
            state.message = message
    else:
        said.for_user = message
    return said


def take_message(event: Event) -> Said:
    said, state = Said(), SessionState(event.host.name, event.session)
    if event.host.hooks.shows_messages_only_at_stop and state.exists():
        with state:
            said.for_user, state.message = state.message, ""
    return said


def _reset(event: Event, ended: bool) -> None:
    with SessionState(event.host.name, event.session) as state:
        state.ended = ended
        # Compaction happens in the middle of a turn, with its sub-agents still at work.
        if not event.is_compaction:
            state.launching, state.running, state.notice = {}, {}, ""
        else:
            from heimdall.memory import clock

            state.compacted = clock.now()


def outbox_folder() -> str:
    return settings.home_path(settings.HOOK_FOLDER, "outbox")


def sessions_folder() -> str:
    return settings.home_path(settings.HOOK_FOLDER, "sessions")


def remove_expired(folder: str) -> None:
    """Delete the user's own old records in one of the hook's folders, and nothing that a link leads to."""
    oldest = time.time() - KEPT_SECONDS
    try:
        handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return
    try:
        for name in os.listdir(handle):
            try:
                info = os.lstat(name, dir_fd=handle)
                is_own = stat.S_ISREG(info.st_mode) and info.st_uid == os.geteuid()
                if is_own and name.endswith((".json", ".jsonl")) and info.st_mtime < oldest:
                    os.unlink(name, dir_fd=handle)
            except FileNotFoundError:
                continue  # Another hook is doing the same.
    finally:
        os.close(handle)

"""What the hook must remember from one event of a session to the next: a small locked JSON file."""

from __future__ import annotations

import fcntl
import os
import stat
import time

from heimdall import settings
from heimdall.base import fastjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from heimdall.hosts.formats.events import Event

FORMAT_VERSION = 1
KEPT_SECONDS = 14 * 86400
_MAX_BYTES = 8 << 20
_MAX_NAME_CHARS = 120


class SessionState:
    """`with SessionState(host, session) as state:` holds the lock, and saves at the end. Do nothing slow inside."""

    def __init__(self, host: str, session: str) -> None:
        self._path = os.path.join(sessions_folder(), f"{host}-{_file_name(session)}.json")
        self._stored = b""
        self.ended = False
        # The prompt that awaits its reply: its `text`, `turn` and `store`.
        self.prompt: dict[str, str] = {}
        # The latest prompt's `store`; once it is answered, its last reply's `fingerprint` and the `tokens` logged.
        self.latest: dict[str, Any] = {}
        # Whether background work has reported back since the last reply.
        self.notified = False
        # Recent turns that have nothing left to log.
        self.closed_turns: list[str] = []
        # For each store that the session used, the insights that prompts have brought up.
        self.shown: dict[str, list[int]] = {}
        # When each sub-agent was allowed, by tool call; and when it started, by its own id.
        self.launching: dict[str, float] = {}
        self.running: dict[str, float] = {}
        self.stopped: list[str] = []
        # Text that a host would have dropped, kept for the next prompt.
        self.notice = ""

    def __enter__(self) -> SessionState:
        flags = os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            self._descriptor = os.open(self._path, flags, 0o600)
        except FileNotFoundError:
            make_private_folder(sessions_folder())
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
            content = fastjson.dumps({"version": FORMAT_VERSION, **self._fields()}).encode()
            if kind is None and content != self._stored:
                # One padded write, so that the file is whole at whatever point the deadline ends the process.
                os.pwrite(self._descriptor, content.ljust(len(self._stored)), 0)
                os.ftruncate(self._descriptor, len(content))
        finally:
            os.close(self._descriptor)

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def _fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def _load(self) -> None:
        """A file that a full disk cut short reads as a new session."""
        try:
            stored = fastjson.loads(self._stored) if self._stored else None
        except ValueError:
            return
        for name, default in self._fields().items():
            if isinstance(stored, dict) and type(stored.get(name)) is type(default):
                setattr(self, name, stored[name])


def begin(event: Event) -> None:
    _reset(event, ended=False)
    # A state outlives its session's end, because the session may be resumed.
    _remove_expired(sessions_folder())
    _remove_expired(outbox_folder())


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


def _reset(event: Event, ended: bool) -> None:
    with SessionState(event.host.name, event.session) as state:
        state.ended = ended
        # Compaction happens in the middle of a turn, with its sub-agents still at work.
        if event.text("source") != "compact":
            state.prompt, state.launching, state.running, state.notice = {}, {}, {}, ""


def outbox_folder() -> str:
    return settings.home_path("hook", "outbox")


def sessions_folder() -> str:
    return settings.home_path("hook", "sessions")


def make_private_folder(path: str) -> None:
    os.makedirs(settings.HOME.get(), mode=0o700, exist_ok=True)
    os.makedirs(path, mode=0o700, exist_ok=True)


def _remove_expired(folder: str) -> None:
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
                is_record = name.endswith(".json") and stat.S_ISREG(info.st_mode) and info.st_uid == os.geteuid()
                if is_record and info.st_mtime < oldest:
                    os.unlink(name, dir_fd=handle)
            except FileNotFoundError:
                continue  # Another hook is doing the same.
    finally:
        os.close(handle)


def _file_name(session: str) -> str:
    if session.isascii() and session.replace("-", "").replace("_", "").isalnum() and len(session) <= _MAX_NAME_CHARS:
        return session
    import hashlib

    return hashlib.sha256(session.encode(errors="backslashreplace")).hexdigest()

"""One host's payload, in terms that all hosts share."""

from __future__ import annotations

import os

from heimdall.base.errors import HeimdallError
from heimdall.base.files import working_folder
from heimdall.base.record import Record
from heimdall.base.text import printable, shell_join
from heimdall.guard.paths import absolute, native_path
from heimdall.known.hosts import CLAUDE, CODEX, GEMINI, QWEN, Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_ID_CHARS = 200


class Event(Record):
    """Where a field is missing or of another type than it should be, it reads as empty."""

    host: Host
    payload: dict[str, Any]

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    def identifier(self, key: str) -> str:
        return printable(self.text(key)[:_MAX_ID_CHARS].strip())[:_MAX_ID_CHARS]

    @property
    def name(self) -> str:
        return self.identifier("hook_event_name")

    @property
    def session(self) -> str:
        return self.identifier("session_id") or "default_session"

    @property
    def turn(self) -> str:
        return self.identifier("prompt_id") or self.identifier("turn_id")

    @property
    def folder(self) -> str:
        return os.path.normpath(folder_of(self.payload))

    @property
    def shell_command(self) -> str:
        arguments = self.payload.get("tool_input")
        command = arguments.get("command") if isinstance(arguments, dict) else None
        if isinstance(command, list):
            return shell_join(*map(str, command))
        return command if isinstance(command, str) else ""


def guess_host(payload: dict[str, Any]) -> Host:
    """For a hook that was wired by hand, without `--host`."""
    transcript = str(payload.get("transcript_path"))
    if "timestamp" in payload:
        return QWEN if "permission_mode" in payload or "/.qwen/" in transcript else GEMINI
    return CODEX if "turn_id" in payload or "/rollout-" in transcript else CLAUDE


def folder_of(payload: dict[str, Any]) -> str:
    """The agent's working folder."""
    cwd = payload.get("cwd")
    return payload_path(cwd if isinstance(cwd, str) else "", working_folder() or "/").rstrip("/") or "/"


def payload_path(text: str, cwd: str) -> str:
    if "\0" in text:
        raise HeimdallError("a path in the payload holds a NUL character")
    return absolute(native_path(text), cwd)

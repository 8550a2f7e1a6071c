"""One host's payload, in terms that all hosts share."""

from __future__ import annotations

import os

from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.base.text import printable, shell_join
from heimdall.known.hosts import HOSTS, Host
from heimdall.settings import DEFAULT_SESSION
from heimdall.system.session_records import session_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Safe within the ten seconds that a hook has when its command names no wait.
SHORT_WAIT_SECONDS = 6
_MAX_ID_CHARS = 200
# Any host's names are understood, since a hook that was wired by hand may have been taken for another host's.
EVENT_KINDS = {name: kind for host in HOSTS.values() for kind, name in host.hooks.events.items()}
_TOOL_KINDS = {tool: kind for host in HOSTS.values() for tool, kind in host.hooks.tools.items()}


class Event(Record):
    """Where a field is missing or of another type than it should be, it reads as empty."""

    host: Host
    payload: dict[str, Any]
    wait_seconds: int = SHORT_WAIT_SECONDS  # how long the host lets this hook hold a command back

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    def identifier(self, key: str) -> str:
        return printable(self.text(key)[:_MAX_ID_CHARS].strip())[:_MAX_ID_CHARS]

    @property
    def name(self) -> str:
        return self.identifier("hook_event_name")

    @property
    def kind(self) -> str | None:
        return EVENT_KINDS.get(self.name)

    @property
    def tool(self) -> str | None:
        """The kind of tool."""
        return self.host.hooks.tools.get(name := self.text("tool_name")) or _TOOL_KINDS.get(name)

    @property
    def session(self) -> str:
        return self.identifier("session_id") or DEFAULT_SESSION

    @property
    def session_name(self) -> str:
        return session_name(self.host.name, self.session)

    @property
    def turn(self) -> str:
        return self.identifier("prompt_id") or self.identifier("turn_id")

    @property
    def is_compaction(self) -> bool:
        return self.text("source") == "compact"

    @property
    def goes_on(self) -> bool:
        """For a session's start: whether it has a past of its own."""
        return self.is_compaction or self.text("source") == "resume"

    @property
    def call(self) -> str:
        """The tool call's id."""
        return self.identifier("tool_use_id")

    @property
    def timestamp(self) -> str:
        return self.identifier("timestamp")

    @property
    def transcript(self) -> str:
        return self.text("transcript_path")

    @property
    def follows_first_prompt(self) -> bool:
        """For a session's start: a host may tell of a new session only after its first prompt."""
        return "initial_prompt" in self.payload

    @property
    def writes_elsewhere(self) -> bool:
        """Whether the tool's file is on another machine."""
        return self.payload.get("tool_target_is_remote") is True

    @property
    def cwd(self) -> str:
        """The agent's working folder, with any `..` left for the file system to follow."""
        return payload_path(self.text("cwd")).rstrip("/") or "/"

    @property
    def folder(self) -> str:
        return os.path.normpath(self.cwd)

    @property
    def subagent(self) -> str:
        return self.identifier("agent_id")

    @property
    def shell_command(self) -> str:
        arguments = self.payload.get("tool_input")
        command = arguments.get("command") if isinstance(arguments, dict) else None
        if isinstance(command, list):
            return shell_join(*map(str, command))
        return command if isinstance(command, str) else ""


def read_event(named: str | None, payload: dict[str, Any], wait_seconds: int) -> Event | None:
    """None for a call that has come by way of another host's hook, and will also come by its own host's."""
    host = HOSTS[named] if named else guess_host(payload)
    if borrower := _borrower_of(host, payload):
        folders = (
            borrower.folder(),
            f"{borrower.named_project() or payload.get('cwd')}/{borrower.setup.project_folder}",
        )
        if any(os.path.exists(f"{folder}/{borrower.setup.hooks_file}") for folder in folders):
            return None
        host = borrower
    if host.hooks.argument_names or host.hooks.subagents_are_sessions:
        from heimdall.hosts.formats.usual_shape import in_usual_shape

        payload = in_usual_shape(host.hooks, payload)
    return Event(host, payload, wait_seconds)


def _borrower_of(host: Host, payload: dict[str, Any]) -> Host | None:
    """The host that really sent this, if it runs the other's hooks. It names a transcript only at a stop."""
    if host.hooks.sends_timestamp or "timestamp" not in payload:
        return None
    for other in (other for other in HOSTS.values() if other.hooks.runs_hooks_of == host.name):
        mark = other.hooks.telltale_in_transcript_path
        if other.named_project() or mark in str(payload.get("transcript_path", mark)):
            return other
    return None


def guess_host(payload: dict[str, Any]) -> Host:
    """For a hook that was wired by hand, without `--host`."""
    transcript = str(payload.get("transcript_path"))
    alike = [host for host in HOSTS.values() if host.hooks.sends_timestamp == ("timestamp" in payload)]
    for host in alike:
        key, mark = host.hooks.telltale_key, host.hooks.telltale_in_transcript_path
        is_borrower = host.hooks.runs_hooks_of and host.named_project()
        if (key and key in payload) or (mark and mark in transcript) or is_borrower:
            return host
    return next(host for host in alike if not host.hooks.telltale_key)


def payload_path(text: str, cwd: str = "") -> str:
    """Without `cwd`, a relative path starts from the hook's own folder."""
    if "\0" in text:
        raise HeimdallError("a path in the payload holds a NUL character")
    if text.startswith("/") and text.isascii():
        return text
    from heimdall.base.files import working_folder
    from heimdall.guard.paths import absolute, native_path

    return absolute(native_path(text), cwd or working_folder() or "/")

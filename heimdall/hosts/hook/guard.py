"""Puts a host's pre-tool payload to the memory guard. The guard itself loads only for a Markdown file."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.guard.paths import absolute, native_path
from heimdall.hosts.formats import edits
from heimdall.hosts.formats.events import folder_of, payload_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from heimdall.guard.roots import Pattern, Root

PRE_TOOL_EVENTS = ("PreToolUse", "BeforeTool")


def denial_reason(payload: dict[str, Any]) -> str | None:
    """Why this call must be denied, or None to let it pass, as it does whenever the guard is turned off.

    Raises HeimdallError or OSError where it cannot tell. The caller should say so and let the call pass.
    """
    if event_of(payload) not in PRE_TOOL_EVENTS or payload.get("tool_name") not in edits.FILE_TOOLS:
        return None
    if payload.get("tool_target_is_remote") is True or settings.opted_out(settings.NO_GUARD):
        return None
    cwd = folder_of(payload)
    changes = [change for change in _changes(payload) if _may_be_markdown(payload_path(change.path, cwd))]
    if not changes:
        return None

    from heimdall.guard.roots import patterns

    transcript = payload.get("transcript_path")
    places = patterns(cwd, native_path(transcript) if isinstance(transcript, str) else "")
    guarded = [(change, found) for change in changes if (found := _locate(payload_path(change.path, cwd), places))]
    return _judge(guarded, cwd) if guarded else None


def event_of(payload: dict[str, Any]) -> str:
    return str(payload.get("hook_event_name") or PRE_TOOL_EVENTS[0])


def project_has(marker: str, payload: dict[str, Any]) -> bool:
    """Whether the file is in the project that the host names, or at or above the agent's folder in its project."""
    folder = os.path.normpath(folder_of(payload))
    folders = [settings.CLAUDE_PROJECT_DIR.given(), settings.QWEN_PROJECT_DIR.given(), folder]
    while not os.path.lexists(os.path.join(folder, ".git")):
        folder = os.path.dirname(folder)
        if folder in ("/", "//", settings.user_home()):
            break
        folders.append(folder)
    return any(os.path.exists(absolute(marker, folder)) for folder in folders if folder)


def _changes(payload: dict[str, Any]) -> list[edits.Change]:
    arguments = payload.get("tool_input")
    if not isinstance(arguments, dict):
        raise HeimdallError("the payload has no `tool_input` object")
    if payload["tool_name"] != edits.PATCH_TOOL:
        return edits.tool_changes(payload["tool_name"], arguments)
    from heimdall.hosts.formats.patch import patch_changes

    return patch_changes(arguments)


def _may_be_markdown(path: str) -> bool:
    return path.endswith(".md") or os.path.islink(path)


def _locate(path: str, places: list[Pattern]) -> tuple[str, Root] | None:
    """The guarded file that a write to `path` changes, and its root."""
    from heimdall.guard.roots import root_of

    folder, name = os.path.split(path)
    # An index that links to elsewhere is still the index of the folder that it is in.
    if name == "MEMORY.md" and (root := root_of(folder, places)):
        real = os.path.join(os.path.realpath(folder), name)
    else:
        real, root = os.path.realpath(path), root_of(path, places)
    if root is None or real == root.path or not real.endswith(".md") or "/." in real.removeprefix(root.path):
        return None
    return real, root


def _judge(guarded: list[tuple[edits.Change, tuple[str, Root]]], cwd: str) -> str | None:
    from heimdall.guard.denial import judge
    from heimdall.guard.notes.folder import read_text

    pending: dict[str, str | None] = {}
    for change, (path, _) in guarded:
        text = None
        if change.source is not None:
            source = path if change.source == change.path else os.path.realpath(payload_path(change.source, cwd))
            if source in pending:
                text = pending[source]
            elif os.path.exists(source):
                text = read_text(source)
        pending[path] = change.result(text)
    return judge(dict(found for _, found in guarded), pending)

"""Puts a host's pre-tool payload to the memory guard. The guard itself loads only for a Markdown file."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.hosts.formats.edits import Change
from heimdall.hosts.formats.events import Event, payload_path
from heimdall.hosts.formats.writes import changes_of
from heimdall.known.hosts import ALL_HOSTS, EDIT, INDEX_NAME
from heimdall.logs.debug import debug

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.guard.roots import Pattern, Root


def judge_write(event: Event) -> str | None:
    """Why this call of a file tool must be denied, or None to let it pass.

    Raises HeimdallError or OSError where it cannot tell. The caller should say so and let the call pass.
    """
    if event.writes_elsewhere:
        debug("guard.write", decision="passed", reason="the file is on another machine")
        return None
    cwd = event.cwd
    changes = [change for change in changes_of(event) if _may_be_markdown(payload_path(change.path, cwd))]
    if not changes:
        debug("guard.write", decision="passed", reason="it changes no Markdown file")
        return None

    from heimdall.guard.paths import native_path
    from heimdall.guard.roots import patterns

    places = patterns(cwd, native_path(event.transcript))
    guarded = [(change, found) for change in changes if (found := _locate(payload_path(change.path, cwd), places))]
    denial = _judge(guarded, event) if guarded else None
    reason = denial or ("it has no fault" if guarded else "it changes no note or index")
    debug("guard.write", decision="denied" if denial else "passed", reason=reason)
    return denial


def project_has(marker: str, event: Event) -> bool:
    """Whether the file is in the project that the host names, or at or above the agent's folder in its project."""
    from heimdall.base.project import is_checkout

    folder = event.folder
    folders = [*(host.named_project() for host in ALL_HOSTS), folder]
    while not is_checkout(folder):
        folder = os.path.dirname(folder)
        if folder in ("/", "//", settings.user_home()):
            break
        folders.append(folder)
    return any(os.path.exists(os.path.join(folder, settings.expand_home(marker))) for folder in folders if folder)


def _may_be_markdown(path: str) -> bool:
    return path.endswith(".md") or os.path.islink(path)


def _locate(path: str, places: list[Pattern]) -> tuple[str, Root] | None:
    """The guarded file that a write to `path` changes, and its root."""
    from heimdall.guard.roots import root_of

    folder, name = os.path.split(path)
    # An index that links to elsewhere is still the index of the folder that it is in.
    if name == INDEX_NAME and (root := root_of(folder, places)):
        real = os.path.join(os.path.realpath(folder), name)
    else:
        real, root = os.path.realpath(path), root_of(path, places)
    debug("guard.root", path=real, root=root and root.path, host=root and root.host)
    if root is None or real == root.path or not real.endswith(".md") or "/." in real.removeprefix(root.path):
        return None
    return real, root


def _judge(guarded: list[tuple[Change, tuple[str, Root]]], event: Event) -> str | None:
    from heimdall.guard.denial import judge
    from heimdall.guard.notes.folder import read_text

    cwd = event.cwd
    pending: dict[str, str | None] = {}
    origins: dict[str, str] = {}
    for change, (path, _) in guarded:
        text = None
        if change.source is not None:
            source = path if change.source == change.path else os.path.realpath(payload_path(change.source, cwd))
            if source in pending:
                text = pending[source]
            elif os.path.exists(source):
                text = read_text(source)
            origins[path] = origins.get(source, source)
        result = change.result(text)
        # An edit is matched with LF line ends, but the file keeps its CRLF, which counts towards an index's length.
        if event.tool == EDIT and result and text and 0 < text.count("\n") == text.count("\r\n"):
            result = result.replace("\r\n", "\n").replace("\n", "\r\n")
        pending[path] = result
    if not (reason := judge(dict(found for _, found in guarded), pending, origins)):
        return None
    from heimdall.hosts.formats.answers import Denial

    return Denial(reason)

"""Every fault in a root. Reads only."""

import os

from heimdall.base.files import is_within, read_bytes
from heimdall.base.record import Record
from heimdall.base.text import UTF16_BOMS
from heimdall.guard.index import limits, qwen
from heimdall.guard.index.links import Link
from heimdall.guard.index.pointers import Coverage, coverage, possible_paths, section
from heimdall.guard.index.wikilinks import may_be_attachment, page_path
from heimdall.guard.notes.folder import MAX_FILE_BYTES, Folder, as_text, is_index, markdown_files
from heimdall.guard.notes.rules import Fault, note_faults
from heimdall.guard.one_line import plain
from heimdall.guard.paths import absolute
from heimdall.guard.roots import Root
from heimdall.known.hosts import INDEX_NAME, NOTE_HOSTS


class Finding(Record):
    path: str
    line: int
    code: str
    message: str


class Audit(Record):
    notes: int
    findings: list[Finding]


def audit(root: Root, pending: dict[str, str | None] | None = None) -> Audit:
    """`pending` holds files as they would be after a fix."""
    pending = pending or {}
    try:
        notes, indexes = files_in(root)
        findings = []
        for path in (*notes, *indexes):
            text, faults = _read(path, root, pending)
            findings += [Finding(path, *fault) for fault in faults]
            if text is None:
                continue
            if path in indexes:
                findings += _index_findings(path, text, root, pending)
            else:
                findings += [Finding(path, *fault) for fault in note_faults(text, root.host)]
    except OSError as error:
        return Audit(0, [Finding(error.filename or root.path, 1, "unreadable", _cannot_read(error))])
    return Audit(len(notes), sorted(findings))


def files_in(root: Root) -> tuple[list[str], list[str]]:
    """The paths of the notes, and of the indexes. The root's own index comes first, even if it is still to be made."""
    notes, indexes = [], [os.path.join(root.path, INDEX_NAME)]
    for name in markdown_files(root.path):
        if not is_index(root.path, name):
            notes.append(os.path.join(root.path, name))
        elif "/" in name:
            indexes.append(os.path.join(root.path, name))
    return notes, indexes


def unindexed(text: str, folder: Folder, found: Coverage, root: Root) -> list[str]:
    return qwen.lacking(text, folder, found) if root.dialect.writes_own_index else found.missing


def counted_text(text: str, root: Root) -> str:
    """What must fit in the host's limits."""
    return qwen.without_notice(text) if root.dialect.writes_own_index else text


def _read(path: str, root: Root, pending: dict[str, str | None]) -> tuple[str | None, list[Fault]]:
    if path in pending:
        return pending[path], []
    try:
        data = read_bytes(path, MAX_FILE_BYTES) if os.path.lexists(path) else b""
    except OSError as error:
        return None, [Fault(1, "unreadable", _cannot_read(error))]
    if data.startswith(UTF16_BOMS):
        message = f"the file is UTF-16, which {NOTE_HOSTS[root.host].title} cannot read; save it as UTF-8"
        return as_text(data), [Fault(1, "encoding", message)]
    return as_text(data), []


def _cannot_read(error: OSError) -> str:
    return f"cannot be read: {error.strerror}"


def _index_findings(path: str, text: str, root: Root, pending: dict[str, str | None]) -> list[Finding]:
    folder = Folder(os.path.dirname(path), pending)
    found = coverage(text, folder)
    faults = [
        Fault(link.line, "dead-pointer", f"dead pointer: {plain(link.target or '', 200)} does not exist")
        for link in found.unmatched
        if is_dead(link, folder, root)
    ]
    faults += [fault for name, links in found.pointers.items() for fault in _doubles(name, links)]
    faults += _length_faults(counted_text(text, root), root)
    message = f"unindexed: {os.path.relpath(path, root.path)} has no pointer to this note"
    return [Finding(path, *fault) for fault in faults] + [
        Finding(os.path.join(folder.path, name), 1, "unindexed", message)
        for name in unindexed(text, folder, found, root)
    ]


def is_dead(link: Link, folder: Folder, root: Root) -> bool:
    """For an unmatched link. One to the web, to another kind of file or to outside the root is no pointer."""
    target = link.target or ""
    if not link.is_wiki:
        spellings = possible_paths(target)
    elif link.is_entry and page_path(target) and not may_be_attachment(target):
        spellings = [page_path(target), os.path.join(root.path, page_path(target))]
    else:
        return False  # Claude Code lets a wikilink in running text name a note that is still to be written.
    paths = [os.path.normpath(absolute(path, folder.path)) for path in spellings]
    if not paths or any(map(os.path.exists, paths)) or not is_within(paths[0], root.path):
        return False
    return link.cut_title is not None or any(path.lower().endswith(".md") for path in paths)


def _doubles(name: str, links: list[Link]) -> list[Fault]:
    """Only entries double each other, and only those for the same section."""
    first_lines: dict[str, int] = {}
    faults = []
    for link in links:
        if link.is_entry and (first := first_lines.setdefault(section(link, name), link.line)) != link.line:
            faults.append(
                Fault(link.line, "doubled-pointer", f"doubled pointer: line {first} already points to {name}")
            )
    return faults


def _length_faults(text: str, root: Root) -> list[Fault]:
    line = limits.first_unloaded_line(text)
    if line is None:
        return []
    message = f"the index is too long, at {size_against_limits(text, root)}, so nothing from here on"
    return [Fault(line, "index-too-long", message)]


def size_against_limits(text: str, root: Root) -> str:
    lines, chars = limits.loaded_size(text)
    return (
        f"{lines} lines and {chars} characters: {NOTE_HOSTS[root.host].title} loads "
        f"{limits.MAX_LINES} lines or {limits.MAX_CHARS} characters"
    )

"""Plans what `fix` changes. The diff and `--apply` share this plan."""

import os

from heimdall.base.files import read_bytes_or_none
from heimdall.base.record import Record
from heimdall.base.text import UTF16_BOMS
from heimdall.guard.findings import files_in, unindexed
from heimdall.guard.index import limits
from heimdall.guard.index.pointers import coverage
from heimdall.guard.notes.folder import MAX_FILE_BYTES, Folder, as_text
from heimdall.guard.notes.repair import repaired
from heimdall.guard.paths import utf8
from heimdall.guard.roots import Root


class Fix(Record):
    """`before` is None for a file that does not exist yet."""

    path: str
    before: bytes | None
    after: bytes


def plan(root: Root) -> list[Fix]:
    """A file or folder that cannot be read, or rewritten byte for byte, is left for the audit to report."""
    try:
        notes, indexes = files_in(root)
        # A note that is also linked under another name is repaired once, under its own.
        by_file = {os.path.realpath(path): path for path in sorted(notes, key=os.path.islink, reverse=True)}
        fixes = [fix for path in sorted(by_file.values()) if (fix := _note_fix(path, root))]
        pending = outcome(fixes)
        return fixes + [fix for path in indexes if (fix := _index_fix(path, root, pending))]
    except OSError:
        return []


def outcome(fixes: list[Fix]) -> dict[str, str | None]:
    return {fix.path: as_text(fix.after) for fix in fixes}


def _editable(path: str) -> bytes | None:
    # A cloned repository can hold a MEMORY.md that links to, say, a shell's start-up file.
    if not os.path.realpath(path).endswith(".md"):
        return None
    data = read_bytes_or_none(path, MAX_FILE_BYTES)
    return None if data is None or data.startswith(UTF16_BOMS) or b"\0" in data else data


def _note_fix(path: str, root: Root) -> Fix | None:
    before = _editable(path)
    if before is None:
        return None
    after = utf8(repaired(path, as_text(before), root.host))
    return Fix(path, before, after) if after != before else None


def _index_fix(path: str, root: Root, pending: dict[str, str | None]) -> Fix | None:
    before = _editable(path)
    if before is None and os.path.lexists(path):
        return None
    text = as_text(before or b"")
    folder = Folder(os.path.dirname(path), pending)
    if os.path.islink(path) and any(os.path.samefile(path, f"{folder.path}/{name}") for name in folder.names):
        return None  # The index is one of the notes, whose body must stay as it is.
    # Near the limit, one round can leave room for a shorter line, and a second run must find nothing to do.
    while lines := _lines_that_fit(text, folder, unindexed(text, folder, coverage(text, folder), root)):
        text = limits.appended(text, lines)
    return Fix(path, before, utf8(text)) if utf8(text) != (before or b"") else None


def _lines_that_fit(text: str, folder: Folder, names: list[str]) -> list[str]:
    """A pointer past what the host loads does nothing. Where room is short, newer notes come first, and
    summaries are left out if that lets more in.
    """
    if not limits.fits(limits.appended(text, ["-"])):
        return []
    if limits.loaded_size(text)[0] + len(names) > limits.MAX_LINES:
        names = sorted(names, key=folder.modified, reverse=True)
    notes = [folder.note(name) for name in names[: limits.MAX_LINES]]
    choices = []
    for with_summary in (True, False):
        lines: list[str] = []
        for note in notes:
            line = limits.pointer_line(note, with_summary)
            if limits.fits(limits.appended(text, [*lines, line])):
                lines.append(line)
        choices.append(lines)
    return max(choices, key=len)

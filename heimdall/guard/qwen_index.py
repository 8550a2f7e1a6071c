"""Recognises an index that Qwen Code made itself, which leaves some notes out on purpose."""

from __future__ import annotations

import os

from heimdall.guard import index
from heimdall.guard.links import ELLIPSIS, index_lines
from heimdall.guard.note_rules import qwen_lists
from heimdall.guard.notes import Folder
from heimdall.guard.pointers import Coverage

_OVERFLOW_NOTICE = "> WARNING: MEMORY.md is too large"


def without_notice(text: str) -> str:
    """Qwen Code fills the index to the limit, and then adds a warning past it."""
    before, _, last = text.rstrip().rpartition("\n")
    return before if last.startswith(_OVERFLOW_NOTICE) else text


def is_regenerated(text: str, folder: Folder, found: Coverage) -> bool:
    """Whether the index holds pointers alone, and lacks only notes that Qwen Code would leave out too."""
    text = without_notice(text)
    lines = index_lines(text)
    owners = {link.line: name for name, links in found.pointers.items() for link in links}
    if not owners or any(line.strip() and number not in owners for number, line in enumerate(lines, 1)):
        return False
    unexplained = without_team_duplicates(found, folder)
    line_count, chars = index.loaded_size(text)
    if len(found.pointers) == line_count and (
        line_count >= index.MAX_LINES or chars + index.LINE_CHARS >= index.MAX_CHARS
    ):
        unexplained = _newer_than_listed(unexplained, folder, found)
    if not unexplained:
        return True
    # Anyone can leave a broken note out, so here the wording must be Qwen Code's as well.
    return not any(qwen_lists(folder.text(name)) for name in unexplained) and all(
        _is_worded_by_qwen(lines[number - 1], name, folder) for number, name in owners.items()
    )


def without_team_duplicates(found: Coverage, folder: Folder) -> list[str]:
    """The notes that lack a pointer. In team memory, one line stands for all notes with the same description."""
    if not found.missing or not _is_team_memory(folder):
        return found.missing
    listed = {_letters(folder.note(name).description or "") for name in found.pointers} - {""}
    return [name for name in found.missing if _letters(folder.note(name).description or "") not in listed]


def _is_team_memory(folder: Folder) -> bool:
    return folder.path.endswith("/team-memory")


def _newer_than_listed(names: list[str], folder: Folder, found: Coverage) -> list[str]:
    """A full index lists the newest notes, or in team memory the first by path."""
    if _is_team_memory(folder):
        last = max(found.pointers)
        return [name for name in names if name < last]
    oldest = min(_modified(name, folder) for name in found.pointers)
    return [name for name in names if _modified(name, folder) > oldest]


def _modified(name: str, folder: Folder) -> float:
    try:
        return os.path.getmtime(os.path.join(folder.path, name))
    except OSError:
        return float("inf")  # It is being written by this very call.


def _is_worded_by_qwen(line: str, name: str, folder: Folder) -> bool:
    if line.endswith(ELLIPSIS):
        return True
    note = folder.note(name)
    title, _, rest = line.partition("](")
    summary = _letters(rest.partition(") \u2014 ")[2].partition(" (also: ")[0])
    titled = note.name is None or _letters(note.name).startswith(_letters(title))
    # Of a folded description, Qwen Code keeps only the `>`.
    return titled and " \u2014 " in rest and _letters(note.description or note.type or "").startswith(summary)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))

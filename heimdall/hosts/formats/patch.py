"""Codex's `apply_patch` format."""

from __future__ import annotations

from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.hosts.formats.edits import Change, DoesNotApply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_BEGIN, _END, _END_OF_FILE = "*** Begin Patch", "*** End Patch", "*** End of File"
_ADD, _UPDATE, _DELETE, _MOVE = "*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "
# Codex's last try at a match ignores typographic dashes, quotes and spaces.
_PLAIN_PUNCTUATION = str.maketrans(
    "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2018\u2019\u201c\u201d\u00a0", "-------''\"\" "
)
_LOOSENINGS: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_PLAIN_PUNCTUATION),
)


class _Hunk(Record):
    """`anchor` is the text after `@@`: a line somewhere above the change."""

    anchor: str
    lines: list[str]


def patch_changes(arguments: dict[str, Any]) -> list[Change]:
    """The changes of a patch, in order. No file is read."""
    command = arguments.get("command")
    if isinstance(command, list) and command:
        command = command[-1]
    if not isinstance(command, str) or _BEGIN not in command:
        raise HeimdallError("the tool's input holds no patch")
    sections: list[list[str]] = []
    for line in command.partition(_BEGIN)[2].replace("\r\n", "\n").split("\n"):
        if line.rstrip() == _END:
            break
        if line.startswith((_ADD, _UPDATE, _DELETE)):
            sections.append([line])
        elif sections:
            sections[-1].append(line)
    return [change for header, *lines in sections for change in _section_changes(header, lines)]


def _section_changes(header: str, lines: list[str]) -> list[Change]:
    path = header.partition(": ")[2].strip()
    removal = Change(path, None, lambda _: None)
    if header.startswith(_DELETE):
        return [removal]
    if header.startswith(_ADD):
        return [Change(path, None, lambda _: "".join(line[1:] + "\n" for line in lines if line.startswith("+")))]
    if lines and lines[0].startswith(_MOVE):
        target = lines[0].removeprefix(_MOVE).strip()
        moved = Change(target, path, lambda text: _updated(text, lines[1:]))
        return [moved] if target == path else [moved, removal]
    return [Change(path, path, lambda text: _updated(text, lines))]


def _hunks(lines: list[str]) -> list[_Hunk]:
    hunks = [_Hunk("", [])]
    for line in lines:
        if line.startswith("@@"):
            hunks.append(_Hunk(line[3:], []))
        elif line or hunks[-1].lines or len(hunks) > 1:
            hunks[-1].lines.append(line)
    return hunks


def _updated(text: str | None, patch_lines: list[str]) -> str:
    if text is None:
        raise DoesNotApply("the file to patch does not exist")
    lines = text.removesuffix("\n").split("\n") if text else []
    finder = _Finder(lines)
    result: list[str] = []
    tail: list[str] = []
    copied = position = 0
    for anchor, hunk_lines in _hunks(patch_lines):
        if anchor.strip():
            position = finder.find([anchor], position) + 1
        old = [line[1:] for line in hunk_lines if line[:1] in ("", " ", "-")]
        new = [line[1:] for line in hunk_lines if line[:1] in ("", " ", "+")]
        if not old:
            tail += new  # With nothing to match, Codex adds to the end of the file.
            continue
        at_end = any(line.rstrip() == _END_OF_FILE for line in hunk_lines)
        try:
            start = finder.find(old, max(position, len(lines) - len(old)) if at_end else position)
        except DoesNotApply:
            if old[-1]:
                raise
            # A blank last line may only stand for the file's final newline.
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
            start = finder.find(old, position) if old else len(lines)
        result += lines[copied:start] + new
        copied = position = start + len(old)
    return "".join(line + "\n" for line in result + lines[copied:] + tail)


class _Finder:
    """Finds runs of lines as Codex does: exactly if it can, then ever more loosely."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._forms: list[tuple[str, list[int]]] = []

    def find(self, wanted: list[str], start: int) -> int:
        for level, loosen in enumerate(_LOOSENINGS):
            if level == len(self._forms):
                self._forms.append(self._joined(loosen))
            text, offsets = self._forms[level]
            found = text.find("\n" + "\n".join(map(loosen, wanted)) + "\n", offsets[start])
            if found >= 0:
                return start + text.count("\n", offsets[start], found)
        raise DoesNotApply("the patch's context is not in the file")

    def _joined(self, loosen: Callable[[str], str]) -> tuple[str, list[int]]:
        """One string, so that the search runs in C, and where each line's leading newline is in it."""
        lines = [loosen(line.removesuffix("\r")) for line in self._lines]
        offsets = [0]
        for line in lines:
            offsets.append(offsets[-1] + len(line) + 1)
        return "\n" + "".join(line + "\n" for line in lines), offsets

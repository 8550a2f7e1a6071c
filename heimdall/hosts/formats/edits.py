"""What a host's write or edit tool is about to do to a file."""

from __future__ import annotations

from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.known.hosts import WRITE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_RESULT_CHARS = 1 << 24


class DoesNotApply(HeimdallError):
    """The host will refuse the edit, or match it loosely in a way of its own, so the result is unknown."""


class Change(Record):
    """`result` gives the new text of `path`, or None to delete it.

    It takes the present text of `source`, or None if there is no such file or the change has no source.
    """

    path: str
    source: str | None
    result: Callable[[str | None], str | None]


def tool_changes(tool: str, arguments: dict[str, Any]) -> list[Change]:
    """The change that a tool of the kind `WRITE` or `EDIT` makes. No file is read."""
    path = _text(arguments, "file_path")
    if tool == WRITE:
        return [Change(path, None, lambda _: _text(arguments, "content"))]
    return [Change(path, path, lambda text: _edited(text, arguments.get("edits", [arguments])))]


def _edited(text: str | None, edits: object) -> str:
    if not isinstance(edits, list) or not edits or not all(isinstance(edit, dict) for edit in edits):
        raise HeimdallError("the tool's `edits` is not a list of edits")
    for edit in edits:
        text = _replaced(text, edit)
    return text or ""


def _replaced(text: str | None, edit: dict[str, Any]) -> str:
    old, new = _text(edit, "old_string"), _text(edit, "new_string")
    if not old:
        if text and text.strip():
            raise DoesNotApply("the edit creates a file that exists")
        return new
    if text is None:
        raise DoesNotApply("the file to edit does not exist")
    # The hosts match with LF line ends, whichever the file has.
    text, old, new = (part.replace("\r\n", "\n") for part in (text, old, new))
    count = text.count(old)
    everywhere = any(edit.get(flag) in (True, "true") for flag in ("replace_all", "allow_multiple"))
    if count == 0 or not (everywhere or count == (edit.get("expected_replacements") or 1)):
        raise DoesNotApply(f"the text to replace occurs {count} times in the file")
    if len(text) + count * (len(new) - len(old)) > MAX_RESULT_CHARS:
        raise DoesNotApply(f"the edited file would be longer than the limit of {MAX_RESULT_CHARS} characters")
    return text.replace(old, new)


def _text(arguments: dict[str, Any], key: str) -> str:
    value = arguments.get(key)
    if not isinstance(value, str):
        raise HeimdallError(f"the tool's input has no `{key}` text")
    return value

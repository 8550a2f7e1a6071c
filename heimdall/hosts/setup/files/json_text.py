"""Editing a JSON settings file in place, so that every byte outside the edit stays as its owner wrote it."""

import json
import re
from typing import Any, NamedTuple

from heimdall.hosts.setup.plan import CannotEdit

KeyPath = tuple[str | int, ...]

BOM = "\ufeff"
# Each alternative also matches when it is never closed, so no text is scanned twice.
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]++|\\.)*+"?|//[^\r\n]*+|/\*.*?(?:\*/|(?P<unclosed>\Z))', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[{]\s*+,|(?P<last>,\s*+)(?=[\]}])', re.DOTALL)
_SPACE = re.compile(r"[ \t\r\n]*")
_FIRST_INDENT = re.compile(r'\n([ \t]+)"')
_DECODER = json.JSONDecoder()


class _Item(NamedTuple):
    """A member or element: where it starts, its key included, and where its value starts and ends."""

    key: str | int
    start: int
    value_start: int
    end: int


class JsonText:
    """A JSON object and its text. Each edit is parsed again and compared with the value that it should give."""

    def __init__(self, text: str, comments_allowed: bool = False, last_commas_allowed: bool = False) -> None:
        self._comments_allowed, self._last_commas_allowed = comments_allowed, last_commas_allowed
        self._load(text)
        if not isinstance(self.value, dict):
            raise CannotEdit("does not hold a JSON object")

    def get(self, path: KeyPath) -> Any:
        return value_at(self.value, path)

    def inside(self, path: KeyPath) -> str:
        """The text between a container's brackets."""
        container = self._find(path)
        return self.text[container.value_start + 1 : container.end - 1]

    def refill(self, path: KeyPath, blank: str) -> None:
        """Put other white space between an empty container's brackets."""
        container = self._find(path)
        self._splice((container.value_start + 1, container.end - 1, blank))

    def add(self, path: KeyPath, value: object, key: str | None = None) -> None:
        """Append an element to the array at `path`, or a member named `key` to the object there."""
        container = self._find(path)
        items = self._items(container)
        opening, closing = container.value_start, container.end - 1
        tail = len(self.text[:closing].rstrip())
        label = "" if key is None else json.dumps(key) + ": "
        if closing in self._last_commas:
            edits = [(tail, tail, self._lines(label, value, self._indent_at(items[-1].start)) + ",")]
        elif items and tail == items[-1].end and "\n" not in self.text[opening : items[0].start]:
            edits = [(tail, tail, ", " + label + json.dumps(value, ensure_ascii=False))]
        elif items:
            lines = self._lines(label, value, self._indent_at(items[-1].start))
            edits = [(items[-1].end, items[-1].end, ","), (tail, tail, lines)]
        else:
            indent = self._indent_at(opening)
            before_closing = self.text[tail:closing]
            if tail == opening + 1 and "\n" not in before_closing:
                before_closing = self._newline + indent
            edits = [(tail, closing, self._lines(label, value, indent + self._indent_step()) + before_closing)]
        if key is None:
            self.get(path).append(value)
        else:
            self.get(path)[key] = value
        self._splice(*edits)

    def replace(self, path: KeyPath, value: str | int) -> None:
        item = self._find(path)
        self.get(path[:-1])[path[-1]] = value
        self._splice((item.value_start, item.end, json.dumps(value, ensure_ascii=False)))

    def remove(self, path: KeyPath) -> None:
        item = self._find(path)
        container = self._find(path[:-1])
        siblings = self._items(container)
        edits = [(len(self.text[: item.start].rstrip()), item.end, "")]
        if item == siblings[-1] and (comma := self._last_commas.get(container.end - 1)):
            edits.append((comma, comma + 1, ""))
        elif len(siblings) > 1:
            comma = self._skip_space(siblings[-2].end if item == siblings[-1] else item.end)
            edits.append((comma, comma + 1, ""))
        del self.get(path[:-1])[path[-1]]
        self._splice(*sorted(edits))

    def _load(self, text: str) -> None:
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        # The same text with spaces for the BOM and the comments, so that positions hold for both.
        self._plain = _STRING_OR_COMMENT.sub(self._blank_comment, " " + text[1:] if text.startswith(BOM) else text)
        self._last_commas: dict[int, int] = {}  # by the position of the bracket that follows
        if self._last_commas_allowed:
            self._plain = _STRING_OR_LAST_COMMA.sub(self._blank_last_comma, self._plain)
        try:
            self.value = json.loads(self._plain, parse_constant=_refuse_constant)
        except json.JSONDecodeError as error:
            raise CannotEdit(f"is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})") from None
        except (ValueError, RecursionError) as error:
            raise CannotEdit(f"is not valid JSON ({error})") from None

    def _blank_comment(self, found: re.Match[str]) -> str:
        if found[0].startswith('"') or found["unclosed"] is not None:
            return found[0]
        if not self._comments_allowed:
            line = self.text.count("\n", 0, found.start()) + 1
            raise CannotEdit(f"has a comment on line {line}, and its host reads plain JSON only")
        return "\n".join(" " * len(line) for line in found[0].split("\n"))

    def _blank_last_comma(self, found: re.Match[str]) -> str:
        if not found["last"]:
            return found[0]
        self._last_commas[found.end()] = found.start()
        return " " + found[0][1:]

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        """Apply edits, given in order of position. `self.value` already holds what they should lead to."""
        text, expected = self.text, self.value
        for start, end, new in reversed(edits):
            text = text[:start] + new + text[end:]
        try:
            self._load(text)
        except CannotEdit:
            self.value = None
        if self.value != expected:
            raise CannotEdit("is laid out in a way that the edit would damage")

    def _find(self, path: KeyPath) -> _Item:
        start = self._skip_space(0)
        item = _Item("", start, start, len(self._plain.rstrip()))
        for key in path:
            item, *repeats = [child for child in self._items(item) if child.key == key]
            if repeats:
                raise CannotEdit(f"has the key {json.dumps(key)} more than once")
        return item

    def _items(self, container: _Item) -> list[_Item]:
        items: list[_Item] = []
        position = self._skip_space(container.value_start + 1)
        while position < container.end - 1:
            key, start = len(items), position
            if self._plain[container.value_start] == "{":
                key, position = _DECODER.raw_decode(self._plain, position)
                position = self._skip_space(self._skip_space(position) + 1)
            items.append(_Item(key, start, position, _DECODER.raw_decode(self._plain, position)[1]))
            position = self._skip_space(self._skip_space(items[-1].end) + 1)
        return items

    def _skip_space(self, position: int) -> int:
        space = _SPACE.match(self._plain, position)
        return space.end() if space else position

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _indent_step(self) -> str:
        found = _FIRST_INDENT.search(self._plain)
        return found[1] if found else "  "

    def _lines(self, label: str, value: object, indent: str) -> str:
        rendered = label + json.dumps(value, ensure_ascii=False, indent=self._indent_step())
        return "".join(self._newline + indent + line for line in rendered.split("\n"))


def value_at(value: Any, path: KeyPath) -> Any:
    """The value at `path`, or None."""
    for key in path:
        if isinstance(key, str) and isinstance(value, dict):
            value = value.get(key)
        elif isinstance(key, int) and isinstance(value, list) and key < len(value):
            value = value[key]
        else:
            return None
    return value


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")

"""Secrets that show by the file they stand in: Kubernetes Secrets, `.netrc` and its kin."""

from __future__ import annotations

from heimdall.base.secrets import values
from heimdall.base.secrets.spans import MASK, closing_quote, occurrences, run_end, words_between

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.base.secrets.spans import Span

_DATA_KEYS = ("data", "stringdata")
_BLOCK_MARKS = ("|", "|-", "|+", ">", ">-")
_USER_WORDS = ("login", "user", "username", "machine", "account")


def netrc_spans(text: str, folded: str) -> Iterator[Span]:
    """`password X` with no sign between them, where the lines around show that it is a setting."""
    for name in ("password", "requirepass", "masterauth"):
        for found in occurrences(folded, name):
            end = found + len(name)
            if not folded.startswith((" ", "\t"), end):
                continue
            line, *_ = folded[end : end + 200].split("\n", 1)
            following = words_between(text, end, end + len(line))
            if following and _is_setting(name, folded[max(found - 200, 0) : found], len(following)):
                start, value = following[0]
                if not values.is_placeholder(value := value.rstrip("\"'`") or "*") and value[0] not in "=:\"'":
                    yield start, start + len(value)


def _is_setting(name: str, before: str, words_after: int) -> bool:
    is_alone = words_after == 1 and not before.rpartition("\n")[2].strip()
    if name != "password":
        return is_alone
    words = ["", "", "", "", *(word.lstrip("\"'`") for word in before.split()[-4:])]
    is_entry = (words[-4], words[-2]) == ("machine", "login") or words[-3:-1] == ["default", "login"]
    return before[-1:].isspace() and (is_entry or (is_alone and words[-2] in _USER_WORDS))


def manifest_spans(text: str, folded: str) -> Iterator[Span]:
    """Every value in the data of an object whose kind is Secret, in YAML or JSON. The kind may come last."""
    objects: list[_Object] = []
    start = 0
    for line in folded.split("\n"):
        if '"kind":"secret"' in line.replace(" ", ""):
            for key in _DATA_KEYS:
                for found in occurrences(line, f'"{key}":'):
                    yield from _inline_values(text, start + found + len(key) + 3, start + len(line))
        content = line.lstrip(" \t-")
        indent = len(line) - len(content)
        if line.strip():
            depth = 0 if line.startswith("---") else len(line) - len(line.lstrip()) + 1
            while objects and objects[-1].indent >= depth:
                yield from objects.pop().secrets()
            if objects and objects[-1].in_data and objects[-1].indent < indent:
                objects[-1].add_line(text, start + indent, start + len(line.rstrip()), indent)
            elif content.strip():
                if not objects or objects[-1].indent < indent:
                    objects.append(_Object(indent))
                objects[-1].add_field(text, content, start + indent)
        start += len(line) + 1
    for unfinished in objects:
        yield from unfinished.secrets()


class _Object:
    """The fields at one depth of a manifest."""

    def __init__(self, indent: int) -> None:
        self.indent = indent
        self.is_secret = self.in_data = False
        self.entry_indent = 0
        self.spans: list[Span] = []

    def secrets(self) -> list[Span]:
        return self.spans if self.is_secret else []

    def add_field(self, text: str, content: str, start: int) -> None:
        key, _, value = content.partition(":")
        self.in_data, self.entry_indent = key.strip('"') in _DATA_KEYS, 0
        if key.strip('"') == "kind":
            self.is_secret = value.partition("#")[0].strip(" \r\"',") == "secret"
        elif self.in_data:
            self.spans += _inline_values(text, start + len(key) + 1, start + len(content))

    def add_line(self, text: str, start: int, end: int, indent: int) -> None:
        self.entry_indent = self.entry_indent or indent
        if indent <= self.entry_indent:
            colon = text.find(":", start, end)
            if colon < 0 or text[start] == "#":
                return
            start = run_end(text, colon + 1, " ")
        self.spans += _scalar(text, start, end)


def _inline_values(text: str, start: int, limit: int) -> Iterator[Span]:
    """The values of `{a: X, "b": "Y"}`."""
    start = run_end(text, start, " ")
    if not text.startswith("{", start) or text.startswith("{{", start):
        return
    start += 1
    for entry in text[start : min(limit, start + 16384)].partition("}")[0].partition("{")[0].split(","):
        _, colon, value = entry.partition(":")
        if colon:
            yield from _scalar(text, start + len(entry) - len(value.lstrip()), start + len(entry.rstrip()))
        start += len(entry) + 1


def _scalar(text: str, start: int, end: int) -> Iterator[Span]:
    close = closing_quote(text, text[start], start + 1, end - start) if text.startswith(("'", '"'), start) else -1
    if close >= 0 and not text.startswith(":", close + 1):
        start, end = start + 1, close
    value = text[start:end]
    if value and value not in _BLOCK_MARKS and not value.startswith(("{{", "${", "$(", "<", MASK)):
        yield start, end

"""Reads a note's frontmatter as its writer meant it. Real notes are often not valid YAML, so this goes by lines."""

from heimdall.base.record import Record

BOM = "\ufeff"
FENCE = "---"
TYPES = ("user", "feedback", "project", "reference")
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "/": "/"}


class Field(Record):
    """`key` is in lower case, and dotted when nested: `metadata.type`. `line` counts from 1."""

    key: str
    value: str
    line: int
    source: str


class Frontmatter(Record):
    """`head` runs from the start of the file through the closing fence's line, and `body` is all the rest."""

    fields: dict[str, Field]
    head: str
    body: str

    def value(self, key: str) -> str | None:
        field = self.fields.get(key)
        return field.value if field and field.value else None

    def types(self) -> list[Field]:
        """The flat and the nested type, where given, in lower case and without a trailing comment."""
        found = (self.fields.get(key) for key in ("type", "metadata.type"))
        return [
            Field._make((field.key, _unquote(field.value.partition(" #")[0].strip()).strip().lower(), *field[2:]))
            for field in found
            if field and field.value
        ]

    def known_type(self) -> str | None:
        return next((field.value for field in self.types() if field.value in TYPES), None)


def opens_frontmatter(text: str) -> bool:
    """Whether the first line that is not blank is a fence."""
    rest = text.removeprefix(BOM).lstrip()
    return rest.startswith(FENCE) and not rest[len(FENCE) :].partition(line_separator(text))[0].strip()


def line_separator(text: str) -> str:
    return "\r" if "\n" not in text and "\r" in text else "\n"


def parse(text: str) -> Frontmatter | None:
    """None when there is no frontmatter, or it is never closed."""
    if not opens_frontmatter(text):
        return None
    separator = line_separator(text)
    closing = text.find(separator + FENCE, text.index(FENCE))
    if closing < 0:
        return None
    end = text.find(separator, closing + 1) + 1 or len(text)
    # Both hosts start the body straight after the dashes, so words on that line belong to it.
    if text[closing + 1 : end].strip().strip("-"):
        end = closing + 1 + len(FENCE)
    return Frontmatter(_fields(text[:closing].split(separator), ""), text[:end], text[end:])


def _fields(lines: list[str], prefix: str, first_line: int = 1) -> dict[str, Field]:
    """The keys at the outermost indentation, and those directly under `metadata`. A key's first value counts."""
    fields: dict[str, Field] = {}
    for start, end in _entries(lines):
        name, _, rest = lines[start].partition(":")
        key, rest, below = prefix + _unquote(name.strip()).lower(), rest.strip(), lines[start + 1 : end]
        if key == "metadata":
            if rest.startswith("{"):
                pairs = " ".join([rest, *below]).strip().strip("{}").split(",")
                inline = _fields([pair.strip() for pair in pairs], "metadata.")
                nested = {name: field._replace(line=first_line + start) for name, field in inline.items()}
            else:
                nested = _fields(below, "metadata.", first_line + start + 1)
            for name, field in nested.items():
                fields.setdefault(name, field)
        elif key not in fields or not fields[key].value:
            fields[key] = Field._make((key, _scalar(rest, below), first_line + start, lines[start].rstrip("\r")))
    return fields


def _entries(lines: list[str]) -> list[tuple[int, int]]:
    """The range of lines that each key takes up: its own and the indented ones under it."""
    starts: list[int] = []
    margin = None
    for number, line in enumerate(lines):
        content = line.lstrip()
        if ":" in content and not content.startswith("#"):
            indent = len(line) - len(content)
            if margin is None or indent <= margin:
                margin = indent
                starts.append(number)
    return list(zip(starts, [*starts[1:], len(lines)], strict=False))


def _scalar(first: str, below: list[str]) -> str:
    more = [line.strip() for line in below if line[:1].isspace() and line.strip()]
    if first[:1] in (">", "|") and not first[1:].partition(" #")[0].strip("+-0123456789 "):
        return " ".join(more)
    return _unquote(" ".join([first, *(line for line in more if not line.startswith("#"))]).strip()).strip()


def _unquote(text: str) -> str:
    if len(text) < 2 or text[0] != text[-1] or text[0] not in "\"'":
        return text
    inner = text[1:-1]
    if text[0] == "'":
        return text if "'" in inner.replace("''", "") else inner.replace("''", "'")
    pieces = inner.split("\\\\")
    if any('"' in piece.replace('\\"', "") for piece in pieces):
        return text  # `"a" or "b"` only looks quoted.
    for letter, meaning in _ESCAPES.items():
        pieces = [piece.replace("\\" + letter, meaning) for piece in pieces]
    return "\\".join(pieces)

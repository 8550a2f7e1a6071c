"""Finds the links in an index, in one pass."""

from heimdall.base.record import Record
from heimdall.guard.index.entries import is_entry
from heimdall.guard.index.examples import live_lines
from heimdall.guard.index.wikilinks import find_wikilinks

ELLIPSIS = "\u2026"


class Link(Record):
    """`target` is as written. Only a link that Qwen Code cut has a `cut_title`; cut in that, it has no target.

    A link that `is_entry` is what its line is about. Any other only mentions its note.
    """

    line: int
    target: str | None
    cut_title: str | None
    is_wiki: bool
    is_entry: bool


def index_lines(text: str) -> list[str]:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def find_links(text: str) -> list[Link]:
    """Inline links, wikilinks and link definitions, by line."""
    lines = index_lines(text)
    links: list[Link] = []
    definitions: dict[str, int] = {}
    entry_labels: set[str] = set()
    margin = None  # The indentation of the entry that is still open.
    for number, line in live_lines(lines):
        if not line:
            continue
        # Nearly every line is a plain entry, which needs none of the steps below.
        is_plain = lines[number - 1][:3] == "- [" == line[:3] and line.count("[") == 1 == line.count("](")
        if is_plain and (target := _target(line.partition("](")[2])) is not None:
            links.append(Link._make((number, target, None, False, True)))
            margin = 0
            continue
        indent = len(lines[number - 1]) - len(lines[number - 1].lstrip())
        if margin is not None and indent <= margin:
            margin = None
        if line[0] == "[" and "]:" in line and "](" not in line and "[[" not in line:
            label, _, target = line[1:].partition("]:")
            definitions.setdefault(label.lower(), len(links))
            links.append(Link(number, _target(target + ")") or "", None, False, False))
            continue
        found, start, end = _links_in(line, number)
        if "][" in line[:start]:
            title, _, rest = line.partition("][")
            (before, _, title), (label, _, after) = title.rpartition("["), rest.partition("]")
            if opens := is_entry(before, after, margin is not None):
                entry_labels.add((label or title).lower())
        elif opens := bool(found) and is_entry(line[:start], line[end:], margin is not None):
            found[0] = Link._make((*found[0][:-1], True))
        if opens and margin is None:
            margin = indent
        links += found
    for label in entry_labels & definitions.keys():
        links[definitions[label]] = links[definitions[label]]._replace(is_entry=True)
    return links


def _links_in(line: str, number: int) -> tuple[list[Link], int, int]:
    """A line's links with its first one first, and where that one starts and ends."""
    links = []
    start = end = len(line)
    spans = find_wikilinks(line) if "[[" in line else []
    if "](" in line:
        title, *pieces = line.split("](")
        for count, piece in enumerate(pieces, 1):
            if (target := _target(piece)) is not None:
                links.append(Link._make((number, target, None, False, False)))
            elif count == len(pieces) and piece.endswith(ELLIPSIS):
                links.append(Link(number, piece[:-1], title, False, False))
        if links:
            start, end = _opening_bracket(title), line.find(")", len(title)) + 1 or end
    elif line.endswith(ELLIPSIS) and line.startswith("- [") and not (spans and spans[0][0] == 2):
        links, start = [Link(number, None, line, False, False)], 2
    if spans:
        wikilinks = [Link._make((number, target, None, True, False)) for _, _, target in spans]
        if spans[0][0] <= start:
            return wikilinks + links, spans[0][0], spans[0][1]
        links += wikilinks
    return links, start, end


def _opening_bracket(text: str) -> int:
    """Where the title that ends `text` opens."""
    if "]" not in text:
        return max(text.rfind("["), 0)
    depth = 0
    for position in range(len(text) - 1, -1, -1):
        depth += (text[position] == "]") - (text[position] == "[")
        if depth < 0:
            return position
    return max(text.find("["), 0)


def _target(piece: str) -> str | None:
    """The target at the start of what follows `](`, or None if the link is never closed."""
    piece = piece.lstrip()
    if piece.startswith("<") and ">" in piece:
        return piece[1 : piece.index(">")]
    end = piece.find(")")
    if end < 0:
        return None
    if "(" in piece[:end] or "\\" in piece[:end]:
        end = _balanced_end(piece) or end
    target = piece[:end].rstrip()
    if target.endswith(('"', "'")):
        target = target.partition(" " + target[-1])[0].rstrip()
    return target


def _balanced_end(piece: str) -> int | None:
    depth = 0
    for position, char in enumerate(piece):
        if char in "()" and piece[position - 1 : position] != "\\":
            depth += 1 if char == "(" else -1
            if depth < 0:
                return position
    return None

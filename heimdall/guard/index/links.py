"""Finds the links in an index, in one pass."""

from heimdall.base.record import Record

ELLIPSIS = "\u2026"


class Link(Record):
    """`target` is as written. Only a link that Qwen Code cut has a `cut_title`; cut in that, it has no target."""

    line: int
    target: str | None
    cut_title: str | None


def index_lines(text: str) -> list[str]:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")


def find_links(text: str) -> list[Link]:
    """Inline links and link definitions. Those in code or in a comment are examples, not pointers."""
    links = []
    for number, line in _live_lines(index_lines(text)):
        if "`" in line:
            line = _without_quoted_links(line)
        if "<!--" in line:
            line = _without_comments(line)
        if "](" in line:
            title, *pieces = line.split("](")
            for count, piece in enumerate(pieces, 1):
                if (target := _target(piece)) is not None:
                    links.append(Link._make((number, target, None)))
                elif count == len(pieces) and piece.endswith(ELLIPSIS):
                    links.append(Link(number, piece[:-1], title))
        elif line.startswith("[") and "]:" in line:
            links.append(Link(number, _target(line.partition("]:")[2] + ")") or "", None))
        elif line.startswith("- [") and line.endswith(ELLIPSIS):
            links.append(Link(number, None, line))
    return links


def _live_lines(lines: list[str]) -> list[tuple[int, str]]:
    """Numbered lines outside code blocks and comments. One that is never closed hides nothing."""
    live: list[tuple[int, str]] = []
    closer, opened_at = "", 0
    for number, line in enumerate(map(str.strip, lines), 1):
        if not closer:
            if line.startswith(("```", "~~~")) and line[:3] not in line.lstrip(line[0]):
                closer, opened_at = line[: len(line) - len(line.lstrip(line[0]))], len(live)
            elif line.startswith("<!--") and "-->" not in line:
                closer, opened_at = "-->", len(live)
        elif closer in line if closer == "-->" else line.startswith(closer):
            del live[opened_at:]
            line, closer = line.partition(closer)[2], ""
        live.append((number, line))
    return live


def _without_quoted_links(line: str) -> str:
    pieces = line.split("`")
    for position in range(1, len(pieces) - 1, 2):
        if 0 <= pieces[position].find("[") < pieces[position].find("]("):
            pieces[position] = ""
    return "`".join(pieces)


def _without_comments(line: str) -> str:
    """A comment that opens in a link's title is part of that title: Qwen Code copies names as they are."""
    first, *rest = line.split("<!--")
    if "[" in first and "](" not in first:
        return line
    return first + "".join(piece.partition("-->")[2] if "-->" in piece else piece for piece in rest)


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

"""Styled text that fits its cells. A style is never read from text, so there is no markup to escape."""

import sys
import textwrap
from collections.abc import Iterable

from prompt_toolkit.utils import get_cwidth

from heimdall.base.text import printable
from heimdall.cli.views import output

Line = list[tuple[str, str]]  # a style and its text
DIM = "fg:ansibrightblack"


def ink(colour: str) -> str:
    """One of the terminal's own colours, which suit its background."""
    return f"fg:ansi{colour}" if colour else ""


def glyph(fancy: str, plain: str) -> str:
    return fancy if output.can_show(fancy) else plain


def safe(text: str) -> str:
    """With control characters spelled out, and those that the locale lacks."""
    return printable(text).encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def cells(text: str) -> int:
    # The library remembers each string that it measures.
    return len(text) if text.isascii() else sum(map(get_cwidth, text))


def width_of(line: Line) -> int:
    return sum(cells(text) for _, text in line)


def fit(line: Line, width: int, style: str = "") -> Line:
    """Made safe, and cut or padded to exactly this width. Every line that is drawn passes through here."""
    fitted = []
    for own, raw in line:
        text = safe(raw[: max(width, 0) * 2 + 1])
        if cells(text) > width:
            mark = glyph("…", "~")[:width]
            text = text[: max(width - 1, 0)]
            while text and cells(text) >= width:
                text = text[:-1]
            text += mark + " " * (width - cells(text + mark))
        fitted.append((style or own, text))
        width -= cells(text)
    return [*fitted, (style, " " * width)]


def wrapped(texts: Iterable[str], width: int, style: str = "") -> list[Line]:
    width = max(width, 4)
    folded = (textwrap.wrap(safe(text), width, subsequent_indent="  ", break_on_hyphens=False) for text in texts)
    return [[(style, part)] for parts in folded for part in parts or [""]]


def at_most(lines: list[Line], height: int) -> list[Line]:
    if len(lines) <= height or height < 2:
        return lines[: max(height, 0)]
    return [*lines[: height - 1], [(DIM, f" and {len(lines) - height + 1} more lines")]]


def block(lines: list[Line], width: int, height: int) -> list[Line]:
    return [fit(line, width) for line in (lines + [[]] * height)[: max(height, 0)]]


def rule(title: str, width: int) -> Line:
    dash = glyph("─", "-")
    start = fit([("bold", f" {title} ")], width - 2)[:1] if title else []
    return [(DIM, dash), *start, (DIM, dash * (width - 1 - width_of(start)))]

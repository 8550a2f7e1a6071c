"""A terminal's screen as an SVG. Each word is placed by its column, so the table lines up in any reader's font."""

import re
from html import escape

from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

CELL_WIDTH, CELL_HEIGHT, PADDING = 8.4, 19, 14
FONT = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"
# Bright black, the view's grey, is the first of these too.
_COLOURS = ["7d8590", "ff7b72", "3fb950", "d29922", "58a6ff", "bc8cff", "39c5cf", "b1bac4"]
THEME = TerminalTheme((13, 17, 23), (220, 226, 233), [tuple(bytes.fromhex(colour)) for colour in _COLOURS])


def svg(screen, columns, title):
    """`screen` has the escape codes of `tmux capture-pane -e`."""
    console, lines = Console(), Text.from_ansi(screen.removesuffix("\n")).split(allow_blank=True)
    shapes = []
    for row, line in enumerate(lines):
        column = 0
        for text, style, _ in line.render(console):
            shapes += _shapes(text, style or console.get_style("none"), row, column)
            column += len(text)
    width, height = round(columns * CELL_WIDTH + 2 * PADDING), len(lines) * CELL_HEIGHT + 2 * PADDING
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" font-family="{FONT}" font-size="14" role="img">',
            f"<title>{escape(title)}</title>",
            f'<rect width="{width}" height="{height}" rx="8" fill="{THEME.background_color.hex}"/>',
            *shapes,
            "</svg>\n",
        ]
    )


def _shapes(text, style, row, column):
    ink = style.color.get_truecolor(THEME) if style.color else THEME.foreground_color
    paper = style.bgcolor.get_truecolor(THEME, foreground=False) if style.bgcolor else THEME.background_color
    if style.reverse:
        ink, paper = paper, ink
    left, top = PADDING + column * CELL_WIDTH, PADDING + row * CELL_HEIGHT
    if paper != THEME.background_color:
        size = f'width="{len(text) * CELL_WIDTH:.1f}" height="{CELL_HEIGHT}"'
        yield f'<rect x="{left:.1f}" y="{top}" {size} fill="{paper.hex}" shape-rendering="crispEdges"/>'
    look = f'fill="{ink.hex}"' + ' font-weight="bold"' * bool(style.bold) + ' opacity=".6"' * bool(style.dim)
    for word in re.finditer(r"\S+", text):
        place = f'x="{left + word.start() * CELL_WIDTH:.1f}" y="{top + 14}"'
        fit = f'textLength="{len(word[0]) * CELL_WIDTH:.1f}" lengthAdjust="spacingAndGlyphs"'
        yield f"<text {place} {fit} {look}>{escape(word[0])}</text>"

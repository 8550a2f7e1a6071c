"""A tab's rows as lines. Only those on the screen are ever formatted."""

from heimdall.base.units import MIB
from heimdall.cli.sysmon.watch.items import Item
from heimdall.cli.sysmon.watch.lines import DIM, Line, cells, fit, glyph, ink, safe
from heimdall.cli.sysmon.watch.listing import Listing, Row
from heimdall.cli.sysmon.watch.tabs import SESSIONS, Column, Tab

_GRADED_COLUMNS = ("STATE", "PROOF", "KIND", "GRADE")
_NOTABLE = {"GROWTH": 50 * MIB, "CPU": 80}
_DEEPEST_INDENT = 12


def columns_for(tab: Tab, width: int) -> list[Column]:
    return [column for column in tab.columns if column.needs_cells <= width]


def heading(listing: Listing, column: Column) -> str:
    arrow = glyph("▼", "v") if listing.is_descending else glyph("▲", "^")
    mark = arrow if column == listing.sorted_by else ""
    return _cell(column, mark + column.title if column.figure else column.title + mark)


def row_line(listing: Listing, position: int, width: int) -> Line:
    row, is_selected = listing.rows[position], position == listing.cursor
    *columns, last = columns_for(listing.tab, width)
    line = [(_style(column, row.item), _cell(column, _text(column, row.item))) for column in columns]
    is_session = listing.tab is SESSIONS and row.parent is None
    line += [(DIM, " " + _branches(row) if listing.tab is SESSIONS else " ")]
    line += [("bold" * is_session, _text(last, row.item))]
    return fit(line, width, "reverse" * is_selected)


def _text(column: Column, item: Item) -> str:
    if column.title not in item.values:
        return ""
    value = item.values[column.title]
    # Growth takes a second look, and the word would not fit the narrow columns.
    return "?" if value is None and (column.title == "GROWTH" or column.width < 7) else column.text(value)


def _cell(column: Column, text: str) -> str:
    if not column.width:
        return f" {text}"
    if column.figure:
        return f"{text:>{column.width}} "
    text = safe(text)
    return " " + (text.ljust(column.width) if text.isascii() and cells(text) <= column.width else _cut(text, column))


def _cut(text: str, column: Column) -> str:
    return "".join(part for _, part in fit([("", text)], column.width))


def _style(column: Column, item: Item) -> str:
    value = item.values.get(column.title)
    if column.title in _GRADED_COLUMNS:
        return ink(item.colour)
    if column.title in _NOTABLE and isinstance(value, int | float) and value >= _NOTABLE[column.title]:
        return f"bold {ink('yellow')}"
    return ink("cyan") if column.title in ("TREND", "MEMORY", "USED") else ""


def _branches(row: Row) -> str:
    closed, opened = tuple(glyph("▸▾", "+-"))
    if not row.goes_on:
        return f"{opened if row.is_open else closed if row.item.children else ' '} "
    bar, tee, corner, dash = tuple(glyph("│├└─", "||`-"))
    *above, has_sibling = row.goes_on[-_DEEPEST_INDENT:]
    stem = "".join(f"{bar} " if goes_on else "  " for goes_on in above)
    return f"{stem}{tee if has_sibling else corner}{closed if row.item.children and not row.is_open else dash} "

"""Laying the view out for the window that it has."""

from collections.abc import Callable
from functools import partial

from prompt_toolkit.layout.controls import UIContent, UIControl
from prompt_toolkit.mouse_events import MouseEvent, MouseEventType

from heimdall import cli
from heimdall.cli.sysmon.watch import panels, table
from heimdall.cli.sysmon.watch.header import header, tab_label
from heimdall.cli.sysmon.watch.lines import DIM, Line, block, cells, fit, ink, width_of, wrapped
from heimdall.cli.sysmon.watch.snapshot import Snapshot
from heimdall.cli.sysmon.watch.state import State
from heimdall.cli.sysmon.watch.tabs import INCIDENTS, QUEUE, STRAYS, TABS

_WIDE_CELLS, _TALL_LINES = 120, 30
_DETAIL_LINES = {STRAYS: 7, INCIDENTS: 9}
_WHEEL_ROWS = {MouseEventType.SCROLL_UP: -3, MouseEventType.SCROLL_DOWN: 3}


class Screen(UIControl):
    def __init__(self, state: State) -> None:
        self._state = state
        self._clickable: list[tuple[int, range, Callable[[], None]]] = []  # a line, its cells, and what a click does
        self.table_width, self.page_rows = 80, 1

    def create_content(self, width: int, height: int) -> UIContent:
        lines = self.lines(width, height)
        return UIContent(lambda number: [*lines[number]], len(lines), show_cursor=False)

    def mouse_handler(self, mouse_event: MouseEvent) -> object:
        state, (x, y) = self._state, mouse_event.position
        if state.question or state.is_helping:
            return NotImplemented
        if rows := _WHEEL_ROWS.get(mouse_event.event_type):
            state.listing.move_to(state.listing.cursor + rows)
            return None
        for line, span, click in self._clickable if mouse_event.event_type is MouseEventType.MOUSE_DOWN else ():
            if line == y and x in span:
                click()
                return None
        return NotImplemented

    def lines(self, width: int, height: int) -> list[Line]:
        state, snapshot = self._state, self._state.snapshot
        self._clickable = []
        if snapshot is None:
            return block([[("bold", f" {cli.program}"), (DIM, "  looking...")]], width, height)
        notice = panels.notice(state, width, max(height // 2, 3))
        bottom = [*notice, panels.key_bar(state, width)]
        # In a tiny window the question and the keys matter most.
        top = header(snapshot, width, max(height // 10, 1))[: max(height - len(bottom) - 4, 0)]
        if state.is_helping:
            top += panels.help_lines(width)
        else:
            top.append(self._tabs(snapshot, len(top), width))
            top += self._body(snapshot, len(top), width, height - len(top) - len(bottom), len(notice))
        return block(top, width, height - len(bottom)) + block(bottom, width, min(len(bottom), height))

    def _tabs(self, snapshot: Snapshot, y: int, width: int) -> Line:
        labels = [f" {number} {tab_label(snapshot, tab)} " for number, tab in enumerate(TABS, 1)]
        if sum(map(len, labels)) > width:
            labels = [label.replace(" paused", "p").replace(" (", "(") for label in labels]
        line: Line = []
        for position, label in enumerate(labels):
            x = width_of(line)
            self._clickable.append((y, range(x, x + len(label)), partial(self._state.turn_to, position)))
            line.append((f"bold reverse {ink('cyan')}" if TABS[position] is self._state.listing.tab else "", label))
        return line

    def _body(self, snapshot: Snapshot, y: int, width: int, height: int, notice_lines: int) -> list[Line]:
        """A large window has the other tabs below the table. A notice takes the place of the details."""
        state, self.table_width = self._state, width
        is_large = width >= _WIDE_CELLS and height + notice_lines >= _TALL_LINES
        glances = panels.glances(state, snapshot, width, (height + notice_lines) // 3) if is_large else []
        details = (
            0 if notice_lines or not state.listing.rows or height < 12 else _DETAIL_LINES.get(state.listing.tab, 4)
        )
        details = min(details, height // 2)
        rows = height - details - len(glances)
        lines = block(self._table(snapshot, y, width, rows), width, rows)
        return lines + glances + panels.details(state.listing.selected, width, details)

    def _table(self, snapshot: Snapshot, y: int, width: int, height: int) -> list[Line]:
        listing, headings = self._state.listing, ""
        for column in table.columns_for(listing.tab, width):
            x, headings = cells(headings), headings + table.heading(listing, column)
            self._clickable.append((y, range(x, cells(headings)), partial(listing.sort, column)))
        footer = wrapped([f" For a new job: {snapshot.room}."], width, DIM) if listing.tab is QUEUE else []
        self.page_rows = max(height - 1 - len(footer), 1)
        shown = listing.window(self.page_rows)
        place = f"{listing.cursor + 1}/{len(listing.rows)} " if len(shown) < len(listing.rows) else ""
        lines = [[*fit([("", headings)], width - len(place), "bold underline"), ("underline", place)]]
        for position in shown:
            self._clickable.append((y + len(lines), range(width), partial(self._click_row, position)))
            lines.append(table.row_line(listing, position, width))
        if not shown:
            page = snapshot.pages[listing.tab]
            lines.append([("", f" No row has {listing.search}." if page.items else f" {page.if_empty}")])
        return lines + footer

    def _click_row(self, position: int) -> None:
        listing = self._state.listing
        if position == listing.cursor:
            listing.set_open(None)
        listing.move_to(position)

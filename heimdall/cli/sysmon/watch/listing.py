"""One tab's rows in the order shown, and the cursor, which stays on its item when they change."""

import time
from collections.abc import Hashable, Sequence

from heimdall.base.record import Record
from heimdall.cli.sysmon.watch.items import Item
from heimdall.cli.sysmon.watch.tabs import Column, Tab

# About the time to notice that the row under the cursor is another one.
_NOTICE_SECONDS = 1.0


class Row(Record):
    item: Item
    parent: Hashable  # its key, or None
    goes_on: tuple[bool, ...]  # for each level below the top, whether a sibling follows
    is_open: bool


class Listing:
    def __init__(self, tab: Tab) -> None:
        self.tab = tab
        self.rows: list[Row] = []
        self.cursor = self._top = 0
        self.sorted_by = next((column for column in tab.columns if column.title == tab.sorted_by), None)
        self.is_reversed = False
        self.search = ""
        self._items: Sequence[Item] = ()
        self._is_open: dict[Hashable, bool] = {}
        self._displaced_at: float | None = None

    @property
    def selected(self) -> Item | None:
        return self.rows[self.cursor].item if self.rows else None

    @property
    def was_just_displaced(self) -> bool:
        """Whether the item under the cursor went away so lately that a key may have been meant for it."""
        return self._displaced_at is not None and time.monotonic() - self._displaced_at < _NOTICE_SECONDS

    @property
    def is_descending(self) -> bool:
        return self.sorted_by is not None and self.sorted_by.is_largest_first != self.is_reversed

    def show(self, items: Sequence[Item]) -> None:
        self._items = items
        if not self._arrange():
            self._displaced_at = time.monotonic()

    def move_to(self, position: int) -> None:
        self.cursor, self._displaced_at = max(min(position, len(self.rows) - 1), 0), None

    def window(self, height: int) -> range:
        """The rows that fit, scrolled no further than the cursor needs."""
        self._top = max(min(self._top, self.cursor, len(self.rows) - height), self.cursor - height + 1, 0)
        return range(self._top, min(self._top + height, len(self.rows)))

    def set_open(self, is_open: bool | None) -> None:
        """None toggles. Closing what is not open goes to its parent."""
        if not self.rows:
            return
        row = self.rows[self.cursor]
        if is_open is False and not row.is_open:
            self._go_to(row.parent)
        elif row.item.children:
            self._is_open[row.item.key] = not row.is_open if is_open is None else is_open
            self._arrange()

    def sort(self, column: Column | None) -> None:
        """By the same column again, the other way round."""
        self.is_reversed = column == self.sorted_by and not self.is_reversed
        self.sorted_by = column
        self._arrange()

    def search_for(self, text: str) -> None:
        self.search = text
        self._arrange()

    def _go_to(self, key: Hashable) -> bool:
        position = next((position for position, row in enumerate(self.rows) if row.item.key == key), None)
        self.cursor = max(min(self.cursor, len(self.rows) - 1), 0) if position is None else position
        return position is not None

    def _arrange(self) -> bool:
        """False if the selected item is no longer shown."""
        selected, wanted = self.selected, self._matching() if self.search else None
        self.rows = []
        # No recursion: a chain of processes can be deeper than Python's stack.
        tops = reversed(self._in_order(self._items, wanted))
        stack: list[tuple[Item, Hashable, tuple[bool, ...]]] = [(item, None, ()) for item in tops]
        while stack:
            item, parent, goes_on = stack.pop()
            is_open = wanted is not None or self._is_open.get(item.key, parent is not None)
            children = self._in_order(item.children, wanted) if is_open and item.children else []
            self.rows.append(Row(item, parent, goes_on, bool(children)))
            stack += [(child, item.key, (*goes_on, child is not children[-1])) for child in reversed(children)]
        return self._go_to(selected and selected.key) or selected is None

    def _in_order(self, items: Sequence[Item], wanted: set[Hashable] | None) -> list[Item]:
        """Rows without the figure come last either way."""
        shown = [item for item in items if wanted is None or item.key in wanted]
        if self.sorted_by is None:
            return shown[::-1] if self.is_reversed else shown
        title = self.sorted_by.title
        known = [item for item in shown if item.values.get(title) is not None]
        known.sort(key=lambda item: _sortable(item.values[title]), reverse=self.is_descending)
        return known + [item for item in shown if item.values.get(title) is None]

    def _matching(self) -> set[Hashable]:
        """The keys of the items that have the text, and of those above them."""
        everything, text = list(self._items), self.search.casefold()
        for item in everything:
            everything += item.children
        found: set[Hashable] = set()
        for item in reversed(everything):
            words = (str(value) for title, value in item.values.items() if isinstance(value, str) or title == "PID")
            if text in " ".join(words).casefold() or any(child.key in found for child in item.children):
                found.add(item.key)
        return found


def _sortable(value: str | float | None) -> tuple[float, str]:
    return (0, value.casefold()) if isinstance(value, str) else (value or 0, "")

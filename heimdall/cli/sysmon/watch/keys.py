"""What each key means."""

from collections.abc import Callable

from heimdall.cli.sysmon.watch.items import Item
from heimdall.cli.sysmon.watch.screen import Screen
from heimdall.cli.sysmon.watch.state import Message, State
from heimdall.cli.sysmon.watch.table import columns_for
from heimdall.cli.sysmon.watch.tabs import QUEUE, TABS

PAUSE, RESUME, END = "pause", "resume", "end"
_VERBS = {"p": PAUSE, "r": RESUME, "x": END, "delete": END}
# The terminal sends these as control characters.
_ENTER, _TAB, _BACKSPACE = "c-m", "c-i", "c-h"


class Keys:
    def __init__(self, state: State, screen: Screen, act: Callable[[str, Item], None], leave: Callable[[], None]):
        self._state, self._screen, self._act, self._leave = state, screen, act, leave

    def press(self, key: str) -> None:
        state = self._state
        if item := state.question:
            state.question = None
            if key in ("y", "Y"):
                self._act(END, item)
            else:
                state.tell(Message(["Nothing was ended."]))
        elif state.is_helping:
            state.is_helping = False
        elif state.is_searching:
            self._type(key)
        elif key in _VERBS:
            self._choose(_VERBS[key])
        else:
            state.tell(None)
            self._look_around(key)

    def _type(self, key: str) -> None:
        listing = self._state.listing
        if len(key) == 1 or key == _BACKSPACE:
            listing.search_for(listing.search + key if len(key) == 1 else listing.search[:-1])
        else:
            self._state.is_searching = False
            if key != _ENTER:
                self._look_around(key)

    def _choose(self, verb: str) -> None:
        state, item = self._state, self._state.listing.selected
        if item is None:
            state.tell(Message([f"There is nothing here to {verb}."]))
        elif state.listing.was_just_displaced:
            state.tell(Message(["The row under the cursor has just gone, so nothing was done."]))
        elif item.strays and verb != END:
            state.tell(Message(["A stray can only be ended, with x."]))
        elif not (item.roots or item.strays):
            why = "This job has no process of its own here" if state.listing.tab is QUEUE else f"This is {item.name}"
            state.tell(Message([f"{why}, so there is nothing to {verb}."]))
        elif verb == END:
            state.question = item
        else:
            self._act(verb, item)

    def _look_around(self, key: str) -> None:
        state, listing = self._state, self._state.listing
        page, everything = self._screen.page_rows, len(listing.rows)
        steps = {"up": -1, "k": -1, "down": 1, "j": 1, "pageup": -page, "pagedown": page}
        steps |= {"home": -everything, "g": -everything, "end": everything, "G": everything}
        openings = {_ENTER: None, " ": None, "right": True, "l": True, "left": False, "h": False}
        here = TABS.index(listing.tab)
        turns = {_TAB: here + 1, "s-tab": here - 1} | {str(number + 1): number for number in range(len(TABS))}
        if key in steps:
            listing.move_to(listing.cursor + steps[key])
        elif key in openings:
            listing.set_open(openings[key])
        elif key in turns:
            state.turn_to(turns[key])
        elif key in ("s", ">", "<"):
            self._sort_by_another(-1 if key == "<" else 1)
        elif key == "I":
            listing.sort(listing.sorted_by)
        elif key == "/":
            state.is_searching = True
        elif key == "escape":
            listing.search_for("")
        elif key in ("?", "f1"):
            state.is_helping = True
        elif key == "q":
            self._leave()

    def _sort_by_another(self, step: int) -> None:
        """A tab whose rows have an order of their own comes back to that."""
        listing = self._state.listing
        choices = [*[None] * (not listing.tab.sorted_by), *columns_for(listing.tab, self._screen.table_width)]
        position = choices.index(listing.sorted_by) if listing.sorted_by in choices else 0
        listing.sort(choices[(position + step) % len(choices)])

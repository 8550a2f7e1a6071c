"""All that the screen shows."""

import time
from collections.abc import Sequence

from heimdall.base.record import Record
from heimdall.cli.sysmon.watch.items import Item
from heimdall.cli.sysmon.watch.listing import Listing
from heimdall.cli.sysmon.watch.snapshot import Snapshot
from heimdall.cli.sysmon.watch.tabs import SESSIONS, TABS

_MESSAGE_SECONDS = 20


class Message(Record):
    lines: Sequence[str]
    colour: str = "yellow"


class State:
    def __init__(self) -> None:
        self.snapshot: Snapshot | None = None
        self.listings = {tab: Listing(tab) for tab in TABS}
        self.listing = self.listings[SESSIONS]
        self.question: Item | None = None  # as it was when the user asked to end it
        self.is_helping = self.is_searching = False
        self.message: Message | None = None
        self._told_at = 0.0

    def take(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        for tab, page in snapshot.pages.items():
            self.listings[tab].show(page.items)
        if time.monotonic() - self._told_at > _MESSAGE_SECONDS:
            self.message = None

    def tell(self, message: Message | None) -> None:
        self.message, self._told_at = message, time.monotonic()

    def turn_to(self, position: int) -> None:
        self.listing = self.listings[TABS[position % len(TABS)]]

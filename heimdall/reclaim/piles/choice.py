"""A pile that is to go: by the user's own choice, or because `--yes` may take it."""

import os
import stat

from heimdall.base.record import Record
from heimdall.reclaim.piles.places import EXPIRES
from heimdall.reclaim.piles.verdicts import Pile
from heimdall.reclaim.plan import CHANGED, REAP, Item
from heimdall.reclaim.tally import Tally


class Choice(Record):
    pile: Pile
    is_named: bool

    @property
    def tally(self) -> Tally:
        return self.pile.tally if self.is_named else self.pile.swept

    @property
    def item(self) -> Item:
        swept = "its files have expired" if self.pile.place.fate == EXPIRES else "it rebuilds itself"
        reason = "it was chosen" if self.is_named else swept
        return Item(self.pile.place.kind, self.pile.path, self.tally.size_bytes, REAP, reason)


class Listing:
    """The files that the yes was for."""

    def __init__(self, choice: Choice) -> None:
        self._tally, self._listed_at = choice.tally, choice.pile.listed_at
        self._inodes = set(self._tally.inodes)

    def has(self, info: os.stat_result) -> bool:
        """A copy can keep an old mtime and reuse an inode, but not its ctime. Deleting a hard link sets that too."""
        is_untouched = info.st_ctime <= self._listed_at or self._tally.had_other_names(info)
        is_same = info.st_ino in self._inodes and info.st_mtime <= self._tally.newest
        return is_same and is_untouched and not stat.S_ISDIR(info.st_mode)


def objection_now(choice: Choice, now: Pile) -> str | None:
    """A question can stay open for hours. Logs go one by one, so there a new file merely stays."""
    place, again = choice.pile.place, Choice(now, choice.is_named).tally
    is_newer = again.newest > choice.tally.newest
    has_news = place.loses_its_folders and (is_newer or not set(choice.tally.inodes).issuperset(again.inodes))
    is_same = now.identity == choice.pile.identity and again.files and not has_news
    return now.caution or (None if is_same else CHANGED)

"""A pile that is to go: by the user's own choice, or because `--yes` may take it."""

from heimdall.base.record import Record
from heimdall.reclaim.piles.places import EXPIRES
from heimdall.reclaim.piles.tally import Tally
from heimdall.reclaim.piles.verdicts import Pile
from heimdall.reclaim.plan import CHANGED, REAP, Item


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


def objection_now(choice: Choice, now: Pile) -> str | None:
    """A question can stay open for hours. Logs go one by one, so there a newer file merely stays."""
    place, again = choice.pile.place, Choice(now, choice.is_named).tally
    has_news = again.newest > choice.tally.newest and place.loses_its_folders
    is_same = now.identity == choice.pile.identity and again.files and not has_news
    return now.caution or (None if is_same else CHANGED)

"""The two kinds of row that hold searchable text, and where each is kept."""

from collections.abc import Iterable

from heimdall.base.record import Record


class Kind(Record):
    """`head` and `body` are the text columns. In the full-text `search_table`, the rowid is `key`."""

    name: str
    table: str
    key: str
    head: str
    body: str
    search_table: str

    @property
    def texts(self) -> str:
        """SQL that selects both columns as text, whatever another program has put in them."""
        return f"ifnull(CAST({self.head} AS TEXT), ''), ifnull(CAST({self.body} AS TEXT), '')"


INSIGHT = Kind("insight", "insights", "insight_id", "insight_text", "category", "insight_search")
INTERACTION = Kind("interaction", "interactions", "interaction_id", "request", "response", "interaction_search")
KINDS = (INSIGHT, INTERACTION)
BY_NAME = {kind.name: kind for kind in KINDS}

# Of the insights that are made from failed commands. Their text is a tool's, so nothing else is learned from it.
LESSON_CATEGORY = "failed-command"

DEFAULT_IMPACT = 1.0

# A preference's source is the first, or the second with the session that it was learned from.
BY_HAND, INFERRED = "manual", "auto"
# `records.is_inferred` in SQL. LIKE would ignore case.
IS_INFERRED = f"ifnull(source, '') GLOB '{INFERRED}*'"

NOT_RETIRED = "NOT IN (SELECT insight_id FROM retired_insights)"


def id_list(ids: Iterable[int]) -> str:
    """Whole numbers as the inside of an SQL `IN (...)`, which takes more of them than it takes parameters."""
    return ",".join(f"{number:d}" for number in ids)

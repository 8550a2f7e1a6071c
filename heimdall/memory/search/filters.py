"""Narrowing a search by category, session and date."""

from heimdall.base.record import Record
from heimdall.memory.schema.text_tables import INSIGHT, NOT_RETIRED, Kind


class Filters(Record):
    """`since` and `until` are stored times, or the start of one such as a date. Both ends are included."""

    category: str | None = None
    session_id: str | None = None
    since: str | None = None
    until: str | None = None
    include_retired: bool = False

    def on_columns(self) -> tuple[str, list[str]]:
        """SQL to append to a WHERE clause on the kind's table, and its values."""
        clauses = (
            ("category = ? COLLATE NOCASE", self.category),
            ("session_id = ?", self.session_id),
            ("timestamp >= ?", self.since),
            ("timestamp <= ?", self.until and self.until + "~"),  # `~` sorts after any rest of a time.
        )
        given = [(clause, value) for clause, value in clauses if value is not None]
        return "".join(f" AND {clause}" for clause, _ in given), [value for _, value in given]

    def on_id(self, kind: Kind, column: str) -> str:
        return f" AND +{column} {NOT_RETIRED}" if kind is INSIGHT and not self.include_retired else ""


NO_FILTERS = Filters()

"""The few rows that may bear on a prompt, for a hook: every statement here reads a bounded part of the index."""

from collections.abc import Iterable
from sqlite3 import Connection

from heimdall.memory.schema.text_tables import Kind, id_list
from heimdall.memory.search import candidates

_COUNT_UP_TO = 400
_READ_UP_TO = 1500
_NEWEST = 6
_TYPICAL_TERMS = 300


class Shortlist:
    """One kind of row. A `match` is a query for one concept, in the index's syntax."""

    def __init__(self, db: Connection, kind: Kind) -> None:
        self._db, self.kind = db, kind
        self.row_count = candidates.totals(db, kind)[0]
        self._frequencies: dict[str, int] = {}

    def frequency(self, match: str) -> int:
        """How many rows have it. For a common one, an estimate from how soon the count reached its limit."""
        if self.row_count and match not in self._frequencies:
            table, key = self.kind.table, self.kind.key
            [(count, reached)] = self._db.execute(
                f"SELECT count(*), max(rowid) FROM (SELECT rowid FROM {self.kind.search_table}(?) LIMIT ?)",
                (match, _COUNT_UP_TO),
            )
            if count == _COUNT_UP_TO:
                [(oldest, newest)] = self._db.execute(
                    f"SELECT ifnull((SELECT min({key}) FROM {table}), 0), ifnull((SELECT max({key}) FROM {table}), 0)"
                )
                count = max(count, min(count * (newest - oldest + 1) // max(reached - oldest + 1, 1), self.row_count))
            self._frequencies[match] = count
        return self._frequencies.get(match, 0)

    def weigh(self, weights: dict[str, float]) -> dict[int, float]:
        """Rows with some of the matches, each with the weight of those that it is known to have."""
        present = sorted(filter(self.frequency, weights), key=self.frequency)
        rare = candidates.within(present, self._frequencies, _READ_UP_TO)
        common = present[len(rare) :]
        found: dict[int, float] = {}
        for match in rare:
            for row_id in self._newest(match, _READ_UP_TO):
                found[row_id] = found.get(row_id, 0.0) + weights[match]
        if common:
            # Too many rows have these to read them all. The best have several, and of those the newest will do.
            for group in {tuple(matches[:size]) for matches in (present, common) for size in (5, 3, 2)}:
                weight = sum(map(weights.__getitem__, group))
                for row_id in self._newest(" AND ".join(group), _NEWEST):
                    found[row_id] = max(found.get(row_id, 0.0), weight)
        return found

    def best_first(self, found: dict[int, float], row_ids: Iterable[int]) -> list[int]:
        """By weight, less for length: a very long row has every word, and would crowd the others out."""
        sizes = self._db.execute(
            f"SELECT id, sz FROM {self.kind.search_table}_docsize WHERE id IN ({id_list(row_ids)})"
        )
        weighed = [
            (found[row_id] / (1 + _sum_of_varints(size) / _TYPICAL_TERMS) ** 0.2, row_id) for row_id, size in sizes
        ]
        return [row_id for _, row_id in sorted(weighed, reverse=True)]

    def _newest(self, match: str, limit: int) -> list[int]:
        rows = self._db.execute(
            f"SELECT rowid FROM {self.kind.search_table}(?) ORDER BY rowid DESC LIMIT ?", (match, limit)
        )
        return [row[0] for row in rows]


def _sum_of_varints(packed: bytes) -> int:
    """FTS5 keeps each column's number of terms in this form, which tells a row's size without reading the row."""
    total = number = 0
    for byte in packed:
        number = number << 7 | byte & 0x7F
        if byte < 0x80:
            total, number = total + number, 0
    return total

"""Keeping the search index in step with the rows.

Triggers queue every row that any program adds, changes or deletes. The index holds its own copy of each row's terms,
so an entry can be removed whatever has happened to the row.
"""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from heimdall.base.record import Record
from heimdall.memory.schema.text_tables import INSIGHT, KINDS, Kind, id_list
from heimdall.memory.search import analysis
from heimdall.memory.store import cannot_write_now, transaction, waiting_at_most

_BATCH_ROWS = 5000
_BRIEF_BATCH_ROWS = 200
_BATCH_CHARS = 2 << 20
# A search does not wait long for a writer: it can read the queued rows directly.
_READER_WAIT_MS = 2000

Row = tuple[int, str, str]


class Entries(Record):
    """Rows as the index will hold them, and their distinct (term, word) pairs."""

    rows: list[Row]
    vocabulary: list[tuple[str, str]]


def update(db: sqlite3.Connection, kind: Kind, row_ids: list[int]) -> None:
    """Index these rows as they are now, inside the caller's transaction."""
    _write(db, kind, row_ids, _analyse(kind, _read(db, kind, row_ids)))


def backlog(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM unindexed").fetchone()[0])


def is_behind(db: sqlite3.Connection, kind: Kind) -> bool:
    return db.execute("SELECT 1 FROM unindexed WHERE kind = ?", (kind.name,)).fetchone() is not None


def catch_up(db: sqlite3.Connection, advance: Callable[[int], None] | None = None) -> None:
    """Index every queued row. Each batch commits by itself, so other writers get their turn."""
    for kind in KINDS:
        while done := _index_batch(db, kind, _BATCH_ROWS):
            if advance:
                advance(done)


def catch_up_briefly(db: sqlite3.Connection) -> None:
    """A few queued insights, for a caller that cannot wait."""
    if is_behind(db, INSIGHT):
        with unless_unwritable(db):
            _index_batch(db, INSIGHT, _BRIEF_BATCH_ROWS)


@contextmanager
def unless_unwritable(db: sqlite3.Connection) -> Iterator[None]:
    """To a reader, a busy, full or read-only store is no error."""
    try:
        with waiting_at_most(db, _READER_WAIT_MS):
            yield
    except sqlite3.Error as error:
        if not cannot_write_now(error):
            raise


def _index_batch(db: sqlite3.Connection, kind: Kind, max_rows: int) -> int:
    row_ids = next_batch(db, kind, "unindexed", max_rows, _BATCH_CHARS)
    if not row_ids:
        return 0
    # The slow part comes before the lock is taken, and is redone only if a row changed meanwhile.
    rows = _read(db, kind, row_ids)
    entries = _analyse(kind, rows)
    with transaction(db):
        current = _read(db, kind, row_ids)
        _write(db, kind, row_ids, entries if current == rows else _analyse(kind, current))
    return len(row_ids)


def next_batch(
    db: sqlite3.Connection, kind: Kind, queue: str, max_rows: int, max_chars: int, session_id: str | None = None
) -> list[int]:
    """The first ids in the `queue` table, up to the one whose row's size passes the limit."""
    in_session = "" if session_id is None else f"AND {queue}.session_id = :session"
    queued = db.execute(
        f"SELECT row_id, ifnull(length({kind.head}) + length({kind.body}), 0) FROM {queue} "
        f"LEFT JOIN {kind.table} ON {kind.key} = row_id WHERE kind = :kind {in_session} ORDER BY row_id LIMIT :rows",
        {"kind": kind.name, "session": session_id, "rows": max_rows},
    )
    ids = []
    for row_id, size in queued:
        ids.append(row_id)
        max_chars -= size
        if max_chars < 0:
            break
    queued.close()
    return ids


def _read(db: sqlite3.Connection, kind: Kind, row_ids: list[int]) -> list[Row]:
    return db.execute(
        f"SELECT {kind.key}, {kind.texts} FROM {kind.table} WHERE {kind.key} IN ({id_list(row_ids)}) ORDER BY 1"
    ).fetchall()


def _analyse(kind: Kind, rows: list[Row]) -> Entries:
    analysed: list[Row] = []
    distinct: set[str] = set()
    for row_id, head, body in rows:
        if kind is INSIGHT:
            head, _, rest = head.lstrip().partition("\n")
            body = f"{rest} {body}"
        head_words, body_words = analysis.words(head), analysis.words(body)
        distinct.update(head_words, body_words)
        analysed.append((row_id, analysis.index_terms(head_words), analysis.index_terms(body_words)))
    listed = sorted(filter(analysis.is_spaced, distinct))
    return Entries(analysed, [(analysis.whole_term(word), word.casefold()) for word in listed])


def _write(db: sqlite3.Connection, kind: Kind, row_ids: list[int], entries: Entries) -> None:
    ids = id_list(row_ids)
    stale = db.execute(f"SELECT rowid, head, body FROM {kind.search_table} WHERE rowid IN ({ids})").fetchall()
    db.executemany(f"DELETE FROM {kind.search_table} WHERE rowid = ?", (row[:1] for row in stale))
    db.executemany(f"INSERT INTO {kind.search_table} (rowid, head, body) VALUES (?, ?, ?)", entries.rows)
    db.executemany(f"INSERT OR IGNORE INTO search_words VALUES ('{kind.name}', ?, ?)", entries.vocabulary)
    stale_terms = {term for _, head, body in stale for term in (head + body).split()}
    db.executemany(
        f"DELETE FROM search_words WHERE kind = '{kind.name}' AND term = ? "
        f"AND NOT EXISTS (SELECT 1 FROM {kind.search_table}(?))",
        ((term, f'"{term}"') for term in stale_terms if analysis.is_spaced(term)),
    )
    db.execute(
        "UPDATE search_totals SET row_count = row_count + ?, term_count = term_count + ? WHERE kind = ?",
        (len(entries.rows) - len(stale), _term_count(entries.rows) - _term_count(stale), kind.name),
    )
    db.execute(f"DELETE FROM unindexed WHERE kind = ? AND row_id IN ({ids})", (kind.name,))


def _term_count(rows: list[Row]) -> int:
    return sum(head.count(" ") + body.count(" ") for _, head, body in rows)

"""One generation: a SQLite file with the store's tables and ids, and no search index."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from sqlite3 import Connection

from heimdall.base.errors import HeimdallError
from heimdall.memory.copies import changes
from heimdall.memory.copies.folders import FORMAT_VERSION
from heimdall.memory.store import address, connect

_FILL_ROWS = 5000
_LOCK_WAIT_SECONDS = 10.0


def create(path: str, position: tuple[int, int]) -> None:
    """An empty generation that takes up the log at this entry, with every table still to fill."""
    from heimdall.memory.schema.ddl import TABLES

    draft = os.path.join(os.path.dirname(path), "draft")
    os.close(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
    with closing(connect(draft, "mode=rw", 0)) as db:
        db.execute("PRAGMA journal_mode = MEMORY")
        db.execute("BEGIN")
        # Whatever another program got into the store must fit here too.
        for statement in TABLES.replace(" NOT NULL", "").split(";"):
            words = statement.split()
            is_wanted = words[5] in changes.KEYS if words[1] == "TABLE" else not words[5].startswith("idx_in")
            if is_wanted:
                db.execute(statement)
        db.execute("CREATE TABLE copy_position (entry, mark)")
        db.execute("INSERT INTO copy_position VALUES (?, ?)", position)
        db.execute("CREATE TABLE copy_unfilled (name, after, upto)")
        db.executemany("INSERT INTO copy_unfilled (name) VALUES (?)", ((table,) for table in changes.KEYS))
        db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        db.commit()
    os.rename(draft, path)


@contextmanager
def opened(path: str) -> Iterator[Connection]:
    """A generation, or any other file with the store's tables."""
    try:
        with closing(connect(path, "mode=rw", _LOCK_WAIT_SECONDS)) as db:
            if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
                raise HeimdallError(f"{path} was written by a newer Heimdall; upgrade to use it")
            yield db
    except sqlite3.Error as error:
        raise HeimdallError(f"{path}: {error}") from error


@contextmanager
def attached(db: Connection, path: str) -> Iterator[None]:
    """As `copy`, so that rows go across inside SQLite."""
    db.execute("ATTACH ? AS copy", (address(path, "mode=rw"),))
    try:
        yield
    finally:
        db.rollback()
        db.execute("DETACH copy")


def is_continued(db: Connection) -> bool:
    """Whether the store is the attached generation's own, as it was then or later."""
    if db.execute("PRAGMA copy.user_version").fetchall() != [(FORMAT_VERSION,)]:
        return False
    positions = db.execute("SELECT entry, mark FROM copy.copy_position").fetchall()
    return any(changes.has_entry(db, *position) for position in positions)


def is_current(db: Connection) -> bool:
    [(entry, unfilled)] = db.execute("SELECT entry, (SELECT count(*) FROM copy.copy_unfilled) FROM copy.copy_position")
    return not unfilled and entry == changes.last_entry(db)[0]


def catch_up(db: Connection, deadline: float) -> tuple[int, bool]:
    """Bring the attached generation up to date, a batch at a time. Returns its last entry and whether that was all."""
    db.execute("PRAGMA copy.synchronous = NORMAL")
    while True:
        # Not IMMEDIATE, which would also keep the store's writers out.
        db.execute("BEGIN")
        entry = _take_changes(db)
        is_done = _fill(db) and entry == changes.last_entry(db)[0]
        db.commit()
        if is_done or time.monotonic() >= deadline:
            return entry, is_done


def _take_changes(db: Connection) -> int:
    [(after,)] = db.execute("SELECT entry FROM copy.copy_position")
    upto: int = min(changes.last_entry(db)[0], after + _FILL_ROWS)
    entries = f"main.copy_log WHERE entry > {after:d} AND entry <= {upto:d}"
    for table in {name for (name,) in db.execute(f"SELECT name FROM {entries}")} & changes.KEYS.keys():
        changed = f"{changes.KEYS[table]} IN (SELECT row_key FROM {entries} AND name = '{table}')"
        if table not in changes.NEVER_DROPPED:
            db.execute(f"DELETE FROM copy.{table} WHERE {changed}")
        _copy_rows(db, table, changed)
    if upto != after:
        db.execute(f"UPDATE copy.copy_position SET (entry, mark) = (SELECT max(entry), mark FROM {entries})")
    return upto


def _fill(db: Connection) -> bool:
    """Copy some of the rows that were there before the generation. Returns whether none is left."""
    for table, is_begun in db.execute("SELECT name, after IS NOT NULL FROM copy.copy_unfilled").fetchall():
        key, row = changes.KEYS[table], f"copy.copy_unfilled WHERE name = '{table}'"
        rest = f"{key} > (SELECT after FROM {row})" if is_begun else "1"
        last = f"SELECT {key} FROM main.{table} WHERE {rest} ORDER BY {key} LIMIT 1 OFFSET {_FILL_ROWS}"
        db.execute(f"UPDATE copy.copy_unfilled SET upto = ({last}) WHERE name = ?", (table,))
        if db.execute(f"SELECT 1 FROM {row} AND upto IS NOT NULL").fetchall():
            _copy_rows(db, table, f"{rest} AND {key} <= (SELECT upto FROM {row})")
            db.execute("UPDATE copy.copy_unfilled SET after = upto WHERE name = ?", (table,))
            return False
        _copy_rows(db, table, rest)
        db.execute(f"DELETE FROM {row}")
    return True


def _copy_rows(db: Connection, table: str, condition: str) -> None:
    columns = ", ".join(f'"{column[1]}"' for column in db.execute(f"PRAGMA copy.table_info({table})"))
    db.execute(f"INSERT OR REPLACE INTO copy.{table} ({columns}) SELECT {columns} FROM main.{table} WHERE {condition}")

"""`$HEIMDALL_HOME/gate.db`: past verdicts and measured peaks. Every failure is a `StoreError`."""

from __future__ import annotations

import errno
import os

from heimdall import settings
from heimdall.base.errors import HeimdallError, describe
from heimdall.system.mounts import answers

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")
else:
    import _sqlite3 as sqlite3  # The package around it also loads datetime.

FORMAT_VERSION = 1
_BUSY_SECONDS = 1.0
_FAILURES = (OSError, sqlite3.Error, UnicodeDecodeError, MemoryError)
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS verdicts (
        id INTEGER PRIMARY KEY,
        created_at TEXT NOT NULL,
        zone TEXT NOT NULL,
        agent TEXT NOT NULL,
        intent TEXT NOT NULL,
        approach TEXT NOT NULL,
        score REAL NOT NULL,
        tags TEXT NOT NULL,
        metadata TEXT NOT NULL
    )""",
    """CREATE TABLE IF NOT EXISTS peaks (
        id INTEGER PRIMARY KEY,
        command_key TEXT NOT NULL,
        peak_bytes INTEGER NOT NULL
    )""",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class StoreError(HeimdallError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"cannot use {database_path()}: {cause}")


def database_path() -> str:
    return settings.home_path("gate.db")


def query(statement: str, *values: object) -> list[Any]:
    """Rows of a store that is only read. One that does not exist yet has none."""
    try:
        path = _checked_path()
        if not os.path.exists(path):
            return []
        connection = _connect(path, "ro")
        try:
            return connection.execute(statement, values).fetchall() if _version(connection) else []
        finally:
            connection.close()
    except _FAILURES as error:
        raise StoreError(describe(error)) from None


def change(work: Callable[[sqlite3.Connection], T]) -> T:
    """Do `work` in one transaction. A damaged file is kept as `gate.db.damaged`, and a new one is begun."""
    try:
        path = _checked_path()
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        opened = _create(path)
        try:
            return _transact(path, work)
        except _FAILURES as error:
            if not _is_damage(error):
                raise
        _set_aside(path, opened)
        _create(path)
        return _transact(path, work)
    except _FAILURES as error:
        raise StoreError(describe(error)) from None


def _checked_path() -> str:
    path = database_path()
    if not answers(path):
        raise OSError(errno.ETIMEDOUT, "its file system does not answer")
    if os.path.exists(path) and not os.path.isfile(path):
        raise OSError(errno.EINVAL, "it is not a regular file")
    return path


def _create(path: str) -> os.stat_result:
    """SQLite itself would make a file that other users can read."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        return os.fstat(descriptor)
    finally:
        os.close(descriptor)


def _set_aside(path: str, damaged: os.stat_result) -> None:
    try:
        if os.path.samestat(os.stat(path), damaged):
            os.replace(path, f"{path}.damaged")
    except FileNotFoundError:
        pass  # Another caller got there first.


def _connect(path: str, mode: str) -> sqlite3.Connection:
    escaped = path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
    connection = sqlite3.connect(f"file:{escaped}?mode={mode}", timeout=_BUSY_SECONDS, isolation_level=None, uri=True)
    connection.text_factory = lambda text: text.decode(errors="replace")  # One damaged row must not fail them all.
    return connection


def _is_damage(error: Exception) -> bool:
    """Our statements are fixed, so a plain SQL error means a spoiled schema. So does a message that is not UTF-8."""
    codes = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)
    return isinstance(error, UnicodeDecodeError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in codes


def _transact(path: str, work: Callable[[sqlite3.Connection], T]) -> T:
    connection = _connect(path, "rw")
    try:
        # Waiting for the disk can take seconds on a machine that is swapping, and these rows are not worth it.
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute("BEGIN IMMEDIATE")
        if not _version(connection):
            for statement in _SCHEMA:
                connection.execute(statement)
        result = work(connection)
        connection.execute("COMMIT")
        return result
    finally:
        connection.close()


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT_VERSION:
        raise StoreError("a newer Heimdall wrote it; upgrade this one")
    return version

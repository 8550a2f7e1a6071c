"""Opening a store, transactions, and SQLite's failures in plain words."""

import errno
import os
import sqlite3
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress

from heimdall.base.errors import HeimdallError, describe
from heimdall.logs.debug import debug
from heimdall.memory import location
from heimdall.memory.schema import versions
from heimdall.settings import STORE_NAME

BUSY_TIMEOUT_SECONDS = 60.0
_SPELL_MS = 200
# Up to this size, reading every page before a write costs about a millisecond.
_VERIFY_UP_TO_BYTES = 512 << 10
_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class ForbiddenError(HeimdallError):
    """The store may not be written from here, as in a sandbox."""


@contextmanager
def open_store(
    path: str, *, create: bool = False, timeout: float = BUSY_TIMEOUT_SECONDS, verify: bool = True, migrate: bool = True
) -> Iterator[sqlite3.Connection]:
    """A connection to an up-to-date store. Every SQLite failure inside the block becomes a HeimdallError.

    Without `create`, a missing store reads as an empty one, and one that cannot be written to is still readable.
    `timeout` is how many seconds each write waits for other writers. `verify=False` lets a damaged store be opened.
    With `migrate=False` an older store is left as it is, and read through a temporary copy.
    """
    debug("memory.store", path=path, create=create)
    try:
        if create:
            _create_file(path)
        with closing(_open(path, create, timeout, verify, migrate)) as db:
            yield db
    except sqlite3.Error as error:
        is_forbidden = _code(error) in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN)
        raise (ForbiddenError if is_forbidden else HeimdallError)(_explain(error, path)) from error


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool = True) -> Iterator[None]:
    """All or nothing; joins a transaction that is open. Without `write` it reads one consistent state.

    A write takes its lock first, because SQLite does not wait when a reader has to become a writer.
    """
    if db.in_transaction:
        yield
        return
    if write:
        _when_unlocked(db, "BEGIN IMMEDIATE")
    else:
        db.execute("BEGIN")
    try:
        yield
        db.commit()
    except BaseException:
        db.rollback()
        raise


@contextmanager
def waiting_at_most(db: sqlite3.Connection, most_ms: int) -> Iterator[float]:
    """Shorten each wait for a lock. Yields the monotonic time at which the usual wait would be over."""
    [(usual_ms,)] = db.execute("PRAGMA busy_timeout")
    db.execute(f"PRAGMA busy_timeout = {min(usual_ms, most_ms)}")
    try:
        yield time.monotonic() + usual_ms / 1000
    finally:
        db.execute(f"PRAGMA busy_timeout = {usual_ms}")


def _when_unlocked(db: sqlite3.Connection, statement: str) -> None:
    """Wait in short spells. SQLite's own wait ignores Ctrl-C, and asks less often the longer it has waited."""
    with waiting_at_most(db, _SPELL_MS) as deadline:
        while True:
            try:
                db.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if _code(error) != sqlite3.SQLITE_BUSY or time.monotonic() >= deadline:
                    raise
                time.sleep(0.002)  # A change of journal mode can fail without waiting.


def insert(db: sqlite3.Connection, statement: str, values: Sequence[object]) -> int:
    """Run an INSERT and return the new row's id."""
    return db.execute(statement, values).lastrowid or 0


def find_id(db: sqlite3.Connection, query: str, *values: object) -> int | None:
    found = db.execute(query, values).fetchone()
    return found[0] if found else None


def has_table(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchall())


def cannot_write_now(error: sqlite3.Error) -> bool:
    return _code(error) in (*_CANNOT_WRITE, sqlite3.SQLITE_BUSY)


def refuse_foreign(path: str) -> None:
    """Raise unless the file is missing, a store, or a damaged database with a store's name."""
    try:
        with open_store(path, verify=False, migrate=False):
            pass
    except HeimdallError as error:
        cause = error.__cause__
        is_damaged = isinstance(cause, sqlite3.Error) and _code(cause) in _DAMAGED
        if not (is_damaged and os.path.basename(path) == STORE_NAME):
            raise


def remove_files(database: str) -> None:
    for suffix in location.SUFFIXES:
        with suppress(FileNotFoundError):
            os.unlink(database + suffix)


def _create_file(path: str) -> None:
    if os.path.lexists(path):
        return
    try:
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
    except OSError as error:
        if not os.path.lexists(path):
            is_forbidden = error.errno in (errno.EROFS, errno.EACCES, errno.EPERM)
            raise (ForbiddenError if is_forbidden else HeimdallError)(
                f"cannot create {path}: {describe(error)}"
            ) from error


def _open(path: str, create: bool, timeout: float, verify: bool, migrate: bool) -> sqlite3.Connection:
    try:
        info = os.stat(path)
    except OSError as error:
        if create or not isinstance(error, FileNotFoundError):
            raise HeimdallError(f"cannot open the store: {describe(error)}") from error
        return private_store(None)
    if not stat.S_ISREG(info.st_mode):
        raise HeimdallError(f"{path} is not a regular file; name a store with --db")
    if info.st_size == 1:  # SQLite takes one byte for an empty file, and would overwrite it.
        raise HeimdallError(_damaged(path, "file is not a database"))
    if not info.st_size and not create:
        return private_store(None)
    if not migrate:
        return _open_unwritable(path, timeout)
    try:
        return _open_in_place(path, timeout, verify and info.st_size <= _VERIFY_UP_TO_BYTES)
    except sqlite3.Error as error:
        if create or _code(error) not in _CANNOT_WRITE:
            raise
    return _open_unwritable(path, timeout)


def _open_in_place(path: str, timeout: float, verify: bool) -> sqlite3.Connection:
    if _has_log(path):
        # Closing a writable connection folds the log into the file, which must not happen to another tool's.
        with closing(connect(path, "mode=ro", timeout)) as reader:
            versions.identify(reader, path)
    db = connect(path, "mode=rw", timeout)
    try:
        outdated = versions.identify(db, path) < versions.VERSION
        if (verify or outdated) and (fault := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise HeimdallError(_damaged(path, fault.splitlines()[-1]))
        db.execute("PRAGMA synchronous = FULL")
        if outdated:
            _upgrade(db, path)
    except BaseException:
        db.close()
        raise
    return db


def _upgrade(db: sqlite3.Connection, path: str) -> None:
    _when_unlocked(db, "PRAGMA journal_mode = WAL")
    with transaction(db):
        # Another process may have done the work while this one waited.
        versions.migrate(db, versions.identify(db, path))
        location.hide_from_git(path)


def _open_unwritable(path: str, timeout: float) -> sqlite3.Connection:
    """On a read-only or full disk SQLite cannot make its shared-memory file. With no log, it does not need one."""
    access = "mode=ro" if _has_log(path) else "immutable=1"
    with closing(connect(path, access, timeout)) as db:
        if versions.identify(db, path) < versions.VERSION:
            return private_store(db)
    return connect(path, access, timeout)


def private_store(original: sqlite3.Connection | None) -> sqlite3.Connection:
    """A store that vanishes when closed: empty, or a migrated copy."""
    db = sqlite3.connect("", isolation_level=None, uri=True)
    db.text_factory = as_text
    if original:
        original.backup(db)
    with transaction(db):
        versions.migrate(db, 0)
    return db


def address(path: str, access: str) -> str:
    escaped = "".join(chr(byte) if byte == ord("/") else f"%{byte:02x}" for byte in os.fsencode(os.path.abspath(path)))
    return f"file://{escaped}?{access}"


def connect(path: str, access: str, timeout: float) -> sqlite3.Connection:
    # Few statements are cached, because one with thousands of ids in it is large and never used again.
    db = sqlite3.connect(address(path, access), timeout=timeout, isolation_level=None, cached_statements=20, uri=True)
    db.text_factory = as_text
    return db


def as_text(stored: bytes) -> str:
    """Other programs can store bytes that are not UTF-8."""
    return stored.decode("utf-8", "backslashreplace")


def _has_log(path: str) -> bool:
    try:
        return os.path.getsize(os.path.realpath(path) + "-wal") > 0
    except OSError:
        return False


def _code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _damaged(path: str, fault: str) -> str:
    return (
        f"{path} is damaged or not a database ({fault}); it was left untouched. "
        "Run `heimdall-memory check`, or move it away and run `heimdall-memory restore`"
    )


def _explain(error: sqlite3.Error, path: str) -> str:
    code = _code(error)
    if code in _DAMAGED:
        return _damaged(path, str(error))
    if code == sqlite3.SQLITE_BUSY:
        return f"{path} is locked by another process; try again"
    if code in _CANNOT_WRITE:
        return f"{path}: {error}; check that the disk is not full and that the file and its folder are writable"
    if "fts5" in str(error) and "no such module" in str(error):
        return f"{path} needs SQLite's FTS5, which this Python lacks; use another Python"
    return f"{path}: {error}; run `heimdall-memory check`"

"""Exchanges on their way into a store. One stays here for as long as its store is locked, full or damaged."""

from __future__ import annotations

import fcntl
import os
import time

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.record import Record
from heimdall.hosts.hook.state import KEPT_SECONDS, make_private_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

FORMAT_VERSION = 1


class Exchange(Record):
    store: str
    session: str
    request: str
    response: str
    tokens: int | None


def put(exchange: Exchange) -> None:
    make_private_folder(_folder())
    path = os.path.join(_folder(), f"{time.time_ns():020}-{os.getpid()}.json")
    # Half a file does not parse, so it is passed over until it is whole.
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(fastjson.dumps({"version": FORMAT_VERSION, **exchange._asdict()}).encode())


def deliver(db: Connection, store: str) -> None:
    """Log the exchanges that wait for this store, oldest first."""
    from heimdall.memory.records import add_interaction
    from heimdall.memory.store import transaction

    for path in waiting():
        try:
            file = open(path, "rb")  # noqa: SIM115
        except FileNotFoundError:
            continue
        with file:
            exchange = _parse(file.read())
            if exchange is None or exchange.store != store:
                continue
            with transaction(db):
                # Taken after the store's own lock, so that no one waits here for a writer that waits for the store.
                fcntl.flock(file, fcntl.LOCK_EX)
                if not os.fstat(file.fileno()).st_nlink:
                    continue
                add_interaction(db, exchange.session, exchange.request, exchange.response, exchange.tokens)
            os.unlink(path)


def waiting() -> list[str]:
    try:
        return [os.path.join(_folder(), name) for name in sorted(os.listdir(_folder())) if name.endswith(".json")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def drop_undeliverable() -> None:
    for path in waiting():
        try:
            if time.time() - os.lstat(path).st_mtime > KEPT_SECONDS:
                os.unlink(path)
        except FileNotFoundError:
            continue


def _folder() -> str:
    return settings.home_path("hook", "outbox")


def _parse(content: bytes) -> Exchange | None:
    try:
        stored = fastjson.loads(content)
        return Exchange._make(stored[field] for field in Exchange._fields)
    except (ValueError, LookupError, TypeError):
        return None

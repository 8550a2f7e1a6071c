"""Exchanges on their way into a store. One stays here for as long as its store is locked, full or damaged."""

from __future__ import annotations

import fcntl
import os
import time

from heimdall.base import fastjson
from heimdall.base.files import read_bytes, read_bytes_or_none
from heimdall.base.record import Record
from heimdall.hosts.hook.session_state import outbox_folder
from heimdall.settings import make_private_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

FORMAT_VERSION = 2
_MAX_BYTES = 8 << 20
# A writer in another pid namespace looks dead, so it gets this long.
_WRITING_SECONDS = 10


class Exchange(Record):
    store: str
    session: str
    request: str
    response: str
    tokens: int | None
    time_ns: int = 0  # by which the store knows it again; without one, the time of its file


def put(exchange: Exchange) -> None:
    make_private_folder(outbox_folder())
    path = os.path.join(outbox_folder(), f"{time.time_ns():020}-{os.getpid()}.json")
    # Half a file does not parse, so it is passed over until it is whole.
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(descriptor, "wb") as file:
            file.write(fastjson.dumps({"version": FORMAT_VERSION, **exchange._asdict()}).encode())
    except OSError:
        os.unlink(path)
        raise


def deliver(db: Connection, store: str) -> None:
    """Log the exchanges that wait for this store, oldest first."""
    from heimdall.memory.clock import at
    from heimdall.memory.records import add_interaction
    from heimdall.memory.store import transaction

    for path in waiting():
        try:
            exchange = _parse(content := read_bytes(path, _MAX_BYTES))
            if exchange is None and _is_torn(path, content):
                os.unlink(path)  # Its session's state still had the exchange.
            if exchange is None or exchange.store != store:
                continue
            file = open(path, "rb")  # noqa: SIM115
        except OSError:
            continue  # Delivered meanwhile, or junk, which must not hold up those behind it.
        with file:
            with transaction(db):
                # Taken after the store's own lock, so that no one waits here for a writer that waits for the store.
                fcntl.flock(file, fcntl.LOCK_EX)
                if not (info := os.fstat(file.fileno())).st_nlink:
                    continue
                when = at(exchange.time_ns or info.st_mtime_ns)
                add_interaction(db, exchange.session, exchange.request, exchange.response, exchange.tokens, when)
            os.unlink(path)


def waiting() -> list[str]:
    folder = outbox_folder()
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name.endswith(".json")]
    except (FileNotFoundError, NotADirectoryError):
        return []


def exchanges() -> list[tuple[str, Exchange]]:
    parsed = ((path, _parse(read_bytes_or_none(path, _MAX_BYTES) or b"")) for path in waiting())
    return [(path, exchange) for path, exchange in parsed if exchange]


def waiting_for(store: str) -> list[str]:
    return [path for path, exchange in exchanges() if exchange.store == store]


def _is_torn(path: str, content: bytes) -> bool:
    """Its writer was killed half-way. A whole file that we cannot read may be a later release's."""
    from heimdall.base.text import whole_number
    from heimdall.system.processes.table import is_proved_dead

    try:
        fastjson.loads(content)
    except ValueError:
        writer = whole_number(path.removesuffix(".json").rpartition("-")[2]) or 0
        return is_proved_dead(writer) and time.time() - os.lstat(path).st_mtime > _WRITING_SECONDS
    return False


def _parse(content: bytes) -> Exchange | None:
    try:
        stored = Exchange._field_defaults | fastjson.loads(content)
        exchange = Exchange._make(stored[field] for field in Exchange._fields)
    except (ValueError, LookupError, TypeError):
        return None
    is_typed = all(map(isinstance, exchange, (str, str, str, str, int | None, int)))
    return exchange if is_typed and 0 <= exchange.time_ns < 1 << 63 else None

"""What a command needed before, as the need of a run that names none."""

from __future__ import annotations

import os
from _blake2 import blake2b  # hashlib would load OpenSSL into every waiter.

from heimdall import settings
from heimdall.base.files import working_folder
from heimdall.base.project import project_root
from heimdall.gate import database
from heimdall.logs.debug import debug

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Sequence

MAX_PEAKS = 5000
# An incremental build must not make the gate forget the full one.
RUNS_REMEMBERED = 5

_NEWEST = "FROM peaks WHERE command_key = ? AND typeof(peak_bytes) = 'integer' ORDER BY id DESC LIMIT ?"


def command_key(argv: Sequence[str]) -> str:
    """Names this command in this project. It is a hash, because arguments may hold secrets."""
    folder = working_folder()
    project = (project_root(folder) or folder) if folder else ""
    return blake2b(os.fsencode("\0".join((project, *argv))), digest_size=16).hexdigest()


def measured_peak(key: str) -> int | None:
    rows = database.query(f"SELECT peak_bytes {_NEWEST}", key, RUNS_REMEMBERED)
    debug("gate.peaks", command_key=key, peak_bytes=[row[0] for row in rows])
    return max((row[0] for row in rows), default=None)


def estimated_need(peak_bytes: int | None, total_bytes: int | None) -> int:
    """The peak, or else the default. Either is cut to the machine: a guess must not be refused as too large."""
    need = peak_bytes or settings.GATE_DEFAULT_NEED.get()
    if not total_bytes:
        return need
    is_informed = peak_bytes or settings.GATE_DEFAULT_NEED.is_set()
    return min(need, total_bytes * 3 // 4 if is_informed else total_bytes // 4)


def remember_run(key: str, peak_bytes: int, succeeded: bool, total_bytes: int | None) -> None:
    """A run that failed may have stopped short of its real peak, so it can only raise the estimate."""
    if not succeeded and peak_bytes <= estimated_need(measured_peak(key), total_bytes):
        debug("gate.learn", decision="skip", reason="a failed run may have stopped short", peak_bytes=peak_bytes)
        return
    debug("gate.learn", decision="store", peak_bytes=peak_bytes)

    def insert(connection: sqlite3.Connection) -> None:
        added = connection.execute("INSERT INTO peaks (command_key, peak_bytes) VALUES (?, ?)", (key, peak_bytes))
        connection.execute(
            f"DELETE FROM peaks WHERE command_key = ? AND id NOT IN (SELECT id {_NEWEST})", (key, key, RUNS_REMEMBERED)
        )
        connection.execute("DELETE FROM peaks WHERE id <= ? - ?", (added.lastrowid, MAX_PEAKS))

    database.change(insert)

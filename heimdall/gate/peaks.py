"""What a command needed before in this project, as the need of its next run."""

from __future__ import annotations

from _blake2 import blake2b  # hashlib would load OpenSSL into every waiter.

import heimdall.gate.first_layout  # noqa: F401
from heimdall import settings
from heimdall.base.errors import describe
from heimdall.base.files import read_text_or_none
from heimdall.base.journal import append_lines
from heimdall.base.project import project_root
from heimdall.base.record import Record
from heimdall.base.units import MIB, format_size
from heimdall.gate import database
from heimdall.gate.heavy import CLIENTS, only_informs, task_of, why_heavy
from heimdall.gate.pools import read_pools, smallest
from heimdall.gate.workload import MAX_LIST_BYTES, Part, large_list_path, mark_of, may_have_grown
from heimdall.logs.debug import debug

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Sequence

MAX_PEAKS = 5000
# An incremental build must not make the gate forget the full one, nor single test files the whole suite.
RUNS_REMEMBERED, TASK_RUNS_REMEMBERED = 5, 20
_MOST_LIGHT_BYTES = 128 * MIB
_MOST_PARTS = 16
_NEWEST = "FROM peaks WHERE command_key = ? AND typeof(peak_bytes) = 'integer' ORDER BY id DESC LIMIT ?"


class Need(Record):
    size_bytes: int
    is_measured: bool
    reason: str


def command_key(folder: str, argv: Sequence[str]) -> str:
    """Names this command in the folder's project. It is a hash, because arguments may hold secrets."""
    project = (project_root(folder) or folder) if folder else ""
    return blake2b("\0".join((project, *argv)).encode(errors="surrogatepass"), digest_size=16).hexdigest()


def keys_of(folder: str, parts: Sequence[Part]) -> dict[str, int]:
    """Where the peaks of this work stand, closest match first, and how many runs each key remembers."""
    keys = {command_key(folder, [part.text for part in parts]): RUNS_REMEMBERED}
    if all(tasks := [task_of(part) for part in parts]) and not any(map(only_informs, parts)):
        keys[command_key(folder, ["", *tasks])] = TASK_RUNS_REMEMBERED
    return keys


def measured_peak(keys: dict[str, int]) -> int | None:
    """The largest of the remembered runs, under the first key that has any."""
    for key, runs in keys.items():
        peaks: list[int] = [row[0] for row in database.query(f"SELECT peak_bytes {_NEWEST}", key, runs)]
        debug("gate.peaks", command_key=key, peak_bytes=peaks)
        if peaks:
            return max(peaks)
    return None


def estimated_need(peak_bytes: int | None, total_bytes: int | None) -> int:
    """The peak, or else the default. Either is cut to the machine: a guess must not be refused as too large."""
    need = peak_bytes or settings.GATE_DEFAULT_NEED.get()
    if not total_bytes:
        return need
    is_informed = peak_bytes or settings.GATE_DEFAULT_NEED.is_set()
    return min(need, total_bytes * 3 // 4 if is_informed else total_bytes // 4)


def is_large(peak_bytes: int, total_bytes: int | None) -> bool:
    return peak_bytes >= min((total_bytes or 0) // 16 or _MOST_LIGHT_BYTES, _MOST_LIGHT_BYTES)


def need_of(folder: str, parts: list[Part], total_bytes: int | None) -> Need | None:
    """None for light work. A line that was never measured as a whole needs what its largest part does."""

    def measured(work: Sequence[Part]) -> int | None:
        try:
            return measured_peak(keys_of(folder, work))
        except database.StoreError:
            return None  # The table decides.

    def need(work: Sequence[Part], peak: int | None) -> Need | None:
        if peak is not None and is_large(peak, total_bytes):
            return Need(estimated_need(peak, total_bytes), True, f"it once grew to {format_size(peak)}")
        unproved = (part for part in work if peak is None or part.program in CLIENTS)
        reason = next(filter(None, map(why_heavy, unproved)), None)
        return Need(estimated_need(None, total_bytes), False, reason) if reason else None

    peak = measured(parts)
    if peak is None and len(parts) > 1:
        needs = [need([part], measured([part]) if at < _MOST_PARTS else None) for at, part in enumerate(parts)]
        found = max(filter(None, needs), default=None)
    else:
        found = need(parts, peak)
    debug("gate.need", decision="heavy" if found else "light", need=found, peak_bytes=peak)
    return found


def remember_run(
    keys: dict[str, int], parts: list[Part], peak_bytes: int, total_bytes: int | None, has_failed: bool = False
) -> None:
    """A run that failed may have stopped short of its real peak, so it can only raise the estimate."""
    if has_failed and peak_bytes <= estimated_need(measured_peak(keys), total_bytes):
        debug("gate.learn", decision="skip", reason="a failed run may have stopped short", peak_bytes=peak_bytes)
        return
    debug("gate.learn", decision="store", peak_bytes=peak_bytes)

    def insert(connection: sqlite3.Connection) -> None:
        for key, runs in keys.items():
            added = connection.execute("INSERT INTO peaks (command_key, peak_bytes) VALUES (?, ?)", (key, peak_bytes))
            connection.execute(
                f"DELETE FROM peaks WHERE command_key = ? AND id NOT IN (SELECT id {_NEWEST})", (key, key, runs)
            )
        connection.execute("DELETE FROM peaks WHERE id <= ? - ?", (added.lastrowid, MAX_PEAKS))

    database.change(insert)
    if parts and is_large(peak_bytes, total_bytes):
        # One part is enough to find the line again, and the last is seldom mere preparation.
        mark = mark_of(parts[-1])
        if mark not in (read_text_or_none(large_list_path()) or "")[-MAX_LIST_BYTES // 2 :]:
            try:
                append_lines(large_list_path(), f"{mark}\n".encode(), MAX_LIST_BYTES)
            except OSError as error:
                raise database.StoreError(f"cannot write {large_list_path()}: {describe(error)}") from None


def remember_call(folder: str, parts: list[Part], peak_bytes: int, was_heavy: bool, is_cut_short: bool = False) -> None:
    """For a tool call. Most are light and stay so, which is not worth a row.

    A runaway counts only against the same command: the smaller run that the agent tries next must get its turn.
    """
    pool = smallest(read_pools())
    total_bytes = pool and pool.total_bytes
    if was_heavy or is_large(peak_bytes, total_bytes) or may_have_grown(parts) or any(map(why_heavy, parts)):
        keys = list(keys_of(folder, parts).items())
        remember_run(dict(keys[:1] if is_cut_short else keys), parts, peak_bytes, total_bytes)

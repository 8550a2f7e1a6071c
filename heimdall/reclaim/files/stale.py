"""Temp files, caches, stop-hook markers and logs that have outlived their time."""

from __future__ import annotations

import os
import stat

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.files import SQLITE_SIDE_FILES
from heimdall.base.record import Record
from heimdall.base.units import format_duration, format_size
from heimdall.reclaim.files.pidfiles import live_sessions
from heimdall.reclaim.folders import list_folder, own_folder, proof_of, resolve
from heimdall.reclaim.plan import KEEP, REAP, SHORTEN, Item, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.reclaim.survey import Survey

_NAMED_FOR_SESSIONS = ("temp", "marker")
_NOT_LINES = (".gz", ".bz2", ".xz", ".zst", ".zip", ".tgz", ".tar", ".br", ".lz4", ".db", ".pcap", ".bin")
_MAGIC_NUMBERS = (
    b"\x1f\x8b",
    b"\xfd7zXZ",
    b"\x28\xb5\x2f\xfd",
    b"PK\x03\x04",
    b"SQLite format",
    b"\x7fELF",
    b"\x89PNG",
)


class Sweep(Record):
    kind: str
    folder: str  # absolute, or the name of a folder in Heimdall's own
    prefix: str
    ttl_seconds: float
    max_bytes: int | None = None  # a larger file is shortened, whatever its age


def _sweeps() -> list[Sweep]:
    return [
        *(Sweep("temp", root, "hmd-", settings.TEMP_TTL_MIN.get() * 60) for root in settings.temp_roots()),
        *(Sweep("cache", name, "", settings.CACHE_TTL_HOURS.get() * 3600) for name in (".sigil-cache", "vis-cache")),
        Sweep("marker", "stop-hook", "reminded-", settings.STOP_HOOK_TTL_HOURS.get() * 3600),
        Sweep("log", "logs", "", settings.LOG_TTL_HOURS.get() * 3600, settings.LOG_MAX_BYTES.get()),
    ]


def plan_stale(scope: Scope, survey: Survey) -> list[Item | Exception]:
    found: list[Item | Exception] = []
    swept = set()  # Two roots can be one: /tmp and a link to it.
    for sweep in _sweeps():
        try:
            folder = resolve(sweep.folder) if sweep.folder.startswith("/") else own_folder(sweep.folder)
            if folder not in swept:
                swept.add(folder)
                found += list(_plan_sweep(sweep, folder, survey))
        except (OSError, HeimdallError) as error:
            found.append(error)
    return found


def _plan_sweep(sweep: Sweep, folder: str, survey: Survey) -> Iterator[Item]:
    kind, _, prefix, ttl_seconds, max_bytes = sweep
    old, young = (f"it is {age} than {format_duration(ttl_seconds)}" for age in ("older", "younger"))
    sessions = live_sessions(survey) if kind in _NAMED_FOR_SESSIONS else None
    for path, info in list_folder(folder, prefix):
        objection = survey.objection(path, info)
        if objection and stat.S_ISDIR(info.st_mode):
            continue
        if not objection and max_bytes is not None and info.st_size > max_bytes:
            yield _judge_large_log(path, info, max_bytes)
            continue
        if not objection and ttl_seconds and survey.now - info.st_mtime < ttl_seconds:
            objection = young
        objection = objection or _need_for(path, sessions, survey)
        decision = KEEP if objection else REAP
        yield Item._make((kind, path, info.st_size, decision, objection or old, proof_of(info), None, False, None, 0))


def recheck_stale(item: Item, survey: Survey) -> Item:
    """Its age, type and owner are in its proof."""
    sessions = live_sessions(survey) if item.kind in _NAMED_FOR_SESSIONS else None
    objection = _need_for(item.path, sessions, survey)
    return item.kept(objection) if objection else item


def _need_for(path: str, sessions: set[str] | None, survey: Survey) -> str | None:
    """Why something alive still needs this old file."""
    if sessions and any(session in path.rpartition("/")[2] for session in sessions):
        return "it belongs to a live session"
    return survey.use_of(path)


def _judge_large_log(path: str, info: os.stat_result, limit: int) -> Item:
    item = Item("log", path, info.st_size, SHORTEN, f"it is larger than {format_size(limit)}", proof_of(info))
    if info.st_nlink > 1:
        return item.kept("it has a second hard link, which would be cut too")
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return item.kept("it cannot be read")
    try:
        if path.lower().endswith(_NOT_LINES + SQLITE_SIDE_FILES) or os.pread(descriptor, 16, 0).startswith(
            _MAGIC_NUMBERS
        ):
            return item.kept("it is not made of lines, so cutting would ruin it")
        if 0 < info.st_blocks * 512 <= limit and os.lseek(descriptor, 0, os.SEEK_HOLE) < info.st_size:
            return item.kept("most of it is a hole, which takes no space")
        return item._replace(size_bytes=info.st_size - len(log_tail(descriptor, info.st_size)))
    finally:
        os.close(descriptor)


def log_tail(descriptor: int, size_bytes: int) -> bytes:
    """The last lines, within the size limit even if there is only one huge line."""
    limit, lines = settings.LOG_MAX_BYTES.get(), settings.LOG_TAIL_LINES.get()
    # A writer that does not append leaves a hole of NULs after a log has been shortened.
    window = os.pread(descriptor, min(limit, size_bytes), max(size_bytes - limit, 0)).rpartition(b"\0")[2]
    body = window.removesuffix(b"\n")
    pieces = body.rsplit(b"\n", min(lines, len(body)))
    if not lines or len(pieces) > lines:
        return window[len(pieces[0]) + 1 :] if lines else b""
    if len(window) <= limit // 2:
        return window
    # Half the limit leaves the writer room, so that the next run need not cut again.
    half = window[len(window) - limit // 2 :]
    return half.partition(b"\n")[2] or half

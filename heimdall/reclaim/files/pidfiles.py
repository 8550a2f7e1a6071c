"""Presence keepers' pidfiles. Deleting a live keeper's file stops it, so doubt means keep."""

import os
import stat

from heimdall import settings
from heimdall.base.errors import describe
from heimdall.base.files import read_bytes
from heimdall.base.record import Record
from heimdall.base.text import decode, whole_number
from heimdall.reclaim.folders import list_folder, own_folder, proof_of, resolve
from heimdall.reclaim.plan import KEEP, LIVE_OWNER, REAP, Item, Scope
from heimdall.reclaim.survey import NO_PROCESS_TABLE, Survey
from heimdall.system.processes.record import is_pid
from heimdall.system.processes.table import is_proved_dead

_DRAFT_TTL_SECONDS = 3600
_MAX_BYTES = 1 << 16


class Keeper(Record):
    pid: int | None
    may_live: bool
    reason: str
    cause: str | None = None


def read_keeper(path: str, survey: Survey) -> Keeper:
    try:
        pid = whole_number(decode(read_bytes(path, _MAX_BYTES)).strip())
    except OSError as error:
        return Keeper(None, True, f"it cannot be read ({describe(error)})")
    if pid is None or not is_pid(pid):
        return Keeper(None, False, "it is corrupt")
    if not survey.sees_all:
        return Keeper(pid, True, NO_PROCESS_TABLE)
    if is_proved_dead(pid):
        return Keeper(pid, False, f"pid {pid} is dead")
    argv = survey.table.source.argv(pid)
    if argv and "heimdall" not in " ".join(argv).lower():
        return Keeper(pid, False, f"pid {pid} is now another program, which is left alone")
    return Keeper(pid, True, f"its heimdall-presence process is alive (pid {pid})", LIVE_OWNER)


def live_keepers(survey: Survey) -> dict[str, Keeper]:
    """By the name of the pidfile. This only reads, so it follows links. Raises OSError if it cannot tell."""
    folder = resolve(settings.KEEPER_DIR.get())
    names = [name for name in os.listdir(folder) if name.endswith(".pid")] if os.path.isdir(folder) else []
    keepers = {name: read_keeper(f"{folder}/{name}", survey) for name in names}
    return {name: keeper for name, keeper in keepers.items() if keeper.may_live}


def live_sessions(survey: Survey) -> set[str]:
    if survey.live_sessions is None:
        names = live_keepers(survey)
        survey.live_sessions = {name.removesuffix(".pid").rpartition("__")[2] or "default" for name in names}
    return survey.live_sessions


def plan_pidfiles(scope: Scope, survey: Survey) -> list[Item]:
    folder = resolve(settings.KEEPER_DIR.get()) if settings.KEEPER_DIR.is_set() else own_folder("presence-keeper")
    files = ((path, info) for path, info in list_folder(folder) if not stat.S_ISDIR(info.st_mode))
    return [
        _judge(path, info, survey)
        for path, info in files
        if path.endswith(".pid") or ".pid.tmp." in os.path.basename(path)
    ]


def recheck_pidfile(item: Item, survey: Survey) -> Item:
    return _judge(item.path, os.lstat(item.path), survey)


def _judge(path: str, info: os.stat_result, survey: Survey) -> Item:
    cause = None
    if objection := survey.objection(path, info):
        stays, reason = True, objection
    elif path.endswith(".pid"):
        _, stays, reason, cause = read_keeper(path, survey)
    else:
        stays = survey.now - info.st_mtime < _DRAFT_TTL_SECONDS
        reason = "it may still be being written" if stays else "it is a draft that was never finished"
    if not stays and (use := survey.use_of(path)):
        stays, reason = True, use
    return Item("pidfile", path, info.st_size, KEEP if stays else REAP, reason, proof_of(info), cause=cause)

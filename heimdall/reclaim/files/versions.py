"""Retired versions of Claude Code's native build."""

import os

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.files import is_within, read_bytes
from heimdall.base.text import whole_number
from heimdall.reclaim.folders import list_folder, proof_of, resolve
from heimdall.reclaim.plan import KEEP, REAP, Item, Scope
from heimdall.reclaim.survey import Survey
from heimdall.system.processes.table import is_proved_dead

_MAX_LOCK_BYTES = 1 << 16


def plan_versions(scope: Scope, survey: Survey) -> list[Item]:
    newest_first = sorted(list_folder(resolve(settings.CC_VERSIONS.get())), key=_recency, reverse=True)
    items, spare = [_judge(path, info, survey) for path, info in newest_first], settings.CC_KEEP.get()
    spared = [item for item in items if item.is_taken][:spare]
    return [item.kept(f"it is one of the newest {spare} unused versions") if item in spared else item for item in items]


def _recency(entry: tuple[str, os.stat_result]) -> tuple[int, list[int]]:
    path, info = entry
    return info.st_mtime_ns, [whole_number(part) or 0 for part in os.path.basename(path).split(".")]


def recheck_version(item: Item, survey: Survey) -> Item:
    return _judge(item.path, os.lstat(item.path), survey)


def _judge(path: str, info: os.stat_result, survey: Survey) -> Item:
    objection = survey.objection(path, info) or _need_for(path, info, survey)
    reason = objection or "nothing runs, holds or points to it"
    return Item("version", path, info.st_size, KEEP if objection else REAP, reason, proof_of(info))


def _need_for(path: str, info: os.stat_result, survey: Survey) -> str | None:
    folder, name = os.path.split(path)
    target = resolve(settings.CC_BIN.get())
    if not is_within(os.path.dirname(target), folder) or not os.path.exists(target):
        return "the launcher does not lead into this folder, so this is no native install"
    if path == target:
        return "it is the launcher's target"
    if not name.removeprefix("v").partition(".")[0].isdigit():
        return "its name is no version"
    if info.st_nlink > 1:
        return "it has a second hard link"
    return survey.use_of(path) or _run_by_name(name, survey) or _lock_on(name)


def _run_by_name(name: str, survey: Survey) -> str | None:
    """For a process whose files may not be inspected, or whose interpreter is not a known one."""
    runners = (process for process in survey.table if process.name == name)
    return next((f"it is being run by pid {runner.pid}" for runner in runners), None)


def _lock_on(name: str) -> str | None:
    lock = os.path.join(resolve(settings.CC_LOCKS.get()), f"{name}.lock")
    try:
        pid = whole_number(str(fastjson.loads(read_bytes(lock, _MAX_LOCK_BYTES))["pid"]))
    except FileNotFoundError:
        pid = None
        if not os.path.islink(lock):
            return None
    except (OSError, ValueError, KeyError, TypeError):
        pid = None
    if not pid:
        return "its lock cannot be read"
    return None if is_proved_dead(pid) else f"it is locked by live pid {pid}"

"""Processes through psutil, for macOS, which has no /proc."""

import os
import time
from collections.abc import Callable, Collection
from operator import methodcaller
from typing import Any, TypeVar

import psutil

from heimdall.system.processes.psutil_inside import keep_start_times_fixed, relist_terminals
from heimdall.system.processes.record import Process, SignalState

T = TypeVar("T")

_TICKS_PER_SECOND = 1_000_000


# psutil raises RuntimeError when a system call about one process fails in a way that it has no name for.
FAILURES = (psutil.Error, OSError, SystemError, RuntimeError)
_DETAILS = ("ppid", "name", "create_time", "status", "terminal", "memory_info", "cpu_times")

keep_start_times_fixed()


def ask(pid: int, question: Callable[[psutil.Process], T]) -> T | None:
    try:
        return question(psutil.Process(pid))
    except FAILURES:
        return None


def _details(process: psutil.Process) -> dict[str, Any]:
    try:
        return process.as_dict(list(_DETAILS))
    except (RuntimeError, SystemError):
        pass
    # One detail that fails must not hide the process. A terminal spares it, so an unknown one counts as one.
    info = {name: ask(process.pid, methodcaller(name)) for name in _DETAILS}
    return info | {"terminal": None if ask(process.pid, lambda again: again.terminal() is None) else "unknown"}


def _describe(process: psutil.Process) -> Process:
    relist_terminals(for_start=process.create_time())
    info = _details(process)
    if info["ppid"] is None or info["create_time"] is None:
        raise psutil.AccessDenied(process.pid)
    is_zombie = info["status"] == psutil.STATUS_ZOMBIE
    # macOS lists its kernel as pid 0, which to getpgid and getsid means the caller.
    has_no_group = is_zombie or process.pid == 0
    return Process(
        pid=process.pid,
        ppid=info["ppid"],
        name=info["name"] or "",
        start=round(info["create_time"] * _TICKS_PER_SECOND),
        is_zombie=is_zombie,
        pgid=0 if has_no_group else os.getpgid(process.pid),
        sid=0 if has_no_group else os.getsid(process.pid),
        has_terminal=info["terminal"] is not None,
        rss_bytes=info["memory_info"] and info["memory_info"].rss,
        cpu_seconds=info["cpu_times"] and info["cpu_times"].user + info["cpu_times"].system,
    )


class PsutilProcesses:
    pids = staticmethod(psutil.pids)

    def scan(self) -> list[Process]:
        return [process for pid in psutil.pids() if (process := self.read(pid))]

    def read(self, pid: int) -> Process | None:
        return ask(pid, _describe)

    def age_seconds(self, process: Process) -> float | None:
        return max(time.time() - process.start / _TICKS_PER_SECOND, 0.0)

    def argv(self, pid: int) -> tuple[str, ...] | None:
        words = ask(pid, psutil.Process.cmdline) or []
        while words and not words[-1]:
            words.pop()
        return tuple(words) or None

    def executable(self, pid: int) -> str | None:
        return ask(pid, psutil.Process.exe) or None

    def cwd(self, pid: int) -> str | None:
        return ask(pid, psutil.Process.cwd) or None

    def is_mine(self, pid: int) -> bool | None:
        uids = ask(pid, psutil.Process.uids)
        return None if uids is None else uids.real == uids.effective == os.geteuid()

    seems_mine = is_mine

    def environment(self, pid: int, keys: Collection[str]) -> dict[str, str] | None:
        # Apple's own binaries give an empty environment, so empty is unknown.
        variables = ask(pid, psutil.Process.environ)
        return {key: variables[key] for key in keys if key in variables} if variables else None

    def footprint_bytes(self, pid: int) -> int | None:
        """The physical footprint, which counts compressed pages, where psutil has it; else the resident size."""
        memory = ask(pid, psutil.Process.memory_info)
        return None if memory is None else int(getattr(memory, "phys_footprint", memory.rss))

    private_bytes = footprint_bytes

    def signal_state(self, pid: int) -> SignalState | None:
        status = ask(pid, psutil.Process.status)
        return None if status in (None, psutil.STATUS_ZOMBIE) else SignalState(status == psutil.STATUS_STOPPED)

    def newest_pid(self) -> int | None:
        return None

    def control_group(self, pid: int) -> str | None:
        return None

    def shares_pid_namespace(self, pid: int) -> bool | None:
        return True

"""The questions that each platform answers about a process, and this platform's reader."""

from __future__ import annotations

from heimdall.system import IS_MACOS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Protocol

    from heimdall.system.processes.record import Process, SignalState

    class ProcessSource(Protocol):
        """Every answer is None when the process is gone or may not be inspected."""

        def pids(self) -> list[int]: ...
        def newest_pid(self) -> int | None: ...
        def scan(self) -> list[Process]: ...
        def read(self, pid: int) -> Process | None: ...
        def age_seconds(self, process: Process) -> float | None: ...
        def argv(self, pid: int) -> tuple[str, ...] | None: ...
        def executable(self, pid: int) -> str | None: ...
        def cwd(self, pid: int) -> str | None: ...
        def is_mine(self, pid: int) -> bool | None: ...
        def seems_mine(self, pid: int) -> bool | None: ...
        def environment(self, pid: int, keys: Collection[str]) -> dict[str, str] | None: ...
        def footprint_bytes(self, pid: int) -> int | None: ...
        def private_bytes(self, pid: int) -> int | None: ...
        def signal_state(self, pid: int) -> SignalState | None: ...
        def control_group(self, pid: int) -> str | None: ...
        def shares_pid_namespace(self, pid: int) -> bool | None: ...


def platform_source() -> ProcessSource:
    if IS_MACOS:
        from heimdall.system.processes.psutil import PsutilProcesses

        return PsutilProcesses()
    from heimdall.system.processes.procfs import Procfs

    return Procfs()


def is_running(process: Process, source: ProcessSource | None = None) -> bool:
    """Whether this very process is alive now."""
    return running(process.pid, process.start, source) is not None


def running(pid: int, start: int, source: ProcessSource | None = None) -> Process | None:
    """The process with this pid, if it is the one that started then and is alive."""
    now = (source or platform_source()).read(pid)
    return now if now and now.start == start and not now.is_zombie else None


def lineage(pid: int, read: Callable[[int], Process | None]) -> list[Process]:
    """The process and its ancestors, nearest first."""
    line: dict[int, Process] = {}
    while pid not in line and (process := read(pid)):
        line[pid], pid = process, process.ppid
    return list(line.values())

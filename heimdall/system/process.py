"""One process at one moment, and the questions that each platform answers about it."""

from __future__ import annotations

import sys

from heimdall.base.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Protocol

IS_MACOS = sys.platform == "darwin"


class Process(Record):
    """`pid` and `start` together are its identity. `start` is in the platform's own clock ticks."""

    pid: int
    ppid: int
    name: str
    start: int = 0
    is_zombie: bool = False
    pgid: int = 0
    sid: int = 0
    has_terminal: bool = False
    rss_bytes: int | None = None
    cpu_seconds: float | None = None
    # With the name it tells binaries apart without a further read; None where the platform does not say.
    code_bytes: int | None = None


if TYPE_CHECKING:

    class ProcessSource(Protocol):
        """Every answer is None when the process is gone or may not be inspected."""

        def scan(self) -> list[Process]: ...
        def read(self, pid: int) -> Process | None: ...
        def age_seconds(self, process: Process) -> float | None: ...
        def argv(self, pid: int) -> tuple[str, ...] | None: ...
        def executable(self, pid: int) -> str | None: ...
        def cwd(self, pid: int) -> str | None: ...
        def is_mine(self, pid: int) -> bool | None: ...
        def environment(self, pid: int, keys: Collection[str]) -> dict[str, str] | None: ...
        def footprint_bytes(self, pid: int) -> int | None: ...
        def control_group(self, pid: int) -> str | None: ...
        def shares_pid_namespace(self, pid: int) -> bool | None: ...


def platform_source() -> ProcessSource:
    if IS_MACOS:
        from heimdall.system.psutil_processes import PsutilProcesses

        return PsutilProcesses()
    from heimdall.system.procfs import Procfs

    return Procfs()

"""Finding what fills memory or a disk, by looking twice. That takes a moment, so it is done only when needed."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress

from heimdall.base.secrets import mask_command
from heimdall.base.text import quoted, whole_number
from heimdall.base.units import format_size
from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.source import platform_source

_SECONDS = 0.6
_MOST_WRITERS = 8


def in_memory(bytes_per_second: int) -> str | None:
    size = platform_source().private_bytes
    pid = next(iter(_gainers(size, bytes_per_second)), None)
    return f"{_name(pid)}, {format_size(size(pid))}" if pid else None


def on_disk(mount_point: str, bytes_per_second: int) -> str | None:
    """Writes to pipes and other disks count too, so a writer with a file open on this one comes first."""
    writers = _gainers(_written_bytes, bytes_per_second)[:_MOST_WRITERS]
    for pid in writers:
        if file := _largest_written_file(pid, mount_point):
            return f"{quoted(file[1], 200)} ({format_size(file[0])}), written by {_name(pid)}"
    return f"probably {_name(writers[0])}" if writers else None


def _gainers(figure: Callable[[int], int | None], bytes_per_second: int) -> list[int]:
    """Those whose figure rose by a fair share of the whole, fastest first."""
    before = {pid: value for pid in platform_source().pids() if (value := figure(pid)) is not None}
    time.sleep(_SECONDS)
    gains = {pid: (figure(pid) or 0) - value for pid, value in before.items() if pid != os.getpid()}
    return sorted(
        (pid for pid, gain in gains.items() if gain > bytes_per_second * _SECONDS / 8), key=lambda pid: -gains[pid]
    )


def _written_bytes(pid: int) -> int | None:
    """With that of its children that have ended."""
    return whole_number((Procfs().file(pid, "io") or b"").partition(b"wchar: ")[2].partition(b"\n")[0].decode())


def _largest_written_file(pid: int, mount_point: str) -> tuple[int, str] | None:
    files, procfs = [], Procfs()
    with suppress(OSError):
        device = os.stat(mount_point).st_dev
        for name, path in (procfs.descriptors(pid) or {}).items():
            with suppress(OSError):
                if procfs.is_for_writing(pid, name) and (info := os.stat(procfs.path(pid, name))).st_dev == device:
                    files += [(info.st_size, path)] if stat.S_ISREG(info.st_mode) else []
    return max(files, default=None)


def _name(pid: int) -> str:
    return f"{quoted(mask_command(platform_source().argv(pid) or ['unknown']))} (pid {pid})"

"""Where psutil's public answers on macOS will not do. Each falls back on them if a release moves its insides."""

import sys
import time

import psutil

_TERMINALS_SECONDS, _START_SLACK_SECONDS = 5.0, 1.0
_terminals_listed_at = 0.0


def keep_start_times_fixed() -> None:
    """Once the clock has been set, psutil shifts every start time, and a watcher would know no process again.

    The kernel's own figure never changes, and psutil gives that one when it knows no boot time to compare with.
    """
    platform = sys.modules.get("psutil._psosx")
    if platform and hasattr(platform, "INIT_BOOT_TIME"):
        vars(platform)["INIT_BOOT_TIME"] = 0


def relist_terminals(for_start: float) -> None:
    """psutil lists the terminals once, and says that a process on a newer one has none."""
    global _terminals_listed_at
    now = time.time()
    if (
        for_start >= _terminals_listed_at - _START_SLACK_SECONDS
        or not 0 <= now - _terminals_listed_at < _TERMINALS_SECONDS
    ):
        listing = getattr(sys.modules.get("psutil._psposix"), "get_terminal_map", None)
        getattr(listing, "cache_clear", lambda: None)()
        _terminals_listed_at = now


def open_paths(process: psutil.Process) -> list[str]:
    """`open_files` stats each path: it leaves folders out, hangs on a dead mount, and fails on one private file."""
    unfiltered = getattr(getattr(sys.modules.get("psutil._psosx"), "cext", None), "proc_open_files", None)
    if unfiltered is None:
        return [file.path for file in process.open_files()]
    try:
        return [path for path, _ in unfiltered(process.pid)]
    except Exception:  # Only psutil can tell its own errors apart.
        return [file.path for file in process.open_files()]

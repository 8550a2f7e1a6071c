"""Memory and launchd on macOS."""

from __future__ import annotations

import psutil

from heimdall.base.text import whole_number
from heimdall.system.memory import Memory
from heimdall.system.tools import ask_tool


def read_memory() -> Memory:
    level = ask_tool("/usr/sbin/sysctl", "kern.memorystatus_vm_pressure_level")
    try:
        return memory_from(psutil.virtual_memory()._asdict(), psutil.swap_memory()._asdict(), level)
    except (psutil.Error, OSError, RuntimeError):
        return memory_from({}, {}, level)


def memory_from(ram: dict[str, int], swap: dict[str, int], sysctl_line: str | None) -> Memory:
    return Memory(
        total_bytes=ram.get("total"),
        available_bytes=ram.get("available"),
        free_bytes=ram.get("free"),
        wired_bytes=ram.get("wired"),
        machine_bytes=ram.get("total"),
        swap_total_bytes=swap.get("total"),
        swap_used_bytes=swap.get("used"),
        pressure_level=whole_number((sysctl_line or "").rpartition(":")[2].strip()),
    )


def launchd_pids() -> frozenset[int] | None:
    """The user's running launchd jobs and apps, which have parent 1 just as orphans do."""
    return parse_launchctl_list(ask_tool("/bin/launchctl", "list"))


def parse_launchctl_list(listing: str | None) -> frozenset[int] | None:
    rows = [line.split() for line in (listing or "").splitlines() if line.strip()]
    if not rows or rows[0][0] != "PID":
        return None
    return frozenset(pid for row in rows if (pid := whole_number(row[0])))

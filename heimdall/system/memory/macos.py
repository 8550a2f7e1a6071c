"""Memory on macOS."""

from collections.abc import Callable
from typing import NamedTuple

import psutil

from heimdall.base.text import whole_number
from heimdall.system.memory.record import Memory
from heimdall.system.tools import ask_tool


def read_macos_memory() -> Memory:
    level = ask_tool("/usr/sbin/sysctl", "kern.memorystatus_vm_pressure_level")
    return memory_from(_figures(psutil.virtual_memory), _figures(psutil.swap_memory), level)


def _figures(read: Callable[[], NamedTuple]) -> dict[str, int]:
    """Each is asked apart, because a sandbox may hide one of them."""
    try:
        return read()._asdict()
    except (psutil.Error, OSError, RuntimeError):
        return {}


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

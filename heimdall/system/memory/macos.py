"""Memory on macOS."""

import ctypes
from collections.abc import Callable
from typing import NamedTuple

import psutil

from heimdall.system.memory.record import Memory

_PRESSURE_LEVEL = b"kern.memorystatus_vm_pressure_level"
_libc = ctypes.CDLL(None)


def read_macos_memory() -> Memory:
    return memory_from(_figures(psutil.virtual_memory), _figures(psutil.swap_memory), _pressure_level())


def _pressure_level() -> int | None:
    """Not through sysctl(8): the watcher asks many times a second, and most often when no process can be started."""
    level = ctypes.c_int()
    size = ctypes.c_size_t(ctypes.sizeof(level))
    if (ask := getattr(_libc, "sysctlbyname", None)) is None:
        return None
    has_failed = ask(_PRESSURE_LEVEL, ctypes.byref(level), ctypes.byref(size), None, ctypes.c_size_t(0))
    return None if has_failed else level.value


def _figures(read: Callable[[], NamedTuple]) -> dict[str, int]:
    """Each is asked apart, because a sandbox may hide one of them."""
    try:
        return read()._asdict()
    except (psutil.Error, OSError, RuntimeError):
        return {}


def memory_from(ram: dict[str, int], swap: dict[str, int], pressure_level: int | None) -> Memory:
    return Memory(
        total_bytes=ram.get("total"),
        available_bytes=ram.get("available"),
        free_bytes=ram.get("free"),
        wired_bytes=ram.get("wired"),
        machine_bytes=ram.get("total"),
        swap_total_bytes=swap.get("total"),
        swap_used_bytes=swap.get("used"),
        pressure_level=pressure_level,
    )

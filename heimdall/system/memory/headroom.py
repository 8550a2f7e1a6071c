"""The few figures that say how near a pool of memory is to running out. They are cheap enough to read all the time."""

from heimdall.base.record import Record
from heimdall.system import IS_MACOS
from heimdall.system.memory import read_memory
from heimdall.system.memory.cgroups import Limit, read_again, swap_allowance
from heimdall.system.memory.linux import read_meminfo, stalled_pct
from heimdall.system.memory.record import CRITICAL_LEVEL

_FIELDS = ("MemTotal", "MemAvailable", "SwapTotal", "SwapFree")


class Headroom(Record):
    total_bytes: int
    available_bytes: int
    swap_free_bytes: int = 0
    stalled_pct: float | None = None  # of the last ten seconds; read only where there is swap


def machine_headroom(root: str = "") -> Headroom | None:
    if IS_MACOS:
        return _macos_headroom()
    total, available, swap_total, swap_free = map(read_meminfo(_FIELDS, root).get, _FIELDS)
    if not total or available is None:
        return None
    stalled = stalled_pct(10, root) if swap_total else None
    return Headroom(total, available, swap_free or 0, stalled)


def group_headroom(group: Limit, machine: Headroom) -> Headroom | None:
    """None once the group or its limit is gone."""
    if not (limit := read_again(group, machine.total_bytes)):
        return None
    allowance = swap_allowance(limit) if machine.swap_free_bytes else 0
    swap_free = machine.swap_free_bytes if allowance is None else min(allowance, machine.swap_free_bytes)
    stalled = machine.stalled_pct if swap_free else None
    if limit.is_v2 and stalled is not None:
        stalled = stalled_pct(10, group=limit.folder)
    return Headroom(limit.limit_bytes, limit.available_bytes, swap_free, stalled)


def _macos_headroom() -> Headroom | None:
    """Swap grows on demand there, so only the kernel's own alarm says that memory is running out."""
    memory = read_memory()
    if not memory.total_bytes or memory.available_bytes is None:
        return None
    is_critical = (memory.pressure_level or 0) >= CRITICAL_LEVEL
    return Headroom(memory.total_bytes, memory.available_bytes, memory.total_bytes, 100 if is_critical else 0)

"""Memory on Linux: /proc/meminfo and pressure, narrowed by the tightest cgroup."""

from heimdall.base.files import read_text_or_none
from heimdall.system.memory.cgroups import group_limits
from heimdall.system.memory.record import Memory
from heimdall.system.mounts import Mount

# What the kernel cannot page out. Mlocked is part of Unevictable, and VmallocUsed overlaps KernelStack.
WIRED_FIELDS = ("Unevictable", "SUnreclaim", "KernelStack", "PageTables", "SecPageTables", "Percpu", "Hugetlb")


def read_linux_memory(table: list[Mount], root: str = "") -> Memory:
    """`root` is put before every path, so that a recorded tree can be read."""
    rows = (line.split() for line in (read_text_or_none(f"{root}/proc/meminfo") or "").splitlines())
    info = {row[0].rstrip(":"): int(row[1]) * 1024 for row in rows if len(row) > 1 and row[1].isdecimal()}
    machine = info.get("MemTotal")
    if not machine:
        return Memory()
    swap_total, swap_free = info.get("SwapTotal"), info.get("SwapFree")
    wired = [info[field] for field in WIRED_FIELDS if field in info]
    memory = Memory(
        total_bytes=machine,
        available_bytes=info.get("MemAvailable"),
        free_bytes=info.get("MemFree"),
        wired_bytes=sum(wired) if wired else None,
        machine_bytes=machine,
        swap_total_bytes=swap_total,
        swap_used_bytes=None if swap_total is None or swap_free is None else swap_total - swap_free,
        psi_full_avg60=stalled_pct(f"{root}/proc/pressure/memory", 60),
    )
    limit = min(reversed(group_limits(table, machine, root)), key=lambda group: group.available_bytes, default=None)
    if limit is None or limit.available_bytes >= info.get("MemAvailable", machine):
        return memory
    pressures = (memory.psi_full_avg60, stalled_pct(f"{limit.folder}/memory.pressure", 60))
    return memory._replace(
        total_bytes=limit.limit_bytes,
        available_bytes=limit.available_bytes,
        free_bytes=min(info.get("MemFree", machine), limit.available_bytes),
        psi_full_avg60=max((value for value in pressures if value is not None), default=None),
        cgroup=limit.folder,
    )


def stalled_pct(path: str, seconds: int) -> float | None:
    """The share of the last 10, 60 or 300 seconds in which every task waited for memory."""
    value = (read_text_or_none(path) or "").partition("full ")[2].partition(f"avg{seconds}=")[2].partition(" ")[0]
    return float(value) if value.replace(".", "", 1).isdecimal() else None

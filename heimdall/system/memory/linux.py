"""Memory on Linux: /proc/meminfo and pressure, narrowed by the tightest cgroup."""

from heimdall.base.files import read_text_or_none
from heimdall.base.text import is_decimal
from heimdall.system.memory.cgroups import group_limits
from heimdall.system.memory.record import Memory
from heimdall.system.mounts import Mount

# What the kernel cannot page out. Mlocked is part of Unevictable, and VmallocUsed overlaps KernelStack.
WIRED_FIELDS = ("Unevictable", "SUnreclaim", "KernelStack", "PageTables", "SecPageTables", "Percpu", "Hugetlb")


def read_linux_memory(table: list[Mount], root: str = "") -> Memory:
    """`root` is put before every path, so that a recorded tree can be read."""
    info = read_meminfo(("MemTotal", "MemAvailable", "MemFree", "SwapTotal", "SwapFree", *WIRED_FIELDS), root)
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
        psi_full_avg60=stalled_pct(60, root),
    )
    limit = min(reversed(group_limits(table, machine, root)), key=lambda group: group.available_bytes, default=None)
    if limit is None or limit.available_bytes >= info.get("MemAvailable", machine):
        return memory
    pressures = (memory.psi_full_avg60, stalled_pct(60, group=limit.folder))
    return memory._replace(
        total_bytes=limit.limit_bytes,
        available_bytes=limit.available_bytes,
        free_bytes=min(info.get("MemFree", machine), limit.available_bytes),
        psi_full_avg60=max((value for value in pressures if value is not None), default=None),
        cgroup=limit.folder,
    )


def read_meminfo(fields: tuple[str, ...], root: str = "") -> dict[str, int]:
    """In bytes, those that it has. The watcher reads it many times a second, so no other line is parsed."""
    text = "\n" + (read_text_or_none(f"{root}/proc/meminfo") or "")
    found = ((field, text.partition(f"\n{field}:")[2].split(None, 1)) for field in fields)
    return {field: int(words[0]) * 1024 for field, words in found if words and words[0].isdecimal()}


def stalled_pct(seconds: int, root: str = "", group: str = "") -> float | None:
    """The share of the last 10, 60 or 300 seconds in which every task of the machine, or this group, stalled."""
    path = f"{group}/memory.pressure" if group else f"{root}/proc/pressure/memory"
    value = (read_text_or_none(path) or "").partition("full ")[2].partition(f"avg{seconds}=")[2].partition(" ")[0]
    return float(value) if is_decimal(value) else None

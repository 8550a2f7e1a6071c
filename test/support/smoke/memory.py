"""RAM, swap, pressure and the cgroup's limit."""

import re
from pathlib import Path

from heimdall.base.units import MIB, format_size
from heimdall.system import IS_MACOS
from heimdall.system.memory import read_memory
from heimdall.system.memory.cgroups import group_limits
from heimdall.system.memory.headroom import machine_headroom
from heimdall.system.memory.linux import read_linux_memory
from heimdall.system.mounts import mounts
from support.smoke import formats
from support.smoke.outcomes import Skipped, exact_size, near, same

_CGROUPS = Path("/sys/fs/cgroup")


def checks(stage):
    return _on_macos(stage) if IS_MACOS else _on_linux(stage)


def _on_linux(stage):
    def machine():
        return read_linux_memory([])  # With no mounts it finds no cgroup, which `free` ignores too.

    def free(name):
        if (size := formats.free(stage.tool("free", "-b")).get(name)) is None:
            raise Skipped(f"free does not show {name}")
        return size

    def like_free(read, name, slack=32 * MIB):
        return lambda: near(stage, read, lambda: free(name), "free", slack)

    yield "RAM", lambda: same(machine().total_bytes, free("Mem total"), "free", exact_size)
    yield "RAM available", like_free(lambda: machine().available_bytes, "Mem available")
    yield "RAM, for the brake", like_free(lambda: machine_headroom().available_bytes, "Mem available")
    yield "swap", lambda: same(machine().swap_total_bytes, free("Swap total"), "free", exact_size)
    yield "swap used", like_free(lambda: machine().swap_used_bytes, "Swap used", 4 * MIB)
    yield "pressure", lambda: near(stage, lambda: machine().psi_full_avg60, lambda: _stalled(stage), "/proc", 0.1, str)
    yield "cgroup limit", lambda: _cgroup_limit(machine().total_bytes)
    yield "cgroup room", lambda: _cgroup_room(stage, machine().total_bytes)


def _stalled(stage):
    return float(re.search(r"^full .*avg60=(\S+)", stage.tool("cat", "/proc/pressure/memory"), re.M)[1])


def _limits(machine_bytes):
    """Each limit on this process and its folder, from the usual mount point and not from the mount table."""
    membership = Path("/proc/self/cgroup").read_text()
    if found := re.search(r"^\d+:[^:]*\bmemory\b[^:]*:/(.*)", membership, re.M):
        top, names = _CGROUPS / "memory", ["memory.stat"]
    elif (_CGROUPS / "cgroup.controllers").exists() and (found := re.search(r"^0::/(.*)", membership, re.M)):
        top, names = _CGROUPS, ["memory.max", "memory.high"]
    else:
        raise Skipped(f"no memory controller is at {_CGROUPS}")
    folders = (folder for folder in (top / found[1], *(top / found[1]).parents) if folder.is_relative_to(top))
    files = [folder / name for folder in folders for name in names if (folder / name).exists()]
    sizes = ((re.search(r"^(?:hierarchical_memory_limit )?(\d+)$", file.read_text(), re.M), file) for file in files)
    return [(int(size[1]), file.parent) for size, file in sizes if size and int(size[1]) < machine_bytes]


def _cgroup_limit(machine_bytes):
    theirs = min((size for size, _ in _limits(machine_bytes)), default=0)
    ours = min((limit.limit_bytes for limit in group_limits(mounts(), machine_bytes)), default=0)
    return same(ours, theirs, _CGROUPS, lambda size: format_size(size) if size else "none")


def _cgroup_room(stage, machine_bytes):
    """Heimdall takes the cache off what is used; this adds up what cannot be dropped."""
    if not (limits := _limits(machine_bytes)):
        raise Skipped("no cgroup limits this process")

    def held_bytes(folder):
        stats = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
        names = ("anon", "shmem", "slab_unreclaimable", "kernel_stack", "pagetables", "total_rss", "total_shmem")
        return sum(int(stats.get(name, 0)) for name in names)

    def theirs():
        return min(max(size - held_bytes(folder), 0) for size, folder in limits)

    def ours():
        return min((limit.available_bytes for limit in group_limits(mounts(), machine_bytes)), default=None)

    return near(stage, ours, theirs, "memory.stat", 16 * MIB + min(limits)[0] // 10)


def _on_macos(stage):
    def sysctl(name):
        return stage.tool("sysctl", "-n", name)

    def like_vm_stat(read, *names):
        def theirs():
            return sum(map(formats.vm_stat(stage.tool("vm_stat")).__getitem__, names))

        return lambda: near(stage, read, theirs, "vm_stat", int(sysctl("hw.memsize")) // 50)

    def like_sysctl(read, name):
        return lambda: near(stage, read, lambda: formats.swap_usage(sysctl("vm.swapusage"))[name], "sysctl", 4 * MIB)

    def level():
        return int(sysctl("kern.memorystatus_vm_pressure_level"))

    available = ("free", "speculative", "inactive")
    yield "RAM", lambda: same(read_memory().total_bytes, int(sysctl("hw.memsize")), "sysctl", exact_size)
    yield "RAM available", like_vm_stat(lambda: read_memory().available_bytes, *available)
    yield "RAM, for the brake", like_vm_stat(lambda: machine_headroom().available_bytes, *available)
    yield "RAM wired", like_vm_stat(lambda: read_memory().wired_bytes, "wired down")
    yield "swap", like_sysctl(lambda: read_memory().swap_total_bytes, "total")
    yield "swap used", like_sysctl(lambda: read_memory().swap_used_bytes, "used")
    yield "pressure", lambda: near(stage, lambda: read_memory().pressure_level, level, "sysctl", 0, str)

"""The pools that a new process takes its memory from: the machine's, and that of each cgroup that limits it."""

import os

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.units import GIB, MIB
from heimdall.system import IS_MACOS
from heimdall.system.memory import read_memory
from heimdall.system.memory.cgroups import Limit, group_limits
from heimdall.system.memory.linux import read_linux_memory
from heimdall.system.memory.record import Memory
from heimdall.system.mounts import mounts

# What the machine calls available is an estimate; a cgroup's figures are exact.
MACHINE_MARGIN_PCT, CGROUP_MARGIN_PCT = 5, 2
_LEAST_MARGIN_BYTES, _MOST_MARGIN_BYTES = 16 * MIB, GIB


class Pool(Record):
    total_bytes: int
    available_bytes: int
    margin_bytes: int
    # The inodes of the cgroup and its ancestors, which, unlike paths, are the same in every namespace.
    cgroups: tuple[int, ...] = ()

    def feeds(self, cgroups: tuple[int, ...]) -> bool:
        """Whether a process whose innermost pool has these `cgroups` draws on this one."""
        return not self.cgroups or self.cgroups[0] in cgroups


def read_pools() -> list[Pool]:
    """From the machine's inwards. Empty when memory cannot be read."""
    # Without a mount table no cgroup is found, which leaves the machine's own figures.
    machine = read_memory() if IS_MACOS else read_linux_memory([])
    if not machine.total_bytes or machine.available_bytes is None:
        return []
    pools = [Pool(machine.total_bytes, machine.available_bytes, margin_bytes(machine.total_bytes, MACHINE_MARGIN_PCT))]
    if machine.pressure_level is not None:
        return [_by_pressure(pools[0], machine)]
    for limit in binding_limits(machine.total_bytes):
        margin = margin_bytes(limit.limit_bytes, CGROUP_MARGIN_PCT)
        pools.append(Pool(limit.limit_bytes, limit.available_bytes, margin, ancestry(limit.folder)))
    return pools


def binding_limits(machine_bytes: int, membership: str | None = None) -> list[Limit]:
    """A group that allows as much as the one around it never binds, and its processes belong with that one's."""
    binding: list[Limit] = []
    for limit in () if IS_MACOS else group_limits(mounts(), machine_bytes, membership=membership):
        if not binding or limit.limit_bytes < binding[-1].limit_bytes:
            binding.append(limit)
    return binding


def _by_pressure(pool: Pool, machine: Memory) -> Pool:
    """macOS keeps RAM full by design, so room follows the verdict: none when red, and a default need when green."""
    from heimdall.gate.verdict import GREEN, RED, judge

    zone = judge(machine).zone
    least_bytes = pool.total_bytes // 4 + pool.margin_bytes if zone == GREEN else 0
    return pool._replace(available_bytes=0 if zone == RED else max(pool.available_bytes, least_bytes))


def smallest(pools: list[Pool]) -> Pool | None:
    return min(pools, key=lambda pool: pool.total_bytes - pool.margin_bytes, default=None)


def margin_bytes(total_bytes: int, pct: int) -> int:
    if settings.GATE_MARGIN.is_set():
        return settings.GATE_MARGIN.get()
    return min(max(total_bytes * pct // 100, _LEAST_MARGIN_BYTES), _MOST_MARGIN_BYTES)


def ancestry(folder: str) -> tuple[int, ...]:
    inodes: list[int] = []
    try:
        device = os.stat(folder).st_dev
        while (info := os.stat(folder)).st_dev == device and info.st_ino not in inodes:
            inodes.append(info.st_ino)
            folder = os.path.dirname(folder)
    except OSError:
        pass
    return tuple(inodes)

"""Memory limits that control groups put on this process, which `free` does not show."""

import os

from heimdall.base.files import is_within, read_text_or_none
from heimdall.base.record import Record
from heimdall.base.text import whole_number
from heimdall.system.mounts import Mount


class Limit(Record):
    folder: str
    limit_bytes: int
    available_bytes: int


def group_limits(table: list[Mount], machine_bytes: int, root: str = "") -> list[Limit]:
    """Those on our group and its ancestors, outermost first. A limit above the machine's RAM is none."""
    located = _locate(read_text_or_none(f"{root}/proc/self/cgroup") or "", table)
    if located is None:
        return []
    mount, folder = located
    read = _read_v2 if mount.kind == "cgroup2" else _read_v1
    limits = []
    while is_within(folder, mount.point):
        limit = read(root + folder, machine_bytes)
        if limit:
            limits.append(limit)
        elif read is _read_v1:
            break  # Its hierarchical limit speaks for every ancestor.
        if folder == (folder := os.path.dirname(folder)):
            break
    return limits[::-1]


def _locate(membership: str, table: list[Mount]) -> tuple[Mount, str] | None:
    """A v1 memory line wins: hybrid hosts have a `0::` line too, without the memory controller."""
    rows = [row for line in membership.splitlines() if len(row := line.split(":", 2)) == 3]
    path = next((row[2] for row in rows if "memory" in row[1].split(",")), None)
    if path is None:
        path = next((row[2] for row in rows if row[:2] == ["0", ""]), None)
        candidates = [mount for mount in table if mount.kind == "cgroup2"]
    else:
        candidates = [mount for mount in table if mount.kind == "cgroup" and "memory" in mount.options.split(",")]
    if path is None or not candidates:
        return None
    for mount in reversed(candidates):
        # A container sees only its own part of the hierarchy.
        if is_within(path, mount.root) and "/.." not in path:
            return mount, os.path.normpath(f"{mount.point}/{path.removeprefix(mount.root)}")
    return candidates[-1], candidates[-1].point


def _read_v1(folder: str, machine_bytes: int) -> Limit | None:
    stats = _stats(folder)
    limit = stats.get("hierarchical_memory_limit", machine_bytes)
    if limit >= machine_bytes:
        return None
    return _headroom(folder, limit, _number(folder, "memory.usage_in_bytes"), _droppable(stats, "total_"))


def _read_v2(folder: str, machine_bytes: int) -> Limit | None:
    limits = [limit for name in ("memory.max", "memory.high") if (limit := _number(folder, name)) is not None]
    if min(limits, default=machine_bytes) >= machine_bytes:
        return None
    return _headroom(folder, min(limits), _number(folder, "memory.current"), _droppable(_stats(folder)))


def _droppable(stats: dict[str, int], prefix: str = "") -> int:
    """Shared memory counts as cache, but is on neither list of files."""
    return sum(stats.get(prefix + name, 0) for name in ("inactive_file", "active_file", "slab_reclaimable"))


def _headroom(folder: str, limit: int, usage: int | None, droppable_cache: int) -> Limit | None:
    if usage is None:
        return None
    return Limit(folder, limit, min(max(limit - usage + droppable_cache, 0), limit))


def _number(folder: str, name: str) -> int | None:
    return whole_number((read_text_or_none(f"{folder}/{name}") or "").strip())


def _stats(folder: str) -> dict[str, int]:
    pairs = (line.partition(" ") for line in (read_text_or_none(f"{folder}/memory.stat") or "").splitlines())
    return {key: int(value) for key, _, value in pairs if value.isdecimal()}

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
    is_v2: bool = False


class _Stats:
    """`memory.stat`. The watcher reads it many times a second, so only the lines that are asked for are parsed."""

    def __init__(self, folder: str) -> None:
        self._text = "\n" + (read_text_or_none(f"{folder}/memory.stat") or "")

    def get(self, name: str) -> int | None:
        start = self._text.find(f"\n{name} ")
        return None if start < 0 else whole_number(self._text[start + len(name) + 2 :].partition("\n")[0].strip())


def group_limits(table: list[Mount], machine_bytes: int, root: str = "", membership: str | None = None) -> list[Limit]:
    """Those on a group, by default ours, and its ancestors, outermost first. One above the machine's RAM is none."""
    located = _locate(membership_of("self", root) if membership is None else membership, table)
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


def membership_of(pid: int | str, root: str = "") -> str:
    return read_text_or_none(f"{root}/proc/{pid}/cgroup") or ""


def groups_in(membership: str) -> dict[str, str]:
    """The path of each, by the controllers of its hierarchy. That of v2 names none."""
    return {row[1]: row[2] for line in membership.splitlines() if len(row := line.split(":", 2)) == 3}


def read_again(limit: Limit, machine_bytes: int) -> Limit | None:
    return (_read_v2 if limit.is_v2 else _read_v1)(limit.folder, machine_bytes)


def swap_allowance(limit: Limit) -> int | None:
    """How much more the group may swap out; None if only the machine limits that."""
    if limit.is_v2:
        return _swap_allowance_v2(limit.folder)
    stats = _Stats(limit.folder)
    with_swap, used = stats.get("hierarchical_memsw_limit"), stats.get("total_swap")
    return None if with_swap is None else max(with_swap - limit.limit_bytes - (used or 0), 0)


def _swap_allowance_v2(folder: str) -> int | None:
    """A slice's limit binds every group in it, and shows in none of their files. The root has no such file."""
    allowances = []
    while text := read_text_or_none(f"{folder}/memory.swap.max"):
        if (most := whole_number(text.strip())) is not None:
            allowances.append(max(most - (_number(folder, "memory.swap.current") or 0), 0))
        folder = folder.rpartition("/")[0]
    return min(allowances, default=None)


def oom_counter(table: list[Mount], membership: str, root: str = "") -> str:
    """The file that counts the kernel's kills nearest to this group. Its line is `oom_kill N`."""
    mount, folder = _locate(membership, table) or (Mount("/", ""), "")
    name = "memory.events" if mount.kind == "cgroup2" else "memory.oom_control"
    while folder and is_within(folder, mount.point):
        if oom_kills(path := f"{root}{folder}/{name}") is not None:
            return path
        folder = folder.rpartition("/")[0]
    return f"{root}/proc/vmstat"


def oom_kills(counter: str) -> int | None:
    return whole_number((read_text_or_none(counter) or "").partition("\noom_kill ")[2].partition("\n")[0])


def _locate(membership: str, table: list[Mount]) -> tuple[Mount, str] | None:
    """A v1 memory line wins: hybrid hosts have a `0::` line too, without the memory controller."""
    groups = groups_in(membership)
    path = next((path for controllers, path in groups.items() if "memory" in controllers.split(",")), None)
    if path is None:
        path = groups.get("")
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
    stats = _Stats(folder)
    limit = stats.get("hierarchical_memory_limit")
    if limit is None or limit >= machine_bytes:
        return None
    return _headroom(folder, limit, _number(folder, "memory.usage_in_bytes"), _droppable(stats, "total_"))


def _read_v2(folder: str, machine_bytes: int) -> Limit | None:
    limits = [limit for name in ("memory.max", "memory.high") if (limit := _number(folder, name)) is not None]
    if min(limits, default=machine_bytes) >= machine_bytes:
        return None
    return _headroom(folder, min(limits), _number(folder, "memory.current"), _droppable(_Stats(folder)), is_v2=True)


def _droppable(stats: _Stats, prefix: str = "") -> int:
    """Shared memory counts as cache, but is on neither list of files."""
    return sum(stats.get(prefix + name) or 0 for name in ("inactive_file", "active_file", "slab_reclaimable"))


def _headroom(folder: str, limit: int, usage: int | None, droppable_cache: int, is_v2: bool = False) -> Limit | None:
    if usage is None:
        return None
    return Limit(folder, limit, min(max(limit - usage + droppable_cache, 0), limit), is_v2)


def _number(folder: str, name: str) -> int | None:
    return whole_number((read_text_or_none(f"{folder}/{name}") or "").strip())

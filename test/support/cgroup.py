"""A real memory cgroup, made under our own and removed afterwards."""

import contextlib
import os
import signal
import time
from pathlib import Path

from support.commands import unavailable

_REMOVAL_SECONDS = 10


class MemoryCgroup:
    def __init__(self, folder, is_v2):
        self.folder, self.is_v2 = folder, is_v2

    def wrap(self, argv):
        """An argv that joins the group and then becomes `argv`, keeping its pid."""
        return ["/bin/sh", "-c", 'echo $$ >"$0" && exec "$@"', str(self.folder / "cgroup.procs"), *map(str, argv)]

    def oom_kills(self):
        lines = (self.folder / ("memory.events" if self.is_v2 else "memory.oom_control")).read_text().splitlines()
        return int(dict(line.split() for line in lines)["oom_kill"])

    def pids(self):
        # A member outside our pid namespace is listed as 0.
        return [pid for pid in map(int, (self.folder / "cgroup.procs").read_text().split()) if pid]


@contextlib.contextmanager
def memory_cgroup(limit_bytes, parent=None):
    """The limit covers swap too. Whatever still runs in the group at the end is killed."""
    try:
        own, is_v2 = (parent.folder, parent.is_v2) if parent else _own_group()
        group = MemoryCgroup(own / f"heimdall-test-{os.urandom(4).hex()}", is_v2)
        if is_v2 and "memory" not in (own / "cgroup.subtree_control").read_text().split():
            (own / "cgroup.subtree_control").write_text("+memory")
        group.folder.mkdir()
    except (OSError, LookupError) as error:
        unavailable(f"it needs to make a memory cgroup under its own ({error})")
    try:
        _set_limit(group, limit_bytes)
        yield group
    finally:
        _remove(group)


def _own_group():
    rows = [line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines()]
    paths = {controller: path for _, controllers, path in rows for controller in controllers.split(",")}
    is_v2 = "memory" not in paths
    path = Path(paths["" if is_v2 else "memory"])
    for line in reversed(Path("/proc/self/mountinfo").read_text().splitlines()):
        root, point = line.split()[3:5]
        kind, _, options = line.partition(" - ")[2].split(" ")
        fits = kind == "cgroup2" if is_v2 else kind == "cgroup" and "memory" in options.split(",")
        if fits and path.is_relative_to(root):
            return Path(point) / path.relative_to(root), is_v2
    raise LookupError("no memory controller is mounted")


def _set_limit(group, limit_bytes):
    (group.folder / ("memory.max" if group.is_v2 else "memory.limit_in_bytes")).write_text(str(limit_bytes))
    swap = group.folder / ("memory.swap.max" if group.is_v2 else "memory.memsw.limit_in_bytes")
    if swap.exists():
        swap.write_text("0" if group.is_v2 else str(limit_bytes))


def _remove(group):
    deadline = time.monotonic() + _REMOVAL_SECONDS
    while True:
        for pid in group.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        try:
            return group.folder.rmdir()
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.02)

"""What has piled up under a live agent. It may all be in use, so it is only pointed out."""

import re
from collections import Counter

from heimdall import settings
from heimdall.base.secrets import mask_secrets
from heimdall.base.units import MIB, format_size
from heimdall.known import roles
from heimdall.known.commands import SHELLS, Command
from heimdall.system.processes.record import Process
from heimdall.system.processes.spinning import is_spinning, possible_spinners
from heimdall.system.processes.table import ProcessTable

MANY_ALIKE = 5
_HOG_BYTES, _HOG_PART_OF_RAM = 400 * MIB, 4
_IDLE_SHARE = 0.05
_NUMBERED = re.compile(r"\b[a-f]{0,16}\d[\da-f]*\b|\b[a-f]{4}(?=-cwd)")


def copies(commands: list[Command], least: int) -> list[tuple[str, int]]:
    """The name of each that is there so often, and how often. Numbers do not count: a host puts one into each."""
    keys = ((roles.everyday_name(command), _NUMBERED.sub("", " ".join(command.argv))) for command in commands)
    return [(mask_secrets(name), count) for (name, _), count in Counter(keys).most_common() if count >= least]


class Surplus:
    def __init__(self, table: ProcessTable, roots: list[Process], ram_bytes: int | None) -> None:
        self._table = table
        self._least_age = settings.STRAY_AGE_MIN_SEC.get()
        self._spinners = possible_spinners(table)
        self._much_bytes = (ram_bytes or 1 << 60) // _HOG_PART_OF_RAM
        self._families: dict[tuple[int, str | None], list[Process]] = {}
        for root in roots:
            if (holder := self._holder_of(root)) and self._is_at_rest(root):
                self._families.setdefault((holder.pid, table.source.cwd(root.pid)), []).append(root)

    def notes(self, own: list[Process], commands: list[Process], sizes: dict[int, int]) -> list[str]:
        """`own` are the agent's processes, its root first; `commands` what those run that is no server."""
        spinning = [process for process in own if process.pid in self._spinners and is_spinning(self._table, process)]
        return [
            *(["its own process keeping a core busy"] if spinning else []),
            *self._finished_sessions(own[0]),
            *self._idle_commands(commands),
            *self._hog(
                {pid: size for pid, size in sizes.items() if pid not in {p.pid for p in own}}, sum(sizes.values())
            ),
        ]

    def _finished_sessions(self, root: Process) -> list[str]:
        """Said once, of the oldest."""
        for (parent, _), family in self._families.items():
            if len(family) >= MANY_ALIKE and root == min(family, key=lambda process: (process.start, process.pid)):
                app = self._table.by_pid[parent].name
                return [f"{len(family) - 1} idle sessions beside it in this project, all held by {app} (pid {parent})"]
        return []

    def _idle_commands(self, commands: list[Process]) -> list[str]:
        many = copies([self._table.command(process) for process in commands if self._is_at_rest(process)], MANY_ALIKE)
        return [f"{count} idle copies of one command ({name})" for name, count in many]

    def _hog(self, sizes: dict[int, int], total_bytes: int) -> list[str]:
        pid = max(sizes, key=sizes.__getitem__, default=0)
        least_bytes = min(max(_HOG_BYTES, total_bytes * 4 // 5), max(self._much_bytes, total_bytes // 2))
        if not pid or sizes[pid] < least_bytes or not self._is_old(self._table.by_pid[pid]):
            return []
        name = mask_secrets(roles.everyday_name(self._table.command(self._table.by_pid[pid])))
        return [
            f"one child, {name} (pid {pid}), that holds {format_size(sizes[pid])} of its {format_size(total_bytes)}"
        ]

    def _holder_of(self, root: Process) -> Process | None:
        """The program that keeps a session open, past any `sh -c`. None for one that a person started."""
        for ancestor in self._table.lineage(root.ppid):
            if ancestor.name not in SHELLS:
                return None if ancestor.pid == 1 or (root.sid != ancestor.sid and root.has_terminal) else ancestor
            if "-c" not in self._table.command(ancestor).argv:
                break
        return None

    def _is_at_rest(self, process: Process) -> bool:
        age_seconds = self._table.source.age_seconds(process) or 0
        is_quiet = not process.is_runnable and (process.cpu_seconds or 0) <= max(age_seconds * _IDLE_SHARE, 1)
        return is_quiet and not process.is_zombie and self._is_old(process)

    def _is_old(self, process: Process) -> bool:
        return (self._table.source.age_seconds(process) or 0) >= self._least_age

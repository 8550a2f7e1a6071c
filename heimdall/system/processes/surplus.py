"""What has piled up under a live agent. It may all be in use, so it is only pointed out."""

from collections import Counter

from heimdall import settings
from heimdall.base.secrets import mask_secrets
from heimdall.base.units import MIB, format_size
from heimdall.known import roles
from heimdall.known.commands import SHELLS
from heimdall.system.processes.record import Process
from heimdall.system.processes.spinning import is_spinning, possible_spinners
from heimdall.system.processes.table import ProcessTable

MANY_ALIKE = 5
_HOG_BYTES, _HOG_PART_OF_RAM = 400 * MIB, 4
_IDLE_SHARE = 0.05


class Surplus:
    def __init__(self, table: ProcessTable, roots: list[Process], ram_bytes: int | None) -> None:
        self._table = table
        self._least_age = settings.STRAY_AGE_MIN_SEC.get()
        self._spinners = possible_spinners(table)
        self._hog_bytes = min(_HOG_BYTES, (ram_bytes or 1 << 60) // _HOG_PART_OF_RAM)
        self._families: dict[tuple[int, str | None], list[Process]] = {}
        for root in filter(self._is_finished, roots):
            self._families.setdefault((root.ppid, table.source.cwd(root.pid)), []).append(root)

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
        """A host puts a number of its own into each command line."""
        idle = [self._table.command(process) for process in commands if self._is_at_rest(process)]
        words = (tuple(filter(str.isalpha, " ".join(command.argv).replace("/", " ").split())) for command in idle)
        alike = Counter(zip(map(roles.everyday_name, idle), words, strict=True))
        many = ((name, count) for (name, _), count in alike.most_common() if count >= MANY_ALIKE)
        return [f"{count} idle copies of one command ({mask_secrets(name)})" for name, count in many]

    def _hog(self, sizes: dict[int, int], total_bytes: int) -> list[str]:
        pid = max(sizes, key=sizes.__getitem__, default=0)
        if not pid or sizes[pid] < max(self._hog_bytes, total_bytes // 2) or not self._is_old(self._table.by_pid[pid]):
            return []
        name = mask_secrets(roles.everyday_name(self._table.command(self._table.by_pid[pid])))
        return [
            f"one child, {name} (pid {pid}), that holds {format_size(sizes[pid])} of its {format_size(total_bytes)}"
        ]

    def _is_finished(self, root: Process) -> bool:
        """A session that a program holds open, and no person's terminal."""
        parent = self._table.by_pid.get(root.ppid)
        is_held = parent is not None and parent.pid != 1 and parent.name not in SHELLS
        return is_held and not (root.has_terminal and root.sid == root.pid) and self._is_at_rest(root)

    def _is_at_rest(self, process: Process) -> bool:
        age_seconds = self._table.source.age_seconds(process) or 0
        is_quiet = not process.is_runnable and (process.cpu_seconds or 0) <= max(age_seconds * _IDLE_SHARE, 1)
        return is_quiet and not process.is_zombie and self._is_old(process)

    def _is_old(self, process: Process) -> bool:
        return (self._table.source.age_seconds(process) or 0) >= self._least_age

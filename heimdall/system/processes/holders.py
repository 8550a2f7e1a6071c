"""Which files and folders are in use: open, mapped, executed, or some process's working folder.

Covers the processes that this user may inspect. Nothing here touches the files, so a dead mount cannot hang it.
"""

from __future__ import annotations

import os

from heimdall.system import IS_MACOS
from heimdall.system.processes.procfs import Procfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.system.processes.record import Process
    from heimdall.system.processes.table import ProcessTable

DELETED = " (deleted)"


class Holders:
    def __init__(self, table: ProcessTable, with_mappings: bool) -> None:
        """Mappings cost more to read than all the rest, and matter only for a file whose descriptor was closed."""
        self._by_path: dict[str, Process] = {}
        self._aliases: dict[str, list[tuple[str, Process]]] = {}
        self._by_folder: dict[str, Process] | None = None
        self.deleted: list[tuple[str, str, Process]] = []  # the path, a link in /proc that still reaches it, its holder
        for process in table:
            for path, handle in _psutil_paths(process.pid) if IS_MACOS else _procfs_paths(process.pid, with_mappings):
                if path.endswith(DELETED) and handle:
                    self.deleted.append((path.removesuffix(DELETED), handle, process))
                self._by_path.setdefault(path, process)
                if handle:
                    self._aliases.setdefault(path.rpartition("/")[2], []).append((handle, process))

    def of_file(self, real_path: str) -> Process | None:
        """A sandboxed process can know the same file by another folder, so a namesake is compared by inode."""
        if holder := self._by_path.get(real_path):
            return holder
        for handle, process in self._aliases.get(real_path.rpartition("/")[2], ()):
            try:
                if os.path.samefile(handle, real_path):
                    return process
            except OSError:
                continue
        return None

    def of_tree(self, real_path: str) -> Process | None:
        """A process that holds this folder or anything under it."""
        if self._by_folder is None:
            self._by_folder = {}
            for path, process in self._by_path.items():
                while path and path not in self._by_folder:
                    self._by_folder[path] = process
                    path = path.rpartition("/")[0]
        return self._by_folder.get(real_path) or self.of_file(real_path)


def _procfs_paths(pid: int, with_mappings: bool) -> Iterator[tuple[str, str]]:
    procfs = Procfs()
    try:
        descriptors = [f"fd/{number}" for number in os.listdir(f"/proc/{pid}/fd")]
    except OSError:
        return
    for name in ("cwd", "exe", *descriptors):
        path = procfs.link(pid, name)
        if path and path[0] == "/":
            yield path, f"/proc/{pid}/{name}"
    if not with_mappings:
        return
    mapped = {line.partition(b" /")[2] for line in (procfs.file(pid, "maps") or b"").split(b"\n")}
    for raw in mapped - {b""}:
        yield "/" + os.fsdecode(raw.replace(b"\\012", b"\n")), ""


def _psutil_paths(pid: int) -> Iterator[tuple[str, str]]:
    import psutil

    from heimdall.system.processes.psutil import ask

    files = [file.path for file in ask(pid, psutil.Process.open_files) or ()]
    for path in (ask(pid, psutil.Process.cwd), ask(pid, psutil.Process.exe), *files):
        if path:
            yield path, ""

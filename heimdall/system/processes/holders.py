"""Which files and folders are in use: open, mapped, executed, run as a script, or some process's working folder.

Covers the processes that this user may inspect. A mount that does not answer cannot hang it.
"""

from __future__ import annotations

import os

from heimdall.base.files import DELETED
from heimdall.system import IS_MACOS
from heimdall.system.mounts import answers
from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import is_proved_dead

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from heimdall.system.processes.table import ProcessTable


class Holders:
    def __init__(self, table: ProcessTable, with_mappings: bool) -> None:
        """Mappings cost more to read than all the rest, and matter only for a file whose descriptor was closed."""
        self._by_path: dict[str, Process] = {}
        self._aliases: dict[str, list[tuple[str, Process]]] = {}
        self._by_folder: dict[str, Process] | None = None
        self.deleted: list[tuple[str, str, Process]] = []  # the path, a link in /proc that still reaches it, its holder
        self.unread: list[int] = []  # processes that may hold anything
        # On macOS a scan leaves out a process that it cannot describe, and that one still holds its files.
        missed = set(table.source.pids()) - table.by_pid.keys() if IS_MACOS and table.is_visible else ()
        for process in (*table, *(Process(pid, 0, "unknown") for pid in missed)):
            if script := _script_of(table, process):
                self._by_path.setdefault(script, process)
            for path, handle in self._on_macos(process.pid) if IS_MACOS else _procfs_paths(process.pid, with_mappings):
                if path.endswith(DELETED) and handle:
                    self.deleted.append((path.removesuffix(DELETED), handle, process))
                self._by_path.setdefault(path, process)
                if handle:
                    self._aliases.setdefault(path.rpartition("/")[2], []).append((handle, process))

    def _on_macos(self, pid: int) -> list[tuple[str, str]]:
        if (paths := _psutil_paths(pid)) is None:
            self.unread.append(pid)
        return [(path, "") for path in paths or ()]

    def paths(self) -> Iterable[tuple[str, Process]]:
        return self._by_path.items()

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
    if (descriptors := procfs.descriptors(pid)) is None:
        return
    for name, path in (*((name, procfs.link(pid, name)) for name in ("cwd", "exe")), *descriptors.items()):
        if path and path[0] == "/":
            yield path, procfs.path(pid, name)
    if not with_mappings:
        return
    mapped = {line.partition(b" /")[2] for line in (procfs.file(pid, "maps") or b"").split(b"\n")}
    for raw in mapped - {b""}:
        yield "/" + os.fsdecode(raw.replace(b"\\012", b"\n")), ""


def _script_of(table: ProcessTable, process: Process) -> str | None:
    """Most interpreters close their script once they have read it, and load what lies beside it later."""
    script = table.command(process).script if table.interpreter(process) else None
    return real_path_for(table, process, script) if script and script != "-" else None


def real_path_for(table: ProcessTable, process: Process, word: str) -> str | None:
    """The real path that a word names, as that process would read it."""
    path = word if word.startswith("/") else os.path.join(table.source.cwd(process.pid) or "", word)
    return os.path.realpath(path) if path.startswith("/") and answers(path) else None


def _psutil_paths(pid: int) -> list[str] | None:
    """None if the process may be inspected and yet did not answer."""
    import psutil

    from heimdall.system.processes.psutil import ask
    from heimdall.system.processes.psutil_inside import open_paths

    questions: tuple[Callable[[psutil.Process], list[str]], ...] = (
        lambda process: [process.cwd()],
        lambda process: [process.exe()],
        open_paths,
    )
    paths: list[str] = []
    for question in questions:
        try:
            paths += filter(None, question(psutil.Process(pid)))
        except (psutil.Error, OSError, RuntimeError, SystemError) as error:
            # One that shows its working folder may be inspected, so a refusal is about a single file.
            is_one_file = question is open_paths and isinstance(error, psutil.AccessDenied)
            if not (ask(pid, psutil.Process.cwd) if is_one_file else isinstance(error, RuntimeError | SystemError)):
                continue
            uids = ask(pid, psutil.Process.uids)
            if pid == 0 or (uids and uids.effective != os.geteuid()) or is_proved_dead(pid):
                return paths
            return _lsof_paths(pid)
    return paths


def _lsof_paths(pid: int) -> list[str] | None:
    from heimdall.system.tools import ask_lsof

    return [field[1:] for field in ask_lsof(pid, "n").split("\0") if field.startswith("n/")] or None

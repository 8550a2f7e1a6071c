"""The process table: one scan serves a whole run, and details are read once, only for the processes asked about."""

from __future__ import annotations

import os

from heimdall.base.errors import HeimdallError
from heimdall.known.commands import SHELLS, Command, interpreter_of, parse_command
from heimdall.known.hosts import AGENT_NAME_STARTS, agent_name
from heimdall.logs.debug import debug
from heimdall.system.processes.record import Process, is_pid
from heimdall.system.processes.sandbox import find_sandbox
from heimdall.system.processes.source import is_running, lineage, platform_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from heimdall.system.processes.source import ProcessSource


class ProcessTable:
    def __init__(
        self, processes: Iterable[Process], source: ProcessSource, caller: int, sandbox: str | None = None
    ) -> None:
        self.by_pid = {process.pid: process for process in processes}
        self.source = source
        self.caller = caller
        self.sandbox = sandbox  # the sign that an agent's sandbox hides the user's processes
        self.children: dict[int, list[Process]] = {}  # by the parent's pid
        for process in self:
            self.children.setdefault(process.ppid, []).append(process)
        self.spinning: set[int] | None = None  # once spinning.py has taken its sample
        self._commands: dict[int, Command] = {}
        self._parsed: dict[tuple[str, ...], Command] = {}  # A leak is many copies of one command.
        self._interpreters: dict[tuple[str, int], str | None] = {}
        self._binaries: dict[tuple[str, int], str] = {}

    def __iter__(self) -> Iterator[Process]:
        return iter(self.by_pid.values())

    @property
    def is_visible(self) -> bool:
        """False in a sandbox, and when the scan did not even find the caller: nothing follows from a pid's absence."""
        return self.caller in self.by_pid

    @property
    def why_unknown(self) -> str:
        where = f" from an agent's sandbox ({self.sandbox})" if self.sandbox else ""
        return f"processes are unknown: the process table cannot be seen{where}"

    def find(self, pid: int, start: int | None) -> Process | None:
        """The one with this pid, unless it started at another time."""
        process = self.by_pid.get(pid)
        return process if process and start in (None, process.start) else None

    def tree(self, root: Process) -> list[Process]:
        """The process and its descendants, parents first."""
        if root.pid not in self.children:
            return [root]
        members, seen = [root], {root.pid}
        for member in members:
            # Pids can be reused during a scan, which could otherwise close a loop or graft on a stranger.
            fresh = [c for c in self.children.get(member.pid, ()) if c.pid not in seen and c.start >= member.start]
            seen.update(child.pid for child in fresh)
            members += fresh
        return members

    def lineage(self, pid: int) -> list[Process]:
        return lineage(pid, self.by_pid.get)

    def command(self, process: Process) -> Command:
        command = self._commands.get(process.pid)
        if command is None:
            argv = self.source.argv(process.pid) or ()
            command = self._commands[process.pid] = self._parsed[argv] = self._parsed.get(argv) or parse_command(argv)
        return command

    def binary(self, process: Process) -> str:
        """The path of its executable, or "" if unknown. Read once for each binary, not for each process."""
        if not process.code_bytes:
            return "" if process.code_bytes == 0 else self.source.executable(process.pid) or ""
        key = (process.name, process.code_bytes)
        if not (path := self._binaries.get(key)):
            path = self._binaries[key] = self.source.executable(process.pid) or ""
        return path

    def interpreter(self, process: Process) -> str | None:
        """`python3`, `node` and so on, whatever the process has renamed itself to."""
        key = (process.name, process.code_bytes or -process.pid)
        if key not in self._interpreters:
            name = process.name
            self._interpreters[key] = interpreter_of(name) or interpreter_of(self.binary(process).rpartition("/")[2])
        return self._interpreters[key]

    def agent(self, process: Process) -> str | None:
        """The name of the host that this process is."""
        return None if process.is_zombie else agent_name(self.command(process), self.binary(process))

    def nearest_agent(self, pid: int) -> Process | None:
        """That process or one of its ancestors."""
        return next(filter(self.agent, self.lineage(pid)), None)

    def is_launched_agent(self, process: Process) -> bool:
        """Whether its parent is its launcher. An agent that a tool call started leads a process session."""
        agent, parent = self.agent(process), self.by_pid.get(process.ppid)
        return bool(agent and parent and self.agent(parent) == agent and process.sid != process.pid)

    def possible_agents(self) -> list[Process]:
        """By their names and their children, so that most command lines need not be read."""
        return [
            process
            for process in self
            if process.name.startswith(AGENT_NAME_STARTS)
            or (process.pid in self.children and process.name not in SHELLS)
            or self.interpreter(process)
            or len(self.children.get(process.pid, ())) > 1
        ]

    def footprint_bytes(self, process: Process) -> int | None:
        """RAM and swap with shared pages counted once, or the resident size where that may not be read."""
        footprint = self.source.footprint_bytes(process.pid)
        return process.rss_bytes if footprint is None else footprint

    def is_running(self, process: Process) -> bool:
        """Whether this very process is alive now, not at the time of the scan."""
        return is_running(process, self.source)


def scan_processes(even_in_a_sandbox: bool = False) -> ProcessTable:
    """`even_in_a_sandbox` is for a caller that only looks up processes which it knows to be beside it."""
    source = platform_source()
    try:
        processes = source.scan()
    except OSError:
        processes = []
    init = next((process for process in processes if process.pid == 1), None)
    if sandbox := None if even_in_a_sandbox else find_sandbox(init):
        debug("process.table", decision="unknown", reason=sandbox)
    # The few that a sandbox shows would pass for all, so nothing gets to count, list or end them.
    return ProcessTable([] if sandbox else processes, source, os.getpid(), sandbox)


def scan_visible_processes() -> ProcessTable:
    if not (table := scan_processes()).is_visible:
        raise HeimdallError(f"{table.why_unknown}; run this outside the sandbox")
    return table


def may_be_running(pid: int, start: int | None) -> bool:
    """False only on proof: the pid is free, or belongs to a process that started at another time."""
    process = platform_source().read(pid)
    return not is_proved_dead(pid) if process is None else not process.is_zombie and start in (None, process.start)


def is_proved_dead(pid: int) -> bool:
    """Only "no such process", or a zombie, is proof. A pid that we may not signal is alive."""
    if not is_pid(pid):
        return False
    source = platform_source()
    process = source.read(pid)
    if process:
        return process.is_zombie
    try:
        os.getpgid(pid)  # Answers like kill(pid, 0), but a report sends no signal at all.
    except ProcessLookupError:
        return source.read(os.getpid()) is not None
    except OSError:
        pass
    return False

"""The processes in a tool call's tree that are never paused, nor is anything that they start."""

import os
from collections.abc import Callable

from heimdall.health.protect import ProtectList, protect_path, read_protect_list
from heimdall.known import roles
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable
from heimdall.watcher.channel import WATCHER_COMMAND

_SPARED_ROLES = (*roles.SERVERS, *roles.SERVING_OTHERS)
_MOST_REMEMBERED = 256


class Sparing:
    def __init__(self, is_host_or_wrapper: Callable[[int], bool]) -> None:
        self._is_host_or_wrapper = is_host_or_wrapper
        self._protect = ProtectList()
        self._protect_stamp: tuple[int, int] | None = None
        self._roles: dict[int, str | None] = {}
        self.read_protect_list()

    def read_protect_list(self) -> bool:
        """If it has changed, which it says."""
        try:
            info = os.stat(protect_path())
            stamp = info.st_ino, info.st_ctime_ns
        except OSError:
            stamp = 0, os.path.islink(protect_path())
        if has_changed := stamp != self._protect_stamp:
            self._protect, self._protect_stamp = read_protect_list(), stamp
        return has_changed

    def objection(self, table: ProcessTable, process: Process) -> str | None:
        if self._is_host_or_wrapper(process.pid) or table.agent(process):
            return "it is an agent, or waits for a gated job"
        command = table.command(process)
        if command.argv[-2:] == WATCHER_COMMAND:
            return "it is a watcher"
        if (key := hash(command.argv)) not in self._roles:
            if len(self._roles) >= _MOST_REMEMBERED:
                self._roles.clear()
            self._roles[key] = roles.role_of(command)
        if self._roles[key] in _SPARED_ROLES:
            return f"it is known as: {self._roles[key]}"
        return self._protect.objection_to_ending(table, process)

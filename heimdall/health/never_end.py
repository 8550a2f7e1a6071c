"""The processes that no rule may end, whatever they look like."""

from heimdall.health.protect import ProtectList
from heimdall.system import IS_MACOS
from heimdall.system.processes.record import Process
from heimdall.system.processes.services import NO_LAUNCHCTL, Launchd, Systemd
from heimdall.system.processes.table import ProcessTable


class Immunity:
    def __init__(self, table: ProcessTable, protect: ProtectList, only_counting: bool = False) -> None:
        self._table, self._protect = table, protect
        self._is_mine = table.source.seems_mine if only_counting else table.source.is_mine
        self._callers = {process.pid for process in table.lineage(table.caller)}
        self._services = Launchd(table) if IS_MACOS else Systemd(table)

    def is_doubt(self, objection: str) -> bool:
        """Whether it only says that something could not be checked."""
        return objection in (NO_LAUNCHCTL, self._protect.failure)

    def objection(self, process: Process) -> str | None:
        if process.pid in self._callers:
            return "it is this command or one of its ancestors"
        if not self._is_mine(process.pid):
            return "it is another user's"
        return self._services.objection(process) or self._protect.objection_to_ending(self._table, process)

"""Telling a service from an orphan: systemd and launchd are the parent of both."""

from heimdall.base.text import whole_number
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable

NO_LAUNCHCTL = "launchctl did not answer, so it may be a launchd job"


class Systemd:
    """Terminals run inside `.service` groups too, so only a unit's main process counts."""

    def __init__(self, table: ProcessTable) -> None:
        self._table = table
        self._oldest: dict[int, dict[str | None, int]] = {}
        self._main_pids: dict[str, int | None] = {}

    def objection(self, process: Process) -> str | None:
        group = self._table.source.control_group(process.pid) or ""
        if ".service" not in group:
            return None
        unit = next((part for part in reversed(group.split("/")) if part.endswith((".service", ".scope"))), "")
        if not unit.endswith(".service"):
            return None
        variables = self._table.source.environment(process.pid, ["SYSTEMD_EXEC_PID"]) or {}
        is_main = (
            variables.get("SYSTEMD_EXEC_PID") == str(process.pid)
            or self._oldest_by_group(process.ppid).get(group) == process.pid
            or self._main_pid(unit, is_users="/user@" in group) == process.pid
        )
        return f"it is the main process of {unit}" if is_main else None

    def _oldest_by_group(self, manager: int) -> dict[str | None, int]:
        """A unit's first process is its main one unless it says otherwise. This needs no answer from systemd."""
        if manager not in self._oldest:
            family = self._table.lineage(manager)[:1] + self._table.children.get(manager, [])
            youngest_first = sorted(family, key=lambda member: (member.start, member.pid), reverse=True)
            self._oldest[manager] = {self._table.source.control_group(m.pid): m.pid for m in youngest_first}
        return self._oldest[manager]

    def _main_pid(self, unit: str, is_users: bool) -> int | None:
        if unit not in self._main_pids:
            from heimdall.system.tools import ask_tool

            scope = "--user" if is_users else "--system"
            answer = ask_tool("systemctl", scope, "show", "--property=MainPID", "--", unit) or ""
            self._main_pids[unit] = whole_number(answer.strip().removeprefix("MainPID="))
        return self._main_pids[unit]


class Launchd:
    def __init__(self, table: ProcessTable) -> None:
        self._table = table
        self._asked = False
        self._jobs: frozenset[int] | None = None

    def objection(self, process: Process) -> str | None:
        if not self._asked:
            from heimdall.system.tools import ask_tool

            self._asked, self._jobs = True, parse_launchctl_list(ask_tool("/bin/launchctl", "list"))
        if self._jobs is None:
            return NO_LAUNCHCTL
        in_job = any(member.pid in self._jobs for member in self._table.lineage(process.pid))
        return "it is a launchd job" if in_job else None


def parse_launchctl_list(listing: str | None) -> frozenset[int] | None:
    """The user's running launchd jobs and apps, which have parent 1 just as orphans do."""
    rows = [line.split() for line in (listing or "").splitlines() if line.strip()]
    if not rows or rows[0][0] != "PID":
        return None
    return frozenset(pid for row in rows if (pid := whole_number(row[0])))

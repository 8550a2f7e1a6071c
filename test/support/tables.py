"""Made-up process tables, for the rules that are pure functions of one."""

from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable

CALLER = 99999


def proc(pid, ppid, command, **details):
    """A row. Details are fields of Process, or any of: exe, cwd, mine, env, group, same_namespace, age."""
    argv = tuple(command.split()) if isinstance(command, str) else tuple(command)
    fields = {name: details.pop(name) for name in Process._fields if name in details}
    defaults = {"name": argv[0].rpartition("/")[2][:15] if argv else "", "start": pid, "rss_bytes": 1 << 20}
    return Process(pid, ppid, **defaults | fields), {"argv": argv, **details}


class Rows:
    def __init__(self, rows):
        self._processes = {process.pid: process for process, _ in rows}
        self._details = {process.pid: details for process, details in rows}

    def read(self, pid):
        return self._processes.get(pid)

    def detail(self, pid, name):
        return self._details[pid].get(name)

    def age_seconds(self, process):
        return self._details[process.pid].get("age", 86400)

    def argv(self, pid):
        return self._details[pid]["argv"]

    def executable(self, pid):
        return self._details[pid].get("exe")

    def cwd(self, pid):
        return self._details[pid].get("cwd")

    def is_mine(self, pid):
        return self._details[pid].get("mine", True)

    seems_mine = is_mine

    def environment(self, pid, keys):
        variables = self._details[pid].get("env", {})
        return None if variables is None else {key: variables[key] for key in keys if key in variables}

    def footprint_bytes(self, pid):
        return None

    def control_group(self, pid):
        return self._details[pid].get("group")

    def shares_pid_namespace(self, pid):
        return self._details[pid].get("same_namespace", True)


def table_of(*rows):
    """The rows, with an init and a caller unless they have their own."""
    given = {process.pid for process, _ in rows}
    extra = [row for row in (proc(1, 0, "/sbin/init"), proc(CALLER, 0, "heimdall-sysmon")) if row[0].pid not in given]
    rows = [*extra, *rows]
    return ProcessTable([process for process, _ in rows], Rows(rows), CALLER)

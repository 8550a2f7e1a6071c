"""The process table, and the details of children whose facts are known."""

import os
from functools import cache, partial

from heimdall.base.units import MIB, format_size
from heimdall.system import IS_MACOS
from heimdall.system.processes.holders import Holders
from heimdall.system.processes.parentage import find_adopted, find_orphans
from heimdall.system.processes.ports import Ports
from heimdall.system.processes.services import Launchd, Systemd
from heimdall.system.processes.source import platform_source
from heimdall.system.processes.streams import read_streams
from heimdall.system.processes.table import scan_processes
from support.smoke import formats
from support.smoke.outcomes import Differs, Skipped, near, same
from support.smoke.subject import HELD_BYTES

_VARIABLE, _VALUE = "SMOKE_MARK", "a=b"


def checks(stage):
    @cache
    def subject():
        return stage.subject("large", "holding", "listening", "two words", env={_VARIABLE: _VALUE})

    yield "process table", partial(_table, stage)
    for name, check in (
        ("parent and group", _family),
        ("resident size", _resident_size),
        ("memory held", _memory_held),
        ("start time", _start_time),
        ("command line", _command_line),
        ("environment", _environment),
        ("working folder", _working_folder),
        ("open file", _open_file),
        ("listening port", _listening_port),
        ("closed input", _closed_input),
        ("terminal", _terminal),
    ):
        yield name, lambda check=check: check(stage, subject())
    yield "orphan", partial(_orphan, stage)
    yield "service", partial(_launchd if IS_MACOS else _systemd, stage)


def visible_table():
    if (table := scan_processes()).sandbox:
        raise Skipped(table.why_unknown)
    return table


def ps(stage, pid, column):
    return stage.tool("ps", "-ww", "-o", f"{column}=", "-p", pid).strip()


def read(pid):
    if not (process := platform_source().read(pid)):
        raise Differs(f"Heimdall cannot read pid {pid}, which is running")
    return process


def _lsof(stage, pid, *selection):
    return formats.lsof_names(stage.tool("lsof", "-w", "-n", "-P", "-Fn", "-a", "-p", pid, *selection))


def _table(stage):
    def parents():
        lines = stage.tool("ps", "-A", "-o", "pid=", "-o", "ppid=").splitlines()
        return {tuple(map(int, line.split())) for line in lines}

    before, table, after = parents(), visible_table(), parents()
    ours = {process.pid: process.ppid for process in table}
    if wrong := sorted((pid, ppid) for pid, ppid in before & after if ours.get(pid) != ppid):
        pid, ppid = wrong[0]
        raise Differs(f"{len(wrong)} rows; of pid {pid}, Heimdall says parent {ours.get(pid)}, ps says {ppid}")
    return f"{len(before & after)} processes and their parents (ps)"


def _family(stage, child):
    process = read(child.pid)
    same(platform_source().is_mine(child.pid), True, "its parent", "mine: {}".format)
    theirs = tuple(int(ps(stage, child.pid, column)) for column in ("ppid", "pgid"))
    return same((process.ppid, process.pgid), theirs, "ps", lambda pair: "parent {}, group {}".format(*pair))


def _resident_size(stage, child):
    return near(stage, lambda: read(child.pid).rss_bytes, lambda: int(ps(stage, child.pid, "rss")) * 1024, "ps", MIB)


def _memory_held(stage, child):
    """The figures that the gate and the brake go by. Python's own few megabytes come on top."""
    source = platform_source()
    for figure in (source.private_bytes, source.footprint_bytes):
        size = figure(child.pid)
        if size is None or not HELD_BYTES - MIB <= size <= HELD_BYTES + 32 * MIB:
            raise Differs(f"Heimdall says {format_size(size)}, the child took {format_size(HELD_BYTES)}")
    return f"{format_size(size)}, of a child that took {format_size(HELD_BYTES)}"


def _start_time(stage, child):
    def age_agrees(pid):
        def theirs():
            return formats.elapsed_seconds(ps(stage, pid, "etime"))

        return near(stage, lambda: platform_source().age_seconds(read(pid)), theirs, "ps", 2, "{:.0f} s old".format)

    age_agrees(child.pid)
    # A wrong unit shows only in an old process.
    return age_agrees(min(visible_table().lineage(child.pid), key=lambda process: process.start).pid)


def _command_line(stage, child):
    argv = platform_source().argv(child.pid) or ()
    same(list(argv[1:]), child.args[1:], "its parent")  # A framework Python replaces the first word.
    # In the C locale ps masks what is not ASCII.
    if (line := " ".join(argv)).isascii():
        same(line, ps(stage, child.pid, "args"), "ps")
    return f"{len(argv)} words (ps)"


def _environment(stage, child):
    words = stage.tool("ps", "-Eww" if IS_MACOS else "eww", "-p", child.pid).split()
    theirs = {_VARIABLE: _VALUE} if f"{_VARIABLE}={_VALUE}" in words else None
    return same(platform_source().environment(child.pid, [_VARIABLE]), theirs, "ps")


def _working_folder(stage, child):
    ours = platform_source().cwd(child.pid)
    same(ours, str(stage.work), "its parent")
    return same([ours], _lsof(stage, child.pid, "-d", "cwd"), "lsof", ", ".join) if ours.isascii() else ours


def _open_file(stage, child):
    held, idle = stage.work / "held file", stage.work / "idle file"
    idle.touch()
    holders = Holders(visible_table(), with_mappings=False)
    if holders.unread:
        raise Differs(f"the files of {len(holders.unread)} of your processes cannot be read, so nothing would be freed")
    ours = [path.name for path in (held, idle) if holders.of_file(str(path))]
    same(ours, [held.name], "its parent")
    names = {os.path.basename(name) for name in _lsof(stage, child.pid)}
    return same(ours, [path.name for path in (held, idle) if path.name in names], "lsof")


def _listening_port(stage, child):
    if IS_MACOS:
        tool, addresses = "lsof", _lsof(stage, child.pid, "-iTCP", "-sTCP:LISTEN")
    else:
        rows = stage.tool("ss", "-ltnp").splitlines()
        tool, addresses = "ss", [row.split()[3] for row in rows if f"pid={child.pid}," in row]
    if not addresses:
        raise Skipped(f"{tool} does not show the child's socket")
    return same(Ports().of(child.pid), {int(address.rpartition(":")[2]) for address in addresses}, tool)


def _closed_input(stage, child):
    """That nobody is left to write to a server is what proves it a stray."""

    def is_closed():
        return (streams := read_streams(child.pid)) and streams.is_input_closed

    same(is_closed(), False, "its parent", "closed: {}".format)
    child.stdin.close()
    same(is_closed(), True, "its parent", "closed: {}".format)
    return "open, and then closed"


def _terminal(stage, child):
    read(child.pid)  # The terminal below is newer than this reading, as one is that opens while the watcher runs.
    pids = (child.pid, stage.subject("terminal", start_new_session=True).pid)
    theirs = [bool(ps(stage, pid, "tty").strip("?-")) for pid in pids]
    return same(
        [read(pid).has_terminal for pid in pids], theirs, "ps", lambda has: f"{sum(has)} of 2 children have one"
    )


def _orphan(stage):
    """It is nobody's child, so it gets no signal: the lifeline ends it."""
    parent = stage.subject("orphan", start_new_session=True)
    stage.until(lambda: parent.poll() is not None)
    table, orphan = visible_table(), read(parent.said["pid"])
    adopter = table.by_pid[orphan.ppid].name if orphan.ppid in table.by_pid else "a hidden process"
    if orphan.pid not in {process.pid for process in find_adopted(table)}:
        raise Differs(f"Heimdall says that it has its parent, but {adopter} adopted it")
    is_known = orphan.pid in {process.pid for process in find_orphans(table)}
    return f"adopted by {adopter}" + ("" if is_known else ", which is no known adopter")


def _systemd(stage):
    if not os.path.isdir("/run/systemd/system"):
        raise Skipped("systemd is not running")
    pid = int(stage.tool("systemctl", "show", "--property=MainPID", "--value", "systemd-journald.service"))
    if pid not in (table := visible_table()).by_pid or table.by_pid[pid].name != "systemd-journal":
        raise Skipped("the journal's process cannot be seen")
    expected = "it is the main process of systemd-journald.service"
    return same(Systemd(table).objection(table.by_pid[pid]), expected, "systemctl")


def _launchd(stage):
    pids = [line.partition("\t")[0] for line in stage.tool("launchctl", "list").splitlines()]
    table = visible_table()
    if not (jobs := [table.by_pid[int(pid)] for pid in pids if pid.isdigit() and int(pid) in table.by_pid]):
        raise Skipped("launchctl lists no running job")
    return same(Launchd(table).objection(min(jobs, key=lambda job: job.start)), "it is a launchd job", "launchctl")

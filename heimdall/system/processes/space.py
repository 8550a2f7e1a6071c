"""Where a pid and a start time mean something: in one boot, one pid namespace and one time namespace.

Tickets and the records of sessions each store this in a spelling of their own.
"""

from heimdall.system import IS_MACOS

_pid_space: list[str] = []


def pid_space() -> str:
    """For tickets and paused jobs. Empty if the process table that we see is not our own."""
    if not _pid_space:
        from heimdall.system.processes.procfs import Procfs

        procfs = Procfs()
        space = procfs.boot_and_namespaces("pid", "time") if procfs.is_ours() else ""
        _pid_space.append("macos" if IS_MACOS else space)
    return _pid_space[0]


def session_space() -> str:
    """For what is recorded of sessions. Empty on macOS, whose start times are dates."""
    from heimdall.system.processes.procfs import Procfs

    procfs = Procfs()
    return procfs.boot_and_namespaces("pid", *["time"] * procfs.shifts_start_times()).rstrip()


def boot_and_namespace(space: str) -> tuple[str, str]:
    """The boot's id, and the pid namespace as its link names it."""
    boot, _, namespaces = space.partition(" ")
    return boot, namespaces.partition(" ")[0]

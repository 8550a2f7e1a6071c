"""Processes that keep a core busy."""

import time

from heimdall import settings
from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable

_LEAST_CPU_SECONDS = 0.1
_LOOKS, _LOOK_SECONDS = 4, 0.025
_BUSY_SHARE = 0.5


def possible_spinners(table: ProcessTable) -> dict[int, Process]:
    """From the scan alone: those that have computed for half the least age of a stray, and seem to be at it now."""
    least = max(settings.STRAY_AGE_MIN_SEC.get() / 2, _LEAST_CPU_SECONDS)
    worn = (process for process in table if (process.cpu_seconds or 0) >= least and process.pid != table.caller)
    return {process.pid: process for process in worn if process.is_runnable or _share(table, process) >= _BUSY_SHARE}


def is_spinning(table: ProcessTable, process: Process) -> bool:
    """Ask only of a possible spinner. The first call takes a tenth of a second, and answers for all of them."""
    # An agent computes in bursts, so a look that meets one proves little.
    if table.agent(process) and _share(table, process, Procfs().waited_seconds(process.pid)) < _BUSY_SHARE:
        return False
    if table.spinning is None:
        table.spinning = _confirmed(table, possible_spinners(table))
    return process.pid in table.spinning


def _share(table: ProcessTable, process: Process, waited_seconds: float = 0) -> float:
    return ((process.cpu_seconds or 0) + waited_seconds) / (table.source.age_seconds(process) or 1)


def _confirmed(table: ProcessTable, suspects: dict[int, Process]) -> set[int]:
    """On a busy machine a spinner gets only a part of a core, but it never sleeps."""
    began, seen = time.monotonic(), {pid: [table.source.read(pid)] for pid in suspects}
    for _ in range(_LOOKS):
        time.sleep(_LOOK_SECONDS)
        for pid, looks in seen.items():
            looks.append(table.source.read(pid))
    least_seconds = (time.monotonic() - began) * _BUSY_SHARE

    def spins(looks: list[Process]) -> bool:
        spent = (looks[-1].cpu_seconds or 0) - (looks[0].cpu_seconds or 0)
        return spent >= least_seconds or all(look.is_runnable for look in looks)

    return {pid for pid, looks in seen.items() if all(looks) and spins(list(filter(None, looks)))}

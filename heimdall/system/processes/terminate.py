"""The only code that ends processes: TERM, one short wait for all, then KILL."""

import os
import signal
import time
from collections.abc import Callable, Iterable

from heimdall.base.record import Record
from heimdall.logs.debug import debug
from heimdall.system.processes.record import Process
from heimdall.system.processes.signals import send_signal
from heimdall.system.processes.table import ProcessTable, may_be_running

GRACE_SECONDS = 1.5
_KILL_WAIT_SECONDS = 5.0
_POLL_SECONDS = 0.02


class Ending(Record):
    process: Process
    ended: bool
    detail: str  # the signal that ended it, or why it was not ended
    has_failed: bool = False  # as opposed to having been spared


def end_processes(
    table: ProcessTable,
    targets: Iterable[Process],
    objection: Callable[[Process], str | None] = lambda process: None,
    grace_seconds: float = GRACE_SECONDS,
    is_urgent: Callable[[], bool] = lambda: False,
) -> list[Ending]:
    """End the targets and say what happened to each.

    `objection` is asked just before a target's first signal, and spares it by giving a reason. The caller, its
    ancestors, pid 1, another user's process and a reused pid are spared whatever it says. `is_urgent` cuts the wait
    before KILL short.
    """
    untouchable = {1, os.getpid(), *(process.pid for process in table.lineage(os.getpid()))}
    endings: list[Ending] = []

    def signal_all(processes: Iterable[Process], number: signal.Signals, wait_seconds: float) -> list[Process]:
        waiting = []
        for process in processes:
            if failure := send_signal(process, number):
                is_alive = may_be_running(process.pid, process.start)
                obeyed_late = number is signal.SIGKILL and not is_alive
                endings.append(Ending(process, obeyed_late, "TERM" if obeyed_late else failure, is_alive))
            else:
                debug("process.signal", pid=process.pid, signal=number.name)
                waiting.append(process)
        is_asking = number is signal.SIGTERM
        for process in waiting if is_asking else ():
            if (state := table.source.signal_state(process.pid)) and state.is_stopped:
                send_signal(process, signal.SIGCONT)  # Until then it cannot act on TERM.
        deadline = time.monotonic() + wait_seconds
        while True:
            gone = {process for process in waiting if not may_be_running(process.pid, process.start)}
            endings.extend(Ending(process, True, number.name[3:]) for process in waiting if process in gone)
            waiting = [process for process in waiting if process not in gone]
            if not waiting or time.monotonic() >= deadline or (is_asking and is_urgent()):
                return waiting
            time.sleep(_POLL_SECONDS)

    def is_allowed(process: Process) -> bool:
        if process.pid in untouchable or process.pid <= 0:
            reason: str | None = "it is this command or one of its ancestors"
        elif not table.is_running(process):
            reason = "it had already ended"
        else:
            reason = objection(process) if table.source.is_mine(process.pid) else "it is another user's"
        if reason:
            endings.append(Ending(process, False, reason))
        return not reason

    stubborn = signal_all(filter(is_allowed, targets), signal.SIGTERM, grace_seconds)
    stuck = signal_all(stubborn, signal.SIGKILL, _KILL_WAIT_SECONDS)
    return endings + [Ending(process, False, "it is still there after KILL", True) for process in stuck]

"""The only code that ends processes: TERM, one short wait for all, then KILL."""

import errno
import os
import signal
import time
from collections.abc import Callable, Iterable

from heimdall.base.errors import describe
from heimdall.base.record import Record
from heimdall.logs.debug import debug
from heimdall.system.processes.record import Process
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
) -> list[Ending]:
    """End the targets and say what happened to each.

    `objection` is asked just before a target's first signal, and spares it by giving a reason. The caller, its
    ancestors, pid 1, another user's process and a reused pid are spared whatever it says.
    """
    untouchable = {1, os.getpid(), *(process.pid for process in table.lineage(os.getpid()))}
    endings: list[Ending] = []

    def signal_all(processes: Iterable[Process], number: signal.Signals, wait_seconds: float) -> list[Process]:
        waiting = []
        for process in processes:
            if failure := _send(table, process, number):
                is_alive = may_be_running(process.pid, process.start)
                obeyed_late = number is signal.SIGKILL and not is_alive
                endings.append(Ending(process, obeyed_late, "TERM" if obeyed_late else failure, is_alive))
            else:
                debug("process.signal", pid=process.pid, signal=number.name)
                waiting.append(process)
        deadline = time.monotonic() + wait_seconds
        while True:
            gone = {process for process in waiting if not may_be_running(process.pid, process.start)}
            endings.extend(Ending(process, True, number.name[3:]) for process in waiting if process in gone)
            waiting = [process for process in waiting if process not in gone]
            if not waiting or time.monotonic() >= deadline:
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


def _send(table: ProcessTable, process: Process, number: signal.Signals) -> str | None:
    """Returns why the signal was not sent. The handle is taken before the identity check, so no reuse slips between."""
    handle = None
    try:
        handle = _open_pidfd(process.pid)
        if handle is None:
            return _send_with_psutil(table, process, number)
        if not table.is_running(process):
            raise ProcessLookupError
        signal.pidfd_send_signal(handle, number)
    except ProcessLookupError:
        return "it had already ended"
    except OSError as error:
        return f"it could not be signalled ({describe(error)})"
    finally:
        if handle is not None:
            os.close(handle)
    return None


def _open_pidfd(pid: int) -> int | None:
    """None on macOS, before Linux 5.3, and where a sandbox filters the call."""
    try:
        return os.pidfd_open(pid)
    except AttributeError:
        return None
    except OSError as error:
        if error.errno in (errno.ENOSYS, errno.EPERM, errno.ENODEV):
            return None
        raise


def _send_with_psutil(table: ProcessTable, process: Process, number: signal.Signals) -> str | None:
    import psutil

    try:
        handle = psutil.Process(process.pid)
        if not table.is_running(process):
            raise ProcessLookupError
        handle.send_signal(number)
    except psutil.NoSuchProcess:
        raise ProcessLookupError from None
    except psutil.AccessDenied:
        return "it could not be signalled (Operation not permitted)"
    except RuntimeError as error:
        return f"it could not be signalled ({error})"
    return None

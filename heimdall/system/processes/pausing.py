"""The only code that stops and continues other processes."""

import os
import signal
import time
from collections.abc import Sequence

from heimdall.known.commands import SHELLS
from heimdall.system.processes.record import Process
from heimdall.system.processes.signals import send_signal
from heimdall.system.processes.source import platform_source

# A shell with job control takes a stopped child for a finished one, so it must have stopped before its child does.
# Such a child has a group of its own. Waiting for the others would let them grow.
_SHELL_WAIT_SECONDS, _PARENT_WAIT_SECONDS = 0.25, 0.004
_POLL_SECONDS = 0.0005


def stop_processes(parents_first: Sequence[Process]) -> list[Process]:
    """Those that were sent STOP. The caller, pid 1, another user's process and a reused pid never are."""
    source, began = platform_source(), time.monotonic()
    stopped: dict[int, Process] = {}
    for process in parents_first:
        if process.pid <= 1 or process.pid == os.getpid() or not source.is_mine(process.pid):
            continue
        if (parent := stopped.get(process.ppid)) and parent.pgid != process.pgid:
            _await_stop(
                parent,
                began
                + (
                    _SHELL_WAIT_SECONDS if parent.name in SHELLS and parent.sid == process.sid else _PARENT_WAIT_SECONDS
                ),
            )
        if not send_signal(process, signal.SIGSTOP):
            stopped[process.pid] = process
    return list(stopped.values())


def continue_processes(parents_first: Sequence[Process]) -> list[Process]:
    """Those that were still there. Children go first, so that no parent wakes to find one stopped."""
    return [process for process in reversed(parents_first) if not send_signal(process, signal.SIGCONT)]


def _await_stop(process: Process, deadline: float) -> None:
    while (state := platform_source().signal_state(process.pid)) and not state.is_stopped:
        if time.monotonic() >= deadline:
            return
        time.sleep(_POLL_SECONDS)

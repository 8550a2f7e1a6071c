"""One process at one moment."""

from heimdall.base.record import Record


class Process(Record):
    """`pid` and `start` together are its identity. `start` is in the platform's own clock ticks."""

    pid: int
    ppid: int
    name: str
    start: int = 0
    is_zombie: bool = False
    pgid: int = 0
    sid: int = 0
    has_terminal: bool = False
    rss_bytes: int | None = None
    cpu_seconds: float | None = None
    # With the name it tells binaries apart without a further read; None where the platform does not say.
    code_bytes: int | None = None
    is_runnable: bool = False  # at the moment of the scan; only Linux says


class SignalState(Record):
    is_stopped: bool  # by a signal, or by a debugger
    pending: int = 0  # a bit for each signal that waits for it, from bit 0 for signal 1; none where that is not known


def is_pid(number: int) -> bool:
    """To a system call, any other number is a group of processes or an overflow."""
    return 0 < number < 1 << 31

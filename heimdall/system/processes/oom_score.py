"""`oom_score_adj`, which steers the kernel's choice of a victim. Children inherit it, and macOS has none."""

import os

from heimdall.system.processes.procfs import Procfs

_MOST = 1000


def read(pid: int) -> int | None:
    try:
        return int(Procfs().file(pid, "oom_score_adj") or b"")
    except ValueError:
        return None


def raise_to(pid: int, score: int) -> None:
    if (now := read(pid)) is not None and now < min(score, _MOST):
        _write(pid, min(score, _MOST))


def lower(pid: int, inherited: int, score: int) -> None:
    """Only from the score that we gave it or its parent: another one was somebody's choice."""
    if read(pid) == min(inherited, _MOST):
        _write(pid, score)


def _write(pid: int, score: int) -> None:
    if not Procfs().is_mine(pid):
        return
    try:
        descriptor = os.open(f"/proc/{pid}/oom_score_adj", os.O_WRONLY)
        try:
            os.write(descriptor, b"%d" % score)
        finally:
            os.close(descriptor)
    except OSError:
        pass  # It has ended, or a sandbox forbids this.

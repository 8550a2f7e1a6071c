"""Running the parts of one event so that none can fail, or hold up, the others.

Each gets a thread, because nothing else lets go of a call that is stuck inside SQLite or the kernel. A part that is
still running at the deadline ends with the process.
"""

from __future__ import annotations

import _thread
import time

from heimdall.base.errors import HeimdallError, describe
from heimdall.logs.debug import trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# How long a part waits for a store that another process is writing.
LOCK_WAIT_SECONDS = 1.0
_STACK_BYTES = 2 << 20
# A part has this share of the time to itself before the next one starts beside it.
_HEAD_START = 1 / 8
# A part that may fail is not worth waiting for past this share of the time.
_OPTIONAL_SHARE = 0.45
# A part that has waited on purpose has little left to do.
_SLACK_SECONDS = 1.0
_extra_seconds: dict[int, float] = {}  # by thread


def extend_deadline(seconds: float) -> None:
    """For the part that calls it, which is about to wait on purpose."""
    _extra_seconds[_thread.get_ident()] = seconds


class _Part:
    def __init__(self, name: str, work: Callable[[], str | None], may_fail: bool) -> None:
        self.name, self._work, self.may_fail = name, work, may_fail
        self.text: str | None = None
        self.failure: str | None = "it did not finish in time"
        self.thread = 0
        self._running = _thread.allocate_lock()
        self._running.acquire()

    def run(self) -> None:
        try:
            self.text, self.failure = self._work(), None
        except (Exception, SystemExit) as error:
            self.failure = explain(error)
        finally:
            self._running.release()

    def wait(self, seconds: float) -> None:
        if self._running.acquire(timeout=max(seconds, 0)):
            self._running.release()


class Parts:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._began = time.monotonic()
        self._parts: list[_Part] = []

    def start(self, name: str, work: Callable[..., str | None], *arguments: object, may_fail: bool = False) -> None:
        part = _Part(name, lambda: work(*arguments), may_fail)
        self._parts.append(part)
        try:
            _thread.stack_size(_STACK_BYTES)
            part.thread = _thread.start_new_thread(part.run, ())
        except RuntimeError:  # No room for a thread. The host's own timeout still holds.
            part.run()
        part.wait(min(self._seconds * _HEAD_START, self._seconds_left(part)))

    def finish(self) -> list[str | None]:
        """What each part has to say by the deadline, in the order of their starts."""
        for part in self._parts:
            part.wait(self._seconds_left(part))
            part.wait(self._seconds_left(part) + _extra_seconds.get(part.thread, 0) - _SLACK_SECONDS)
        return [part.text for part in self._parts]

    def failures(self) -> list[tuple[str, str]]:
        return [(part.name, part.failure) for part in self._parts if part.failure and not part.may_fail]

    def _seconds_left(self, part: _Part) -> float:
        return self._began + self._seconds * (_OPTIONAL_SHARE if part.may_fail else 1) - time.monotonic()


def explain(error: BaseException) -> str:
    trace(error)
    is_expected = isinstance(error, HeimdallError | OSError | MemoryError)
    return describe(error) if is_expected else f"{type(error).__name__}: {error}"

"""Work that may wait for a lock or a disk. The thread that pauses jobs must never do so."""

import _thread
from _queue import SimpleQueue
from collections.abc import Callable

from heimdall.base.errors import HeimdallError

_STACK_BYTES = 1 << 20
_MOST_WAITING = 1000


class Worker:
    """Does what it is given, in order. A full disk or a locked store loses that one piece of work."""

    def __init__(self) -> None:
        self.fault: Exception | None = None
        self._waiting: SimpleQueue[tuple[Callable[..., object], tuple[object, ...]]] = SimpleQueue()
        _thread.stack_size(_STACK_BYTES)
        _thread.start_new_thread(self._run, ())

    def do(self, work: Callable[..., object], *arguments: object) -> None:
        if self._waiting.qsize() < _MOST_WAITING:
            self._waiting.put((work, arguments))

    def finish(self, seconds: float) -> None:
        done = _thread.allocate_lock()
        done.acquire()
        self.do(done.release)
        done.acquire(timeout=seconds)

    def _run(self) -> None:
        while True:
            work, arguments = self._waiting.get()
            try:
                work(*arguments)
            except (OSError, HeimdallError, MemoryError):
                continue
            except Exception as error:
                self.fault = error

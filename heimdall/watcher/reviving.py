"""A caller that waits for paused jobs makes sure of a watcher. If theirs was killed, only the next continues them."""

from __future__ import annotations

import time

from heimdall.watcher.channel import is_watched, pipe_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from heimdall.gate.queue.paused import PausedJob

# A watcher that cannot run must not be started at every look.
_AGAIN_SECONDS = 5.0


class Reviver:
    def __init__(self, start_watcher: Callable[[], None]) -> None:
        self._start_watcher, self._due = start_watcher, 0.0

    def mind(self, paused: Sequence[PausedJob]) -> None:
        is_awaited = any(job.is_local and not job.is_by_hand for job in paused)
        if is_awaited and time.monotonic() >= self._due and not is_watched(pipe_path()):
            self._due = time.monotonic() + _AGAIN_SECONDS
            try:
                self._start_watcher()
            except OSError:
                pass  # `heimdall-gate resume` needs none.

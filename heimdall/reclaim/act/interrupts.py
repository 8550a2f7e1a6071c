"""Being told to stop must not cost the audit log what has already been done."""

from __future__ import annotations

import signal

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class HeldInterrupts:
    """Inside the `with`, a request to stop waits: until its end, or until `is_pending` is asked and acted on."""

    def __enter__(self) -> HeldInterrupts:
        self._received: list[int] = []
        self._handlers = {number: signal.getsignal(number) for number in _STOPS}
        for number, handler in self._handlers.items():
            if handler != signal.SIG_IGN:
                signal.signal(number, lambda number, _: self._received.append(number))
        return self

    @property
    def is_pending(self) -> bool:
        return bool(self._received)

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self._received:
            signal.raise_signal(self._received[0])

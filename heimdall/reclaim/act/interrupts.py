"""Being told to stop must not cost the audit log what has already been done."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # `signal` loads `enum`, which takes as long as deleting 500 files.

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class HeldInterrupts:
    """Inside the `with`, a request to stop waits: until its end, or until `received` is looked at and acted on."""

    def __enter__(self) -> HeldInterrupts:
        self.received: list[int] = []
        self._handlers = {number: signal.getsignal(number) for number in _STOPS}
        try:
            for number, handler in self._handlers.items():
                if handler != signal.SIG_IGN:
                    signal.signal(number, lambda number, _: self.received.append(number))
        except ValueError:
            self._handlers = {}  # Signals interrupt only the main thread, which must then wait for this one.
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)
        if self.received:
            signal.raise_signal(self.received[0])

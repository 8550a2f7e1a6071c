"""Progress for long work: a bar on a terminal once the work has taken a moment, and nothing otherwise."""

from __future__ import annotations

import sys
import time

from heimdall.cli.views import output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from contextlib import AbstractContextManager

SHOW_AFTER_SECONDS = 0.3


class Progress:
    """`with Progress("importing", total) as advance: advance(1)`."""

    def __init__(self, label: str, total: int | None = None, hidden: bool = False) -> None:
        self._label, self._total = label, total
        self._due = time.monotonic() + SHOW_AFTER_SECONDS if output.is_terminal(sys.stderr) and not hidden else None
        self._steps = 0
        self._bar: AbstractContextManager[Callable[[int], None]] | None = None
        self._advance: Callable[[int], None] | None = None

    def __enter__(self) -> Callable[[int], None]:
        return self.advance

    def advance(self, steps: int) -> None:
        if self._advance:
            self._advance(steps)
        elif self._due is not None:
            self._steps += steps
            if time.monotonic() >= self._due:
                from heimdall.cli.views.terminal import progress_bar

                self._bar = progress_bar(self._label, self._total)
                self._advance = self._bar.__enter__()
                self._advance(self._steps)

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.__exit__(None, None, None)

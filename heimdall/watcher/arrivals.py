"""The processes that have started since the last look, at a cost that does not grow with the process table."""

import time

from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.source import platform_source

_MOST_PROBES = 500
_RELIST_SECONDS = 10.0


class Arrivals:
    """Pids are handed out in order, so as a rule it is enough to try those since the last."""

    def __init__(self) -> None:
        self._known: set[int] = set()
        self._missed: set[int] = set()  # A pid is taken a moment before its process shows.
        self._newest: int | None = None
        self._listed = 0.0

    def pids(self) -> set[int]:
        source, now = platform_source(), time.monotonic()
        last, self._newest = self._newest, source.newest_pid()
        is_near = last and self._newest and 0 <= self._newest - last <= _MOST_PROBES
        fresh = set(range(last + 1, self._newest + 1)) if last and self._newest and is_near else set()
        found = set(filter(Procfs().is_process, fresh | self._missed))
        self._missed = fresh - found
        self._known |= found
        if not is_near or now - self._listed >= _RELIST_SECONDS:
            present = set(source.pids())
            found |= present - self._known
            self._known, self._listed = present, now
        return found

    def rewind(self, pid: int) -> None:
        """Have those that started after this one come up again."""
        if self._newest and 0 <= self._newest - pid <= _MOST_PROBES // 2:
            self._newest = pid
        elif self._newest and pid < self._newest:
            self._known, self._newest = {known for known in self._known if known < pid}, None

"""The processes that have started since the last look, at a cost that does not grow with the process table."""

import os

from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.source import platform_source

_MOST_PROBES = 500
# A watcher that takes over from another looks this far back.
_EARLIER_PIDS = 64


class Arrivals:
    """Linux hands pids out in order, so it is enough to try those since the last. Elsewhere lists are compared."""

    def __init__(self) -> None:
        self._last = self._latest = max(os.getpid() - _EARLIER_PIDS, 0)
        self._missed: set[int] = set()  # A pid is taken a moment before its process shows.
        self._known: set[int] = set()

    def pids(self) -> set[int]:
        source = platform_source()
        if (newest := source.newest_pid()) is None:
            before, self._known = self._known, set(source.pids())
            return self._known - before
        last, self._last, self._latest = self._last, newest, newest
        if 0 <= newest - last <= _MOST_PROBES:
            fresh, listed = set(range(last + 1, newest + 1)), set()
        else:
            fresh = {newest}
            # Past the highest, the numbers start again from below.
            listed = {pid for pid in source.pids() if (last < pid) + (pid <= newest) > (last < newest)}
        found = set(filter(Procfs().is_process, fresh | self._missed))
        self._missed = fresh - found
        return found | listed

    def skip(self) -> None:
        """While nothing is expected. It stays a step behind, as an announcement may be on its way."""
        self._last, self._latest = self._latest, platform_source().newest_pid() or 0

    def rewind(self, pid: int) -> None:
        """Have those that started just after this one come up again."""
        if 0 < self._last - pid <= _MOST_PROBES:
            self._last = pid
        self._known = {known for known in self._known if known < pid}

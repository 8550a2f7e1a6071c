"""Whom the kernel killed. It counts its kills and names nobody, so a rise is matched with a process that vanished."""

import time
from collections.abc import Iterable

from heimdall.base.record import Record
from heimdall.base.units import MIB
from heimdall.system.memory.cgroups import oom_kills
from heimdall.watcher.alerts.subject import Subject
from heimdall.watcher.gauges import Place

# A victim is counted at once, and takes a while to give its memory back.
_DYING_SECONDS = 1.5
_LEAST_VICTIM_BYTES = 8 * MIB


class Vanished(Record):
    size_bytes: int  # of the one process
    subject: Subject
    place: Place


class KillCounts:
    def __init__(self) -> None:
        self._counts: dict[str, int] = {}
        self._unexplained: dict[str, list[float]] = {}  # by counter, when each such kill was seen

    def watch(self, counter: str) -> None:
        if counter not in self._counts:
            self._counts[counter] = oom_kills(counter) or 0

    def victims(self, vanished: Iterable[Vanished]) -> list[Vanished]:
        """One that vanished before the count rose was no victim, so call this as soon as one has."""
        candidates = sorted((v for v in vanished if v.size_bytes >= _LEAST_VICTIM_BYTES), key=lambda v: -v.size_bytes)
        for counter in {candidate.place.oom_counter for candidate in candidates}:
            self._read(counter)
        found = []
        for candidate in candidates:
            if kills := self._unexplained.get(candidate.place.oom_counter):
                del kills[0]
                found.append(candidate)
        return found

    def beat(self, counters: set[str]) -> None:
        """A stranger's kill must not be blamed on a job that ends much later."""
        self._counts = {counter: count for counter, count in self._counts.items() if counter in counters}
        self._unexplained = {counter: kills for counter, kills in self._unexplained.items() if counter in counters}
        for counter in counters:
            self._read(counter)

    def _read(self, counter: str) -> None:
        now, count = time.monotonic(), oom_kills(counter)
        if count is not None:
            recent = [seen for seen in self._unexplained.get(counter, ()) if now - seen < _DYING_SECONDS]
            self._unexplained[counter] = recent + [now] * (count - self._counts.get(counter, count))
            self._counts[counter] = count

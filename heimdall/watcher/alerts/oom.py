"""The kernel counts its kills and names nobody. Its victim is dying, or has just gone, when the count rises."""

from collections.abc import Iterable

from heimdall.system.memory.cgroups import oom_kills


class KillCounts:
    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def rises(self, counters: Iterable[str]) -> dict[str, int]:
        """Since the last call, for each of these that has risen. Others are forgotten."""
        before = self._counts
        self._counts = {counter: count for counter in set(counters) if (count := oom_kills(counter)) is not None}
        return {counter: rise for counter, now in self._counts.items() if (rise := now - before.get(counter, now)) > 0}

    def watch(self, counter: str) -> None:
        if counter not in self._counts and (count := oom_kills(counter)) is not None:
            self._counts[counter] = count

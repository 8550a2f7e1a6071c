"""What only several looks can tell: CPU use now, and growth."""

from collections.abc import Hashable

from heimdall.system.processes.record import Process
from heimdall.system.processes.sessions import average_cpu_pct
from heimdall.system.processes.table import ProcessTable

GROWTH_SECONDS = 60
_KEPT_SAMPLES = 400
# The clock ticks a hundred times a second, so a shorter span gives only noise.
_LEAST_CPU_SECONDS = 0.5


class Trends:
    """Whatever is not asked about during a look is forgotten at the next."""

    def __init__(self) -> None:
        self._now = self._cpu_read_at = 0.0
        self._cpu_seconds: dict[tuple[int, int], float | None] = {}
        self._cpu_pcts: dict[tuple[int, int], float] = {}
        self._sizes: dict[Hashable, list[tuple[float, int]]] = {}
        self._series: dict[Hashable, list[int | None]] = {}
        self._earlier_sizes, self._earlier_series = self._sizes, self._series

    def begin(self, table: ProcessTable, now: float) -> None:
        self._now = now
        self._earlier_sizes, self._sizes = self._sizes, {}
        self._earlier_series, self._series = self._series, {}
        span, before = now - self._cpu_read_at, self._cpu_seconds
        if span >= _LEAST_CPU_SECONDS or not before:
            self._cpu_seconds, self._cpu_read_at = {(p.pid, p.start): p.cpu_seconds for p in table}, now
            spent = ((key, total - (before.get(key) or 0)) for key, total in self._cpu_seconds.items() if total)
            self._cpu_pcts = {key: max(seconds, 0) * 100 / span for key, seconds in spent} if before else {}

    def cpu_pct(self, table: ProcessTable, process: Process) -> float | None:
        """Since the last look; at the first, over its life."""
        if not process.cpu_seconds:
            return process.cpu_seconds
        pct = self._cpu_pcts.get((process.pid, process.start))
        return average_cpu_pct(process.cpu_seconds, table.source.age_seconds(process)) if pct is None else pct

    def growth_bytes(self, key: Hashable, size_bytes: int) -> int | None:
        """Over the last minute, or as much of it as was seen. Only changes are kept, as most processes rest."""
        changes = self._sizes[key] = self._earlier_sizes.get(key, [])
        is_new = not changes
        if is_new or changes[-1][1] != size_bytes:
            changes.append((self._now, size_bytes))
        while len(changes) > 1 and changes[1][0] <= self._now - GROWTH_SECONDS:
            del changes[0]
        return None if is_new else size_bytes - changes[0][1]

    def series(self, key: Hashable, figure: int | None) -> list[int | None]:
        """This figure, after those of the earlier looks."""
        self._series[key] = [*self._earlier_series.get(key, ())[1 - _KEPT_SAMPLES :], figure]
        return self._series[key]

"""Whether memory or a disk is filling fast now, how long is left, and what grows."""

from __future__ import annotations

import time

from heimdall.base.record import Record
from heimdall.base.text import quoted
from heimdall.base.units import MIB, format_duration, format_size
from heimdall.health.flight.samples import Sample, fastest_grower, last_samples, recorded_eras, this_era

MEMORY = "memory"
_MEMORY_HORIZON_SECONDS, _DISK_HORIZON_SECONDS = 15 * 60, 2 * 3600
_WINDOW_SECONDS, _LEAST_SECONDS, _STILL_SECONDS = 60, 1.5, 2.5
_LEAST_LOSS_BYTES = 8 * MIB


class Filling(Record):
    what: str  # `MEMORY`, or a mount point
    bytes_per_second: int
    seconds_left: int
    grower: str | None = None

    @property
    def text(self) -> str:
        pace = f"{self.what} is filling at {format_size(self.bytes_per_second)}/s"
        return f"{pace}: about {format_duration(self.seconds_left)} left; what grows: {self.grower or 'unknown'}"


def find_filling() -> list[Filling]:
    """Nothing where no watcher runs."""
    if not (eras := recorded_eras()) or (era := this_era()) not in eras:
        return []
    samples, now = last_samples(era, _WINDOW_SECONDS), time.time()
    if not samples or abs(now - samples[-1].time) > _WINDOW_SECONDS:
        return []
    last = samples[-1]
    samples = [sample for sample in samples if sample.total_bytes == last.total_bytes]
    found = [trend(MEMORY, [(s.time, s.available_bytes) for s in samples], _MEMORY_HORIZON_SECONDS, now)]
    for disk in last.disks:
        points = [(sample.time, sample.disks[disk]) for sample in samples if disk in sample.disks]
        found.append(trend(disk, points, _DISK_HORIZON_SECONDS, now))
    return [filling._replace(grower=_grower(filling, samples)) for filling in found if filling]


def trend(what: str, points: list[tuple[float, int]], horizon_seconds: float, now: float) -> Filling | None:
    """From times and free bytes. It must have fallen in both halves of the time since its high: a step is no trend."""
    first = max(range(len(points)), key=lambda at: (points[at][1] // _LEAST_LOSS_BYTES, at))
    (began, most), (ended, free) = points[first], points[-1]
    middle = min(points[first:], key=lambda point: abs(point[0] - (began + ended) / 2))[1]
    lost = most - free
    if ended - began < _LEAST_SECONDS or lost < _LEAST_LOSS_BYTES or min(most - middle, middle - free) < lost / 8:
        return None
    rate = lost / (ended - began)
    reached = next(at for at, figure in points[first:] if figure < free + _LEAST_LOSS_BYTES // 2)
    if now - reached > max(_STILL_SECONDS, 3 * _LEAST_LOSS_BYTES / rate):
        return None  # It has stopped.
    return Filling(what, int(rate), int(free / rate)) if free / rate <= horizon_seconds else None


def _grower(filling: Filling, samples: list[Sample]) -> str | None:
    from heimdall.health.flight import growers

    if filling.what != MEMORY:
        return growers.on_disk(filling.what, filling.bytes_per_second)
    lost_bytes = max(sample.available_bytes for sample in samples) - samples[-1].available_bytes
    if (found := fastest_grower(samples)) and found[1] >= lost_bytes / 4:
        holder = found[0]
        whose = f", session {holder.session}" if holder.session else ""
        return f"{quoted(holder.command)} (pid {holder.pid}{whose}), {format_size(holder.size_bytes)}"
    return growers.in_memory(filling.bytes_per_second)

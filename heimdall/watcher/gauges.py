"""The pools that the watched processes draw on: the machine, and each cgroup with a limit around one of them."""

import os
import time
from collections.abc import Iterable

from heimdall.base.record import Record
from heimdall.base.units import GIB, used_percent
from heimdall.gate.pools import ancestry, binding_limits
from heimdall.health.flight.incidents import CHART_SECONDS
from heimdall.system.memory.cgroups import Limit, membership_of, oom_counter
from heimdall.system.memory.headroom import Headroom, group_headroom, machine_headroom
from heimdall.system.mounts import mounts
from heimdall.watcher.room import Room, room_in

_CORES = os.cpu_count() or 1
# As fast as memory can be filled, in bytes a second.
FILL_RATE = min(max(2 * _CORES, 4), 16) * GIB
_WARY_SECONDS = 60
_PLACE_SECONDS = 5
_POINT_SECONDS = 0.5
_UNKNOWN = Headroom(1 << 50, 1 << 50)


class Gauge:
    def __init__(self, limit: Limit | None) -> None:
        self._limit = limit
        self.cgroups = list(ancestry(limit.folder)) if limit else []
        self.room: Room = room_in(_UNKNOWN, True, _CORES, False)
        self.looked_at = self.room  # as it was when the jobs were last measured
        self.slip_bytes = 0  # what went while they were
        self._points: list[tuple[float, int]] = []
        self._wary_until = 0.0

    @property
    def is_known(self) -> bool:
        return self.room.total_bytes != _UNKNOWN.total_bytes

    def read(self, machine: Headroom, now: float) -> None:
        headroom = (group_headroom(self._limit, machine) if self._limit else machine) or _UNKNOWN
        self.room = room_in(headroom, not self._limit, _CORES, now < self._wary_until)
        if self.room.is_pressed:
            self._wary_until = now + _WARY_SECONDS
        if not self._points or now - self._points[-1][0] >= _POINT_SECONDS:
            self._points.append((now, self.room.available_bytes))
            while now - self._points[0][0] > CHART_SECONDS:
                del self._points[0]

    def available_over_time(self) -> list[tuple[float, int]]:
        return [*self._points, (time.monotonic(), self.room.available_bytes)]

    def used_pct_over_time(self) -> list[tuple[float, int]]:
        return [(at, used_percent(free, self.room.total_bytes) or 0) for at, free in self.available_over_time()]


class Place(Record):
    gauges: list[Gauge]  # the machine's first
    oom_counter: str

    @property
    def fullest(self) -> Gauge:
        return min(self.gauges, key=lambda gauge: (gauge.room.slack_bytes, gauge.room.total_bytes))


class Gauges:
    def __init__(self) -> None:
        self.machine = Gauge(None)
        self.in_use = [self.machine]
        self._headroom, self._machine_due = _UNKNOWN, 0.0
        self._by_folder: dict[str, Gauge] = {}
        self._places: dict[str, tuple[Place, float]] = {}
        self.read()

    def read(self) -> None:
        """The machine is read less often while it is far from its floor."""
        now = time.monotonic()
        if now >= self._machine_due:
            self._headroom = machine_headroom() or _UNKNOWN
            self.machine.read(self._headroom, now)
            self._machine_due = now + min(self.machine.room.slack_bytes / FILL_RATE / 8, _POINT_SECONDS)
        for gauge in self.in_use[1:]:
            gauge.read(self._headroom, now)

    def place_of(self, pid: int) -> Place | None:
        """None once the process has gone. A group's limit may be set or lifted later, so an answer does not last."""
        membership, now = membership_of(pid), time.monotonic()
        if not membership and membership_of("self"):
            return None
        place, found_at = self._places.get(membership, (None, 0.0))
        if place is None or now - found_at >= _PLACE_SECONDS:
            gauges = [self._gauge(limit) for limit in binding_limits(self._headroom.total_bytes, membership)]
            place = Place([self.machine, *gauges], oom_counter(mounts(), membership))
            self._places[membership] = place, now
        return place

    def keep_only(self, places: Iterable[Place]) -> None:
        kept = {self.machine, *(gauge for place in places for gauge in place.gauges)}
        self.in_use = [gauge for gauge in self.in_use if gauge in kept]
        self._by_folder = {folder: gauge for folder, gauge in self._by_folder.items() if gauge in kept}
        self._places = {
            membership: (place, found_at)
            for membership, (place, found_at) in self._places.items()
            if kept.issuperset(place.gauges) and time.monotonic() - found_at < _PLACE_SECONDS
        }

    def _gauge(self, limit: Limit) -> Gauge:
        if limit.folder not in self._by_folder:
            gauge = self._by_folder[limit.folder] = Gauge(limit)
            gauge.read(self._headroom, time.monotonic())
            gauge.looked_at = gauge.room
            self.in_use.append(gauge)
        return self._by_folder[limit.folder]

"""How often the watcher reads the pools, which is cheap, and looks at the calls, which is not."""

import time

from heimdall.watcher.brake.control import Brake
from heimdall.watcher.gauges import FILL_RATE, Gauge
from heimdall.watcher.tracker import Tracker

LEAST_SECONDS, MOST_SECONDS = 0.01, 1.0
_RUNNING_SECONDS = 0.25
_NEW_SECONDS = 0.5
# The share of one CPU that looking may take, while a call is new and afterwards; and that reading may take.
_FIRST_LOOK_SHARE, _LOOK_SHARE, _READ_SHARE = 0.1, 0.007, 0.006


def seconds_to_next_look(tracker: Tracker, brake: Brake, cost_seconds: float) -> float:
    """A call is looked at often while it is young, when most calls end and the others grow."""
    now = time.monotonic()
    ages = [(now - call.told.time, MOST_SECONDS) for call in tracker.pending]
    ages += [(now - call.began, MOST_SECONDS if call.is_idle else _RUNNING_SECONDS) for call in tracker.running]
    # A job that was being paused may just have started another process.
    ages += [((now - brake.changed_at) * 20, _RUNNING_SECONDS)] if brake.paused else []
    wanted = min((min(age / 10, most) for age, most in ages), default=MOST_SECONDS)
    share = _FIRST_LOOK_SHARE if any(age < _NEW_SECONDS for age, _ in ages) else _LOOK_SHARE
    return min(max(wanted, cost_seconds / share, LEAST_SECONDS), MOST_SECONDS)


def seconds_to_next_reading(brake: Brake, gauges: list[Gauge], cost_seconds: float) -> float:
    """No longer than jobs at full speed would take to make a decision due."""
    running = [job for job in brake.jobs.values() if job.mode and not job.paused_in]
    if not running:
        return _RUNNING_SECONDS if brake.paused else MOST_SECONDS
    seconds = min(brake.leeway_bytes(gauge) - _fall_bytes(gauge) for gauge in gauges) / FILL_RATE
    is_stirring = any(job.is_stirring for job in running)
    return min(max(seconds, LEAST_SECONDS, 0 if is_stirring else cost_seconds / _READ_SHARE), MOST_SECONDS)


def has_moved(gauge: Gauge, brake: Brake) -> bool:
    """Whether memory has changed so much since the last look that the next one cannot wait."""
    before, fall_bytes = gauge.looked_at, _fall_bytes(gauge)
    step_bytes = max(before.floor_bytes // 32, brake.leeway_bytes(gauge) // 3)
    is_fall = fall_bytes >= step_bytes or gauge.room.is_pressed != before.is_pressed
    return bool(brake.jobs) and (is_fall or (-fall_bytes >= max(step_bytes, before.floor_bytes)))


def _fall_bytes(gauge: Gauge) -> int:
    return gauge.looked_at.available_bytes - gauge.room.available_bytes

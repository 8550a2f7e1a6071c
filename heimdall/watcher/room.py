"""How much memory jobs may still take in one pool, and how much of it must stay free."""

from heimdall.base.record import Record
from heimdall.base.units import GIB, MIB
from heimdall.system.memory.headroom import Headroom

# What jobs can take between two readings grows with the cores. The floor must also hold a hook and a `kill`.
_LEAST_FLOOR_BYTES, _FLOOR_BYTES_PER_CORE, _MOST_FLOOR_BYTES = 64 * MIB, 32 * MIB, GIB
_MACHINE_FLOOR_PCT = 3
_PRESSED_PCT = 20


class Room(Record):
    total_bytes: int
    available_bytes: int  # RAM alone
    free_bytes: int  # for all jobs to share
    swap_bytes: int  # more, for the job in the lead alone
    floor_bytes: int
    is_pressed: bool = False

    @property
    def slack_bytes(self) -> int:
        return max(self.free_bytes + self.swap_bytes - self.floor_bytes, 0)

    @property
    def is_short(self) -> bool:
        return self.free_bytes + self.swap_bytes < max(2 * self.floor_bytes, self.total_bytes // 8)

    @property
    def least_job_bytes(self) -> int:
        """A smaller one is never paused, so that an agent can still look around and run `kill`."""
        return self.floor_bytes // 4


def room_in(headroom: Headroom, is_machine: bool, cores: int, was_pressed: bool) -> Room:
    """Swap is room for as long as using it does not stall the machine. Where that is unknown, one job may use it."""
    total, available, swap, stalled_pct = headroom
    floor = max(_LEAST_FLOOR_BYTES, _FLOOR_BYTES_PER_CORE * cores, total * _MACHINE_FLOOR_PCT // 100 * is_machine)
    floor = min(floor, _MOST_FLOOR_BYTES, max(total // 8, _LEAST_FLOOR_BYTES), total // 4)
    if (stalled_pct or 0) >= _PRESSED_PCT and available < total // 2:
        return Room(total, available, 0, 0, floor, is_pressed=True)
    if stalled_pct is None or was_pressed:
        return Room(total, available, available, swap, floor)
    return Room(total, available, available + swap, 0, floor)

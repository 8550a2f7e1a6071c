"""Whether an agent's own process is about to use up the memory."""

from heimdall.health.flight.filling import MEMORY, Filling, trend
from heimdall.watcher.room import Room

_HORIZON_SECONDS = 600
# Every agent grows fast as it starts, so the pace alone says nothing.
_LEAST_PART_OF_POOL, _LEAST_PART_OF_ROOM = 10, 4


def swelling(sizes: list[tuple[float, int]], room: Room) -> Filling | None:
    """From its sizes over the last minutes."""
    if not sizes:
        return None
    size_bytes, left_bytes = sizes[-1][1], room.available_bytes
    gained_bytes = size_bytes - min(size for _, size in sizes)
    if gained_bytes < max(room.total_bytes // _LEAST_PART_OF_POOL, left_bytes // _LEAST_PART_OF_ROOM):
        return None
    return trend(MEMORY, [(at, left_bytes + size_bytes - size) for at, size in sizes], _HORIZON_SECONDS, sizes[-1][0])

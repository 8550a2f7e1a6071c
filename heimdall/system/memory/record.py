"""One reading of memory, on any platform."""

from heimdall.base.record import Record
from heimdall.base.units import percent, used_percent

NORMAL_LEVEL, WARN_LEVEL, CRITICAL_LEVEL = 1, 2, 4  # of memory pressure, on macOS


class Memory(Record):
    """None is unknown. Inside a cgroup that is tighter than the machine, the total and available are the cgroup's."""

    total_bytes: int | None = None
    available_bytes: int | None = None
    free_bytes: int | None = None
    wired_bytes: int | None = None
    machine_bytes: int | None = None
    swap_total_bytes: int | None = None
    swap_used_bytes: int | None = None
    psi_full_avg60: float | None = None  # Linux
    pressure_level: int | None = None  # macOS
    cgroup: str | None = None  # the folder of the cgroup whose limit binds

    @property
    def avail_pct(self) -> int | None:
        return percent(self.available_bytes, self.total_bytes)

    @property
    def used_pct(self) -> int | None:
        return used_percent(self.available_bytes, self.total_bytes)

    @property
    def free_pct(self) -> int | None:
        return percent(self.free_bytes, self.total_bytes)

    @property
    def wired_pct(self) -> int | None:
        return percent(self.wired_bytes, self.machine_bytes)

    @property
    def swap_used_pct(self) -> int | None:
        return percent(self.swap_used_bytes, self.swap_total_bytes)

"""How a job has grown, and from that how much more it may take. Its clock stands still while it is paused."""

from heimdall.base.units import MIB

_WINDOW_SECONDS, _RISING_SECONDS, _STEP_SECONDS = 6.0, 0.5, 0.1
_LEAST_GROWTH_BYTES = 2 * MIB
# A job is taken to keep its pace for this many windows, but not to more than double.
_WINDOWS_AHEAD = 20
_PEAK_TOLERANCE = 1.05


class Growth:
    def __init__(self) -> None:
        self.size_bytes = self.high_bytes = 0
        self._clock = 0.0
        self._marks = [(0.0, 0, 0)]  # the clock, the size and the high
        self._base_bytes = 0
        self._rose_at: float | None = None

    def note(self, size_bytes: int, seconds: float) -> None:
        self._clock += seconds
        self.size_bytes, self.high_bytes = size_bytes, max(self.high_bytes, size_bytes)
        if size_bytes >= self._base_bytes + _LEAST_GROWTH_BYTES:
            self._base_bytes, self._rose_at = size_bytes, self._clock
        self._base_bytes = min(self._base_bytes, size_bytes)
        if self._clock - self._marks[-1][0] >= _STEP_SECONDS:
            self._marks.append((self._clock, size_bytes, self.high_bytes))
        while len(self._marks) > 1 and self._clock - self._marks[1][0] >= _WINDOW_SECONDS:
            del self._marks[0]

    def start_afresh(self) -> None:
        """After a pause it has to grow again before it counts as rising."""
        if self._rose_at is not None:
            self._rose_at = min(self._rose_at, self._clock - _RISING_SECONDS)

    @property
    def is_rising(self) -> bool:
        return self._rose_within(_RISING_SECONDS)

    @property
    def bytes_per_second(self) -> int:
        lowest = min(size for _, size, _ in self._marks)
        low = [mark for mark in self._marks if mark[1] <= lowest + max(self.size_bytes - lowest, 0) // 16]
        began, least_bytes, _ = low[-1]
        return max(int((self.size_bytes - least_bytes) / max((self._rose_at or 0) - began, _STEP_SECONDS)), 0)

    @property
    def guess_bytes(self) -> int:
        """Back to its high, and beyond that as its pace suggests."""
        if not self._rose_within(_WINDOW_SECONDS):
            return 0
        return self.high_bytes - self.size_bytes + max(min(self._ahead_bytes, self.high_bytes), _LEAST_GROWTH_BYTES)

    def left_bytes(self, earlier_peak_bytes: int | None) -> int | None:
        """Known for a job within the peak of its earlier runs, and for one that only creeps or refills its heap."""
        if earlier_peak_bytes and self.high_bytes <= earlier_peak_bytes * _PEAK_TOLERANCE + _LEAST_GROWTH_BYTES:
            return max(earlier_peak_bytes - self.size_bytes, 0)
        return self.guess_bytes if self._ahead_bytes < self.high_bytes // 2 else None

    @property
    def _ahead_bytes(self) -> int:
        return (self.high_bytes - self._marks[0][2]) * _WINDOWS_AHEAD

    def _rose_within(self, seconds: float) -> bool:
        return self._rose_at is not None and self._clock - self._rose_at < seconds

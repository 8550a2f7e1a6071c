"""The zone that a memory reading falls in, and what may be started there."""

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.units import MIB, format_size, percent
from heimdall.logs.debug import debug
from heimdall.system.memory import read_memory
from heimdall.system.memory.record import CRITICAL_LEVEL, WARN_LEVEL, Memory

GREEN, YELLOW, RED, UNKNOWN = "green", "yellow", "red", "unknown"

_EXIT_CODES = {GREEN: 0, YELLOW: 1, RED: 2, UNKNOWN: 1}


class Verdict(Record):
    """The figures are None when memory could not be read."""

    zone: str
    parallel_cap: int
    sentence: str
    memory: Memory

    @property
    def used_mb(self) -> int | None:
        return megabytes(_used_bytes(self.memory))

    @property
    def total_mb(self) -> int | None:
        return megabytes(self.memory.total_bytes)

    @property
    def pct(self) -> int | None:
        return percent(_used_bytes(self.memory), self.memory.total_bytes)

    @property
    def build_safe(self) -> bool:
        return self.zone == GREEN

    @property
    def recovery_needed(self) -> bool:
        return self.zone == RED

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.zone]


def current_verdict() -> Verdict:
    """The verdict on memory as it is now. Nothing is stored."""
    return judge(read_memory())


def judge(memory: Memory) -> Verdict:
    zone = _zone(memory)
    cap = {GREEN: settings.GATE_GREEN_CAP, RED: settings.GATE_RED_CAP}.get(zone, settings.GATE_YELLOW_CAP).get()
    yellow_pct, red_pct = settings.GATE_YELLOW_PCT.get(), settings.GATE_RED_PCT.get()
    debug("gate.zone", decision=zone, parallel_cap=cap, memory=memory, yellow_pct=yellow_pct, red_pct=red_pct)
    return Verdict(zone, cap, _sentence(zone, cap, yellow_pct, red_pct), memory)


def one_line(verdict: Verdict) -> str:
    """`GREEN: 41% of RAM used (3.3 GB of 8.0 GB, 4.7 GB available). Safe to scale. Parallel cap 4.`"""
    return f"{headline(verdict)}. {verdict.sentence}"


def headline(verdict: Verdict) -> str:
    """The zone and the figures."""
    memory = verdict.memory
    if verdict.pct is None:
        return f"{verdict.zone.upper()}: RAM use could not be read"
    whole = "the cgroup's limit" if memory.cgroup else "RAM"
    used, total, available = map(format_size, (_used_bytes(memory), memory.total_bytes, memory.available_bytes))
    return f"{verdict.zone.upper()}: {verdict.pct}% of {whole} used ({used} of {total}, {available} available)"


def megabytes(size_bytes: int | None) -> int | None:
    return None if size_bytes is None else size_bytes // MIB


def _used_bytes(memory: Memory) -> int | None:
    if not memory.total_bytes or memory.available_bytes is None:
        return None
    return max(memory.total_bytes - memory.available_bytes, 0)


def _zone(memory: Memory) -> str:
    by_use = _zone_by_use(memory)
    # macOS keeps RAM full by design, so its kernel decides. A thrashing Mac may still say only "warn".
    if memory.pressure_level is None:
        return by_use
    if memory.pressure_level < WARN_LEVEL:
        return GREEN
    return RED if memory.pressure_level >= CRITICAL_LEVEL or by_use == RED else YELLOW


def _zone_by_use(memory: Memory) -> str:
    used, total = _used_bytes(memory), memory.total_bytes
    if used is None or total is None:
        return UNKNOWN
    if used * 100 >= settings.GATE_RED_PCT.get() * total:
        return RED
    return YELLOW if used * 100 >= settings.GATE_YELLOW_PCT.get() * total else GREEN


def _sentence(zone: str, cap: int, yellow_pct: float, red_pct: float) -> str:
    if zone == GREEN:
        return f"Safe to scale. Parallel cap {cap}."
    if zone == YELLOW:
        last = red_pct if red_pct % 1 or yellow_pct % 1 else red_pct - 1
        return f"Memory pressure {yellow_pct:g}\u2013{last:g}%. Cap at {cap} parallel. Defer builds."
    if zone == RED:
        limit = "Sequential only" if cap == 1 else f"Cap at {cap} parallel"
        return f"Memory critical (\u2265{red_pct:g}%). {limit}. Suggest closing CC instances."
    return f"Cap at {cap} parallel. Defer builds."

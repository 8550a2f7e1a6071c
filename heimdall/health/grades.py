"""Grading disk, memory and processes against the thresholds."""

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.text import plural
from heimdall.base.units import format_size, percent
from heimdall.system.disks import Volume
from heimdall.system.memory.record import Memory

OK, WARN, CRIT = "ok", "warn", "crit"
EXIT_CODES = {OK: 0, WARN: 1, CRIT: 2}
_MOST_NAMED = 3
UNREAD_TABLE = "the process table could not be read"


class Finding(Record):
    signal: str
    level: str
    text: str


class Grade(Record):
    status: str | None  # None: nothing could be read
    findings: tuple[Finding, ...] = ()

    def has(self, *signals: str) -> bool:
        return any(finding.signal in signals for finding in self.findings)


class ProcessCounts(Record):
    own_orphans: int
    own_orphan_bytes: int
    bare_pythons: int
    interpreters: dict[str, int]
    strays: int = 0
    stray_bytes: int = 0
    doubt: str | None = None  # why the self-reap would take none of the own orphans
    spinning: tuple[str, ...] = ()  # the strays and agents that keep a core busy

    @property
    def runaway(self) -> tuple[str, int]:
        """The most numerous interpreter."""
        return max(sorted(self.interpreters.items()), key=lambda pair: pair[1], default=("python3", 0))


def worst(statuses: list[str | None]) -> str:
    """What could not be read is not healthy, so it counts as a warning."""
    return max((status or WARN for status in statuses), key=EXIT_CODES.__getitem__, default=OK)


def _grade(*checks: tuple[str, str | None, str]) -> Grade:
    findings = tuple(Finding(signal, level, text) for signal, level, text in checks if level)
    return Grade(worst([finding.level for finding in findings]), findings)


def _unknown(signal: str, text: str) -> Grade:
    return Grade(None, (Finding(signal, WARN, text),))


def _level(value: float | None, warn: float | None, crit: float | None) -> str | None:
    if value is None:
        return None
    return CRIT if crit is not None and value >= crit else WARN if warn is not None and value >= warn else None


def grade_disk(volumes: list[Volume]) -> Grade:
    warn, crit = settings.DISK_WARN_PCT.get(), settings.DISK_CRIT_PCT.get()
    checks: list[tuple[str, str | None, str]] = []
    for volume in sorted(volumes, key=lambda volume: -volume.fullest_pct):
        if volume.used_pct is None:
            checks.append(("silent", WARN, f"{volume.path} does not answer"))
            continue
        full = f"{volume.path} is {volume.used_pct}% full ({format_size(volume.free_bytes)} free)"
        inodes = f"{volume.path} has used {volume.inodes_used_pct}% of its inodes"
        checks.append(("bytes", _level(volume.used_pct, warn, crit), full))
        checks.append(("inodes", _level(volume.inodes_used_pct, warn, crit), inodes))
    if all(volume.used_pct is None for volume in volumes):
        return _unknown("silent", "; ".join(text for _, _, text in checks) or "no writable volume could be read")
    return _grade(*checks)


def grade_memory(memory: Memory) -> Grade:
    avail, psi, level = memory.avail_pct, memory.psi_full_avg60, memory.pressure_level
    if avail is None:
        return _unknown("unread", "available RAM could not be read")
    avail_warn = settings.AVAIL_WARN_PCT.get()
    scope = "the cgroup's limit" if memory.cgroup else "RAM"
    swap = f"{format_size(memory.swap_used_bytes)} of {format_size(memory.swap_total_bytes)}"
    is_healthy_mac = _is_at_ease(memory) and avail > avail_warn
    harmless = ": a symptom at most, with pressure normal and RAM ample" if is_healthy_mac else ""
    return _grade(
        (
            "available",
            _level(-avail, -avail_warn, -settings.AVAIL_CRIT_PCT.get()),
            f"{avail}% of {scope} is available ({format_size(memory.available_bytes)})",
        ),
        (
            "pressure",
            _level(psi, settings.PSI_WARN.get(), settings.PSI_CRIT.get()),
            f"all work stalled on memory for {psi}% of the last minute",
        ),
        (
            "pressure",
            _level(level, settings.LEVEL_WARN.get(), settings.LEVEL_CRIT.get()),
            f"the kernel's memory pressure level is {level}",
        ),
        (
            "swap",
            _level(memory.swap_used_pct, settings.SWAP_WARN_PCT.get(), settings.SWAP_CRIT_PCT.get()),
            f"swap is {memory.swap_used_pct}% used ({swap}){harmless}",
        ),
        (
            "wired",
            _level(memory.wired_pct, settings.WIRED_WARN_PCT.get(), None),
            f"{memory.wired_pct}% of RAM is wired",
        ),
    )


def grade_procs(counts: ProcessCounts | None, ram_bytes: int | None, why_none: str = UNREAD_TABLE) -> Grade:
    if counts is None:
        return _unknown("unread", why_none)
    name, most = counts.runaway
    spinning = "; ".join(text.removesuffix(", spinning") for text in counts.spinning[:_MOST_NAMED])
    stray_pct = percent(counts.stray_bytes, ram_bytes) if counts.strays else None
    return _grade(
        (
            "orphans",
            _level(counts.own_orphans, settings.ORPHAN_WARN.get(), settings.ORPHAN_CRIT.get()),
            f"{plural(counts.own_orphans, 'Heimdall orphan')} ({format_size(counts.own_orphan_bytes)} resident)",
        ),
        (
            "bare",
            _level(counts.bare_pythons, settings.BAREPY_WARN.get(), settings.BAREPY_CRIT.get()),
            plural(counts.bare_pythons, "unattributed `python3 -` orphan"),
        ),
        (
            "runaway",
            _level(most, None, settings.RUNAWAY_ANY.get()),
            plural(most, f"{name} process", f"{name} processes"),
        ),
        (
            "strays",
            _level(stray_pct, settings.STRAY_WARN_PCT.get(), settings.STRAY_CRIT_PCT.get()),
            f"{plural(counts.strays, 'stray')} of dead agents, with {stray_pct}% of RAM"
            f" ({format_size(counts.stray_bytes)})",
        ),
        ("spinning", WARN if counts.spinning else None, f"keeping a core busy: {spinning}"),
    )


def _is_at_ease(memory: Memory) -> bool:
    return memory.pressure_level is not None and memory.pressure_level < settings.LEVEL_WARN.get()


def is_swap_harmless(memory: Memory, memory_grade: Grade) -> bool:
    """macOS grows its swap on demand, so the share used means nothing while pressure is normal and RAM is ample."""
    return _is_at_ease(memory) and not memory_grade.has("available", "pressure", "unread")


def is_swap_symptom(memory_grade: Grade) -> bool:
    """Swap is the only finding: pressure is normal and RAM ample, which is how a healthy Mac often reads."""
    return [finding.signal for finding in memory_grade.findings] == ["swap"]

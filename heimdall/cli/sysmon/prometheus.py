"""`--prometheus`: the report's figures for node_exporter's textfile collector. An unknown figure is left out."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from heimdall.base.text import printable
from heimdall.cli.views import output
from heimdall.health.checkup import SETTING_PREFIXES, Health, check_health
from heimdall.health.grades import EXIT_CODES
from heimdall.system.processes.sessions import Session, find_sessions
from heimdall.system.processes.table import scan_processes


def print_metrics() -> int:
    """Exits 0 whatever the grade, so that `> file.tmp && mv` publishes a bad reading too."""
    output.check_settings(*SETTING_PREFIXES)
    table = scan_processes()
    output.say(*metrics(check_health(table), find_sessions(table)))
    return 0


def metrics(health: Health, sessions: list[Session]) -> Iterator[str]:
    statuses = {(name,): EXIT_CODES.get(grade.status or "") for name, grade in health.sections.items()}
    yield from _single("severity", "The worst section: 0 ok, 1 warn, 2 crit.", health.exit_code)
    yield from _gauge("section_status", "0 ok, 1 warn, 2 crit.", ("section",), statuses)
    for name, meaning, field in (
        ("disk_used_percent", "Share of bytes used.", "used_pct"),
        ("disk_inodes_used_percent", "Share of inodes used.", "inodes_used_pct"),
        ("disk_free_bytes", "Free space.", "free_bytes"),
        ("disk_size_bytes", "Size of the volume.", "total_bytes"),
    ):
        yield from _gauge(name, meaning, ("volume",), {(v.path,): getattr(v, field) for v in health.checkup.volumes})
    memory, counts = health.checkup.memory, health.checkup.counts
    for name, meaning, value in (
        ("memory_size_bytes", "RAM, or the cgroup's limit.", memory.total_bytes),
        ("memory_available_bytes", "RAM available for new work.", memory.available_bytes),
        ("memory_wired_bytes", "RAM that cannot be paged out.", memory.wired_bytes),
        ("memory_stalled_percent", "Linux pressure, full avg60.", memory.psi_full_avg60),
        ("memory_pressure_level", "macOS pressure: 1 normal, 2 warn, 4 critical.", memory.pressure_level),
        ("swap_size_bytes", "Swap in all.", memory.swap_total_bytes),
        ("swap_used_bytes", "Swap in use.", memory.swap_used_bytes),
        ("own_orphans", "Heimdall's own orphans.", counts.own_orphans if counts else None),
        ("unattributed_orphans", "Orphaned bare Pythons.", counts.bare_pythons if counts else None),
        ("strays", "Helpers and agents that outlived their owner.", counts.strays if counts else None),
        ("stray_bytes", "RAM that those strays hold.", counts.stray_bytes if counts else None),
    ):
        yield from _single(name, meaning, value)
    interpreters = {(name,): count for name, count in (counts.interpreters if counts else {}).items()}
    yield from _gauge("interpreter_processes", "Running processes.", ("interpreter",), interpreters)
    # Summed for each agent: a label for each pid or project would grow without bound.
    held: Counter[tuple[str, ...]] = Counter()
    for session in sessions:
        held.update({(session.agent, part): size for part, size in session.bytes_by_part.items()})
    yield from _gauge("agent_sessions", "Live sessions.", ("agent",), Counter((s.agent,) for s in sessions))
    yield from _gauge("agent_memory_bytes", "RAM and swap of the sessions' process trees.", ("agent", "part"), held)


def _single(name: str, meaning: str, value: float | None) -> Iterator[str]:
    return _gauge(name, meaning, (), {(): value})


def _gauge(name: str, meaning: str, labels: tuple[str, ...], samples: Mapping[Any, float | None]) -> Iterator[str]:
    known = {values: figure for values, figure in samples.items() if figure is not None}
    if known:
        yield f"# HELP heimdall_{name} {meaning}"
        yield f"# TYPE heimdall_{name} gauge"
    for values, figure in known.items():
        pairs = ",".join(f'{label}="{_escape(value)}"' for label, value in zip(labels, values, strict=True))
        yield f"heimdall_{name}{f'{{{pairs}}}' if pairs else ''} {figure}"


def _escape(value: str) -> str:
    ascii_text = printable(value).encode("ascii", "backslashreplace").decode()
    return ascii_text.replace("\\", "\\\\").replace('"', '\\"')

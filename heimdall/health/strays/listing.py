"""Strays as people read them: measured, named, and with those that are alike taken together."""

from heimdall.base.files import DELETED
from heimdall.base.record import Record
from heimdall.base.secrets import mask_command
from heimdall.base.text import shorten
from heimdall.base.units import format_duration, format_size
from heimdall.health.own_orphans import Match
from heimdall.health.strays.rules import PROVEN, Findings, Stray
from heimdall.settings import home_as_tilde
from heimdall.system.processes.sessions import average_cpu_pct
from heimdall.system.processes.table import ProcessTable

_NAME_WIDTH, _MOST_PORTS = 60, 4


class Measured(Record):
    stray: Stray
    command_line: str  # with its secrets masked
    size_bytes: int
    cpu_pct: float | None
    age_seconds: float | None
    folder: str | None


class Group(Record):
    """Strays that differ only in their pids and figures."""

    found: list[Measured]

    @property
    def strays(self) -> list[Stray]:
        return [found.stray for found in self.found]

    @property
    def confidence(self) -> str:
        return self.found[0].stray.confidence

    @property
    def is_proven(self) -> bool:
        return self.confidence == PROVEN

    @property
    def size_bytes(self) -> int:
        return sum(found.size_bytes for found in self.found)

    @property
    def label(self) -> str:
        """`playwright-mcp, from Claude Code in ~/src/shop, 3 h, 410 MB`."""
        first, count = self.found[0], len(self.found)
        origin = [f"from {first.stray.host}"] * bool(first.stray.host)
        origin += [f"in {home_as_tilde(first.folder)}"] if first.folder and first.folder != "/" else []
        ports = sorted({port for stray in self.strays for port in stray.ports or ()})
        facts = [
            f"{count} x " * (count > 1) + shorten(first.stray.name, _NAME_WIDTH),
            " ".join(origin),
            format_duration(max(found.age_seconds or 0 for found in self.found)),
            format_size(self.size_bytes),
            *(f"port {port}" for port in ports[:_MOST_PORTS]),
            "spinning" * first.stray.is_spinning,
        ]
        return ", ".join(filter(None, facts))


class Listing(Record):
    strays: list[Measured]  # largest first
    spared: list[Match]

    @property
    def groups(self) -> list[Group]:
        """Largest first."""
        alike: dict[object, list[Measured]] = {}
        for found in self.strays:
            stray = found.stray
            key = stray.confidence, stray.name, stray.host, found.folder, stray.is_spinning, stray.kind
            alike.setdefault(key, []).append(found)
        return sorted(map(Group, alike.values()), key=lambda group: -group.size_bytes)


def measure(table: ProcessTable, findings: Findings) -> Listing:
    measured = (_measure(table, stray) for stray in findings.strays)
    return Listing(sorted(measured, key=lambda found: -found.size_bytes), findings.spared)


def _measure(table: ProcessTable, stray: Stray) -> Measured:
    age = table.source.age_seconds(stray.root)
    return Measured(
        stray,
        mask_command(table.command(stray.root).argv) or stray.root.name,
        sum(table.footprint_bytes(member) or 0 for member in stray.members),
        average_cpu_pct(sum(member.cpu_seconds or 0 for member in stray.members), age),
        age,
        (table.source.cwd(stray.root.pid) or "").removesuffix(DELETED) or None,
    )

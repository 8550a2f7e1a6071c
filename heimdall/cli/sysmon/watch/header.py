"""The top of the screen: grades, meters, findings and the tabs."""

import time

from heimdall import cli
from heimdall.base.units import format_size
from heimdall.cli.sysmon.watch.lines import DIM, Line, at_most, ink, width_of
from heimdall.cli.sysmon.watch.snapshot import Snapshot
from heimdall.cli.sysmon.watch.tabs import HEALTH, QUEUE, Tab
from heimdall.cli.views import output
from heimdall.cli.views.charts import sparkline
from heimdall.cli.views.tables import COLOURS


def header(snapshot: Snapshot, width: int, most_findings: int) -> list[Line]:
    health = snapshot.health
    title: Line = [("bold", f" {cli.program}"), (DIM, "  severity "), _grade(health.severity), ("", " ")]
    for name, grade in health.sections.items():
        title += [(DIM, f"  {name} "), _grade(grade.status or "unknown")]
    clock = time.strftime(" %H:%M:%S ", time.localtime(snapshot.time))
    if (gap := width - width_of(title) - len(clock)) >= 0:
        title += [("", " " * gap), (DIM, clock)]
    findings: list[Line] = [
        [("", " "), _grade(finding.level), (ink(COLOURS.get(finding.level, "")), f" {finding.text}")]
        for grade in health.sections.values()
        for finding in grade.findings
    ]
    return [title, *_meters(snapshot, width), *at_most(findings, most_findings)]


def _grade(status: str) -> tuple[str, str]:
    return f"bold {ink(COLOURS.get(status, ''))}", status.upper()


def _meters(snapshot: Snapshot, width: int) -> list[Line]:
    health, cells = snapshot.health, 30 if width >= 140 else 10
    memory, volume = health.checkup.memory, health.checkup.volume
    left = f"{format_size(memory.available_bytes)} left of {format_size(memory.total_bytes)}"
    ram = _meter("RAM used", snapshot.used_pcts[-1], health.memory.status, cells, left)
    if memory.swap_total_bytes == 0:
        swap: Line = [("bold", " swap     "), (DIM, "none")]
    else:
        swap = _meter("swap", memory.swap_used_pct, health.memory.status, cells, format_size(memory.swap_used_bytes))
    free = f"{format_size(volume and volume.free_bytes)} free"
    disk = _meter("disk", volume and volume.used_pct, health.disk.status, cells, free)
    history = snapshot.used_pcts[-max(width - width_of(ram) - 3, 1) :]
    return [[*ram, (ink("cyan"), f"  {sparkline(history)}")], [*disk, ("", "  "), *swap]]


def _meter(label: str, used_pct: int | None, status: str | None, cells: int, text: str) -> Line:
    if used_pct is None:
        return [("bold", f" {label:<9}"), (ink(COLOURS["unknown"]), "unknown")]
    full, empty = output.bar(used_pct, cells)
    colour = ink(COLOURS.get(status or "unknown", ""))
    return [("bold", f" {label:<9}"), (colour, full), (DIM, empty), ("bold", f"{used_pct:>4}%"), ("", f"  {text}")]


def tab_label(snapshot: Snapshot, tab: Tab) -> str:
    page = snapshot.pages[tab]
    paused = sum(item.values["STATE"] == "paused" for item in page.items) if tab is QUEUE else 0
    count = f"{len(page.items) if page.is_known else '?'}" + (f", {paused} paused" if paused else "")
    return tab.title if tab is HEALTH or (page.is_known and not page.items) else f"{tab.title} ({count})"

"""A graded checkup as JSON, as a few lines, and as the full report."""

from heimdall import cli
from heimdall.base.text import plural
from heimdall.base.units import GIB, format_percent, format_size
from heimdall.cli.views import output
from heimdall.cli.views.tables import Gauge, Section
from heimdall.health.checkup import Checkup, Health
from heimdall.health.suggestions import look_around, suggest
from heimdall.system.disks import Volume


def document(health: Health) -> dict[str, object]:
    return {"severity": health.severity, **section_documents(health), "suggestions": suggest(health, look_around())}


def section_documents(health: Health) -> dict[str, dict[str, object]]:
    checkup = health.checkup
    disk = {**_volume_figures(checkup.volume), "volumes": [_volume_figures(volume) for volume in checkup.volumes]}
    figures = {"disk": disk, "memory": _memory_figures(checkup), "procs": _procs_figures(checkup)}
    return {
        name: {"status": grade.status, **figures[name], "findings": [finding.text for finding in grade.findings]}
        for name, grade in health.sections.items()
    }


def _volume_figures(volume: Volume | None) -> dict[str, object]:
    return {
        "used_pct": volume and volume.used_pct,
        "free_bytes": volume and volume.free_bytes,
        "total_bytes": volume and volume.total_bytes,
        "inodes_used_pct": volume and volume.inodes_used_pct,
        "volume": volume and volume.path,
    }


def _memory_figures(checkup: Checkup) -> dict[str, object]:
    memory = checkup.memory
    return {
        "swap_used_pct": memory.swap_used_pct,
        "swap_used_g": None if memory.swap_used_bytes is None else round(memory.swap_used_bytes / GIB, 1),
        "swap_total_g": None if memory.swap_total_bytes is None else round(memory.swap_total_bytes / GIB, 1),
        "wired_pct": memory.wired_pct,
        "free_pct": memory.free_pct,
        "avail_pct": memory.avail_pct,
        "available_bytes": memory.available_bytes,
        "total_bytes": memory.total_bytes,
        "cgroup_limited": memory.cgroup is not None,
        "psi_full_avg60": memory.psi_full_avg60,
        "pressure_level": memory.pressure_level,
        "largest_sessions": [session.brief_document for session in checkup.largest_sessions],
    }


def _procs_figures(checkup: Checkup) -> dict[str, object]:
    counts = checkup.counts
    return {
        "hmd_orphans": counts and counts.own_orphans,
        "python_orphans_unattributed": counts and counts.bare_pythons,
        "python3_total": counts and counts.interpreters.get("python3", 0),
        "runaway": counts and counts.runaway[0],
        "runaway_n": counts and counts.runaway[1],
        "strays": counts and counts.strays,
        "stray_bytes": counts and counts.stray_bytes,
        "spinning": counts and len(counts.spinning),
    }


def brief(health: Health) -> list[str]:
    """One line of findings, then the first suggestion of each section: four lines at most."""
    findings = "; ".join(finding.text for grade in health.sections.values() for finding in grade.findings)
    firsts: dict[str, str] = {}
    for suggestion in suggest(health, look_around()):
        firsts.setdefault(suggestion.partition(":")[0], suggestion)
    return [f"{cli.program}: {health.severity.upper()}: {findings}", *(f"  {text}" for text in firsts.values())]


def sections(health: Health) -> list[Section]:
    checkup = health.checkup
    gauges = {"disk": _disk_gauges(checkup), "memory": _memory_gauges(checkup), "procs": _procs_gauges(checkup)}
    return [
        Section(name, grade.status or "unknown", gauges[name] + [Gauge(f.level, f.text) for f in grade.findings])
        for name, grade in health.sections.items()
    ]


def _disk_gauges(checkup: Checkup) -> list[Gauge]:
    gauges = []
    for volume in sorted(checkup.volumes, key=lambda volume: -volume.fullest_pct):
        room = f"{format_size(volume.free_bytes)} free of {format_size(volume.total_bytes)}"
        gauges.append(Gauge("used", f"{format_percent(volume.used_pct)} of {volume.path}, {room}", volume.used_pct))
        if (volume.inodes_used_pct or 0) > (volume.used_pct or 0):
            gauges.append(Gauge("inodes", f"{volume.inodes_used_pct}% of {volume.path}", volume.inodes_used_pct))
    return gauges


def _memory_gauges(checkup: Checkup) -> list[Gauge]:
    memory = checkup.memory
    total = format_size(memory.total_bytes) + (" (cgroup limit)" if memory.cgroup else "")
    ram = f"{format_percent(memory.avail_pct)} available, {format_size(memory.available_bytes)} of {total}"
    swap = f"{format_percent(memory.swap_used_pct)} used, {format_size(memory.swap_used_bytes)}"
    swap = "none" if memory.swap_total_bytes == 0 else f"{swap} of {format_size(memory.swap_total_bytes)}"
    pressure = "unknown" if memory.psi_full_avg60 is None else f"{memory.psi_full_avg60}% of the last minute stalled"
    return [
        Gauge("RAM", ram, memory.used_pct),
        Gauge("swap", swap, memory.swap_used_pct),
        Gauge("wired", f"{format_percent(memory.wired_pct)}, {format_size(memory.wired_bytes)}", memory.wired_pct),
        Gauge("pressure", pressure if memory.pressure_level is None else f"level {memory.pressure_level}"),
        *(Gauge("session", session.summary) for session in checkup.largest_sessions),
    ]


def _procs_gauges(checkup: Checkup) -> list[Gauge]:
    counts = checkup.counts
    if counts is None:
        return []
    running = ", ".join(f"{count} {name}" for name, count in sorted(counts.interpreters.items(), key=lambda p: -p[1]))
    return [
        Gauge("orphans", f"{counts.own_orphans} Heimdall's own, {plural(counts.bare_pythons, 'unattributed python')}"),
        Gauge("running", running or "no interpreters"),
        *([Gauge("strays", f"{counts.strays}, holding {format_size(counts.stray_bytes)}")] if counts.strays else []),
    ]


def show(health: Health, *extra: Section) -> None:
    title = f"{cli.program}: severity"
    rows, suggestions = [*sections(health), *extra], suggest(health, look_around())
    if output.is_terminal():
        from heimdall.cli.views import health_panel, terminal

        terminal.console().print(health_panel.report(title, health.severity, rows, suggestions))
        return
    output.say(f"{title} {health.severity.upper()}")
    for section in rows:
        for position, gauge in enumerate(section.gauges):
            name, status = ("", "") if position else (section.name, section.status.upper())
            output.say(f"{name:<8}{status:<8}{gauge.label:<10}{gauge.text}")
    if suggestions:
        output.say("", "SUGGESTION", *(f"  - {text}" for text in suggestions))

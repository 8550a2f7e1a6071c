"""`--line`: the state of the machine in a few words, for a status bar. It holds no text from elsewhere."""

from heimdall.base.units import format_size
from heimdall.cli.views import output
from heimdall.gate.queue.paused import paused_jobs
from heimdall.health.checkup import SETTING_PREFIXES, check_health
from heimdall.health.grades import EXIT_CODES


def print_line() -> int:
    """Exits 0 whatever it finds, as a host shows nothing of a command that fails."""
    output.check_settings(*SETTING_PREFIXES)
    health = check_health(brief=True)
    memory, volume = health.checkup.memory, health.checkup.volume
    ram = "?" if memory.used_pct is None else f"{memory.used_pct}%, {format_size(memory.available_bytes)} free"
    disk = f"{volume.fullest_pct}%" if volume and volume.used_pct is not None else "?"
    words = [f"RAM {ram}", f"disk {disk}"]
    words += [f"{len(paused)} paused"] if (paused := paused_jobs()) else []
    if health.needs_action:
        names = [name for name, grade in health.sections.items() if EXIT_CODES.get(grade.status or "")]
        words.append(f"{health.severity.upper()}: {', '.join(names)}")
    output.say(" | ".join(words))
    return 0

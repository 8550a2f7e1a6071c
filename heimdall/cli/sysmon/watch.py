"""`--watch`: the report, a memory sparkline and the sessions, redrawn until Ctrl-C."""

import signal
import time
from collections import deque
from collections.abc import Iterable

from rich.console import Group, RenderableType
from rich.live import Live
from rich.text import Text

from heimdall import cli
from heimdall.base.errors import UsageError
from heimdall.base.text import printable
from heimdall.cli.sysmon import agents
from heimdall.cli.views import health_panel, health_view, output, terminal
from heimdall.health.checkup import SETTING_PREFIXES, check_health
from heimdall.system.processes.sessions import Session, find_sessions
from heimdall.system.processes.table import scan_processes

INTERVAL_SECONDS = 2.0
_KEPT_SAMPLES = 400
_LEVELS = "▁▂▃▄▅▆▇█"
_SPARK_LABEL = "RAM used  "


def sparkline(percentages: Iterable[int | None], levels: str) -> str:
    return "".join("?" if pct is None else levels[min(pct, 99) * len(levels) // 100] for pct in percentages)


class Watch:
    def __init__(self) -> None:
        self._used_pcts: deque[int | None] = deque(maxlen=_KEPT_SAMPLES)
        self._cpu_seconds: dict[int, float] = {}
        self._sampled_at = time.monotonic()

    def frame(self, width: int) -> RenderableType:
        table = scan_processes()
        health, sessions = check_health(table), find_sessions(table)
        available = health.checkup.memory.avail_pct
        self._used_pcts.append(None if available is None else 100 - available)
        recent = list(self._used_pcts)[-max(width - len(_SPARK_LABEL), 1) :]
        spark = sparkline(recent, _LEVELS if output.can_show(_LEVELS) else "_.-=+*#@")
        rows = [agents.row(session, self._cpu_pct(session)) for session in sessions]
        self._cpu_seconds = {session.process.pid: session.cpu_seconds for session in sessions}
        self._sampled_at = time.monotonic()
        no_rows = agents.NO_SESSIONS if table.is_visible else "Sessions are unknown."
        return Group(
            health_panel.heading(f"{time.strftime('%H:%M:%S')} {cli.program} (Ctrl-C ends): severity", health.severity),
            health_panel.section_table(health_view.sections(health)),
            Text.assemble((f"\n{_SPARK_LABEL}", "dim"), (spark, "cyan"), "\n"),
            terminal.rich_table(agents.HEADERS, rows) if rows else Text(no_rows),
            *(Text(printable(warning), "yellow") for warning in agents.warnings(sessions)),
        )

    def _cpu_pct(self, session: Session) -> float | None:
        """Since the last frame; for a session's first, over its life."""
        if session.process.pid not in self._cpu_seconds:
            return session.cpu_pct
        spent = max(session.cpu_seconds - self._cpu_seconds[session.process.pid], 0)
        return spent * 100 / (time.monotonic() - self._sampled_at)


def run_watch() -> int:
    if not output.is_terminal():
        raise UsageError("--watch needs a terminal; for a file or a pipe use --json or --prometheus")
    output.check_settings(*SETTING_PREFIXES)
    # Leave through the `with`, which gives the terminal its screen and cursor back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    console, watch = terminal.console(), Watch()
    with Live(console=console, screen=True, auto_refresh=False, redirect_stdout=False) as live:
        while True:
            live.update(watch.frame(console.width), refresh=True)
            time.sleep(INTERVAL_SECONDS)

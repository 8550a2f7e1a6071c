"""The Typer app of `heimdall-sysmon`."""

from typing import Annotated

import typer

from heimdall.cli.sysmon.run import run
from heimdall.cli.typer_app import Json, Version, examples, new_app, runs

app = new_app()


@app.command(epilog=examples("heimdall-sysmon", "heimdall-sysmon --quiet || true", "heimdall-sysmon --reap --dry-run"))
@runs(run)
def sysmon(
    as_json: Json = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print nothing unless action is advised.")] = False,
    agents: Annotated[bool, typer.Option("--agents", help="List agent sessions and the memory of each.")] = False,
    incidents: Annotated[
        bool, typer.Option("--incidents", help="Tell of past pauses, OOM kills and crashes; exits 0.")
    ] = False,
    line: Annotated[bool, typer.Option("--line", help="Print one short line for a status bar; exits 0.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Show a live view to pause, resume and end from.")] = False,
    prometheus: Annotated[bool, typer.Option("--prometheus", help="Print the figures as metrics; exits 0.")] = False,
    reap: Annotated[
        bool, typer.Option("--reap-hmd-orphans", "--reap", help="End Heimdall's own orphans and their spawner.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="With --reap: list them and end nothing.")] = False,
    filter_orphans: Annotated[
        bool, typer.Option("--filter-orphans", help="From rows of 'pid ppid command', print Heimdall's own orphans.")
    ] = False,
    filter_bare_python_orphans: Annotated[
        bool, typer.Option("--filter-bare-python-orphans", help="From the same rows, print 'python3 -' orphans.")
    ] = False,
    filter_reapable_python_orphans: Annotated[
        bool,
        typer.Option(
            "--filter-reapable-python-orphans",
            help="From rows of 'pid ppid pgid tty etime command', print the old ones with no terminal.",
        ),
    ] = False,
    filter_idle_agents: Annotated[
        bool,
        typer.Option(
            "--filter-idle-agents", help="From rows of 'pid ppid pgid tty %cpu etime command', print idle agents."
        ),
    ] = False,
    version: Version = False,
) -> None:
    """Grade disk, memory and processes, and say what to do. Exits 0 (ok), 1 (warn) or 2 (crit)."""

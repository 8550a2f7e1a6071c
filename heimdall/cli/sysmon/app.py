"""The Typer app of `heimdall-sysmon`."""

from typing import Annotated

import typer

from heimdall.cli.typer_app import Version, examples, new_app, only_one

app = new_app()


@app.command(epilog=examples("heimdall-sysmon", "heimdall-sysmon --quiet || true", "heimdall-sysmon --reap --dry-run"))
def sysmon(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print nothing unless action is advised.")] = False,
    agents: Annotated[bool, typer.Option("--agents", help="List agent sessions and the memory of each.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Show a live view until Ctrl-C.")] = False,
    prometheus: Annotated[bool, typer.Option("--prometheus", help="Print the figures as metrics; exits 0.")] = False,
    reap: Annotated[
        bool, typer.Option("--reap-hmd-orphans", "--reap", help="End Heimdall's own orphans and their spawner.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="With --reap: list them and end nothing.")] = False,
    orphans: Annotated[
        bool, typer.Option("--filter-orphans", help="From rows of 'pid ppid command', print Heimdall's own orphans.")
    ] = False,
    bare: Annotated[
        bool, typer.Option("--filter-bare-python-orphans", help="From the same rows, print 'python3 -' orphans.")
    ] = False,
    reapable: Annotated[
        bool,
        typer.Option(
            "--filter-reapable-python-orphans",
            help="From rows of 'pid ppid pgid tty etime command', print the old ones with no terminal.",
        ),
    ] = False,
    idle: Annotated[
        bool,
        typer.Option(
            "--filter-idle-agents", help="From rows of 'pid ppid pgid tty %cpu etime command', print idle agents."
        ),
    ] = False,
    version: Version = False,
) -> None:
    """Grade disk, memory and processes, and say what to do. Exits 0 (ok), 1 (warn) or 2 (crit)."""
    filters = {
        "--filter-orphans": orphans,
        "--filter-bare-python-orphans": bare,
        "--filter-reapable-python-orphans": reapable,
        "--filter-idle-agents": idle,
    }
    without_json = {"--watch": watch, "--prometheus": prometheus, **filters}
    mode = only_one({"--reap-hmd-orphans": reap, "--agents": agents, **without_json})
    only_one({"--json": as_json, **without_json})
    if watch:
        from heimdall.cli.sysmon.watch import run_watch

        raise typer.Exit(run_watch())
    if prometheus:
        from heimdall.cli.sysmon.prometheus import print_metrics

        raise typer.Exit(print_metrics())
    if reap:
        from heimdall.cli.sysmon.reap import run_self_reap

        raise typer.Exit(run_self_reap(dry_run=dry_run, quiet=quiet, as_json=as_json))
    if mode in filters:
        from heimdall.cli.sysmon.filtering import run_filter

        raise typer.Exit(run_filter(mode))
    from heimdall.cli.sysmon.run import run

    raise typer.Exit(run(quiet=quiet, as_json=as_json, agents=agents))

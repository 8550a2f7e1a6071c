"""The command line of `heimdall-hook`."""

from typing import Annotated

import typer

from heimdall.cli.hook.commands import run_hook
from heimdall.cli.typer_app import HostName, Version, examples, new_app, runs
from heimdall.hosts.formats.events import SHORT_WAIT_SECONDS

app = new_app()


@app.command(epilog=examples("heimdall-setup install", "heimdall-hook --host claude < payload.json"))
@runs(run_hook)
def hook(
    host: Annotated[
        HostName | None, typer.Option(help="The host that is calling. Without it, the payload's shape decides.")
    ] = None,
    wait: Annotated[
        int, typer.Option(metavar="S", min=0, help="Longest wait for RAM. Keep it below the hook's timeout.")
    ] = SHORT_WAIT_SECONDS,
    watcher: Annotated[bool, typer.Option("--watcher", hidden=True)] = False,
    follow_up: Annotated[tuple[str, str] | None, typer.Option(hidden=True)] = None,
    version: Version = False,
) -> None:
    """Answer one event of a coding agent: read its payload on stdin, and print a denial, context or nothing.

    It always exits 0. `heimdall-setup install` wires it in, and `heimdall-setup doctor` shows what failed.
    """

"""The command line of `heimdall-gate`."""

from typing import Annotated

import typer

from heimdall.cli.gate.allow import allow
from heimdall.cli.gate.check import check
from heimdall.cli.gate.history import show_history
from heimdall.cli.gate.resume import resume
from heimdall.cli.gate.run import run
from heimdall.cli.gate.status import status
from heimdall.cli.typer_app import Json, Version, examples, new_app, runs

app = new_app(
    "Say whether there is RAM for more agents or a build.\n\n"
    "Exits 0 in the green zone, 1 in the yellow and 2 in the red. With --agents or --need, 0 means that it fits.",
    epilog=examples(
        "heimdall-gate",
        "heimdall-gate --agents 3",
        "heimdall-gate --need 2G --json",
        "heimdall-gate run --need 2G -- npm run build",
    ),
)


@app.callback(invoke_without_command=True)
@runs(check, misplaced="options of `{verb}` go after that word; see heimdall-gate {verb} --help")
def verdict_command(
    context: typer.Context,
    as_json: Json = False,
    agents: Annotated[str | None, typer.Option("--agents", metavar="N", help="Say whether N more agents fit.")] = None,
    need: Annotated[
        str | None,
        typer.Option("--need", metavar="SIZE", help="Say whether SIZE fits; with --agents, the size of each."),
    ] = None,
    no_record: Annotated[bool, typer.Option("--no-record", help="Do not store the verdict.")] = False,
    version: Version = False,
) -> None: ...


@app.command(
    "run",
    context_settings={"allow_interspersed_args": False},
    epilog=examples(
        "heimdall-gate run -- npm run build",
        "heimdall-gate run --need 2G --timeout 10m -- cargo build --release",
        "heimdall-gate run --max 4G -- pytest -n 4",
    ),
)
@runs(run)
def run_command(
    command: Annotated[list[str], typer.Argument(metavar="COMMAND", help="The command and its arguments, after --.")],
    need: Annotated[
        str | None,
        typer.Option("--need", metavar="SIZE", help="RAM to reserve. Default: the command's measured peak, or 1G."),
    ] = None,
    timeout: Annotated[
        str | None,
        typer.Option(
            "--timeout", metavar="S", help="Longest wait. Default: while gated jobs are ahead, and 60 s when none is."
        ),
    ] = None,
    most: Annotated[
        str | None, typer.Option("--max", metavar="SIZE", help="End the job's process tree if it outgrows SIZE.")
    ] = None,
) -> None:
    """Wait until there is room, then run a command.

    Exits as the command does, or 75 on a timeout, 127 if the command is missing, and 137 if it outgrew --max.
    """


@app.command("status", epilog=examples("heimdall-gate status", "heimdall-gate status --json"))
@runs(status)
def status_command(as_json: Json = False) -> None:
    """List the jobs that hold memory, those that are paused and those that wait."""


@app.command("allow", epilog=examples("heimdall-gate allow", "heimdall-gate allow 3fa2c91b"))
@runs(allow)
def allow_command(
    call: Annotated[
        str | None, typer.Argument(metavar="ID", help="The id in the denial. Default: the next command held back.")
    ] = None,
) -> None:
    """Let an agent's command run once, although there is no room."""


@app.command("resume", epilog=examples("heimdall-gate resume", "heimdall-gate resume 4242"))
@runs(resume)
def resume_command(
    pid: Annotated[
        str | None, typer.Argument(metavar="PID", help="Any process of the job. Default: every paused job.")
    ] = None,
) -> None:
    """Continue a job that the brake has paused, and leave it alone from now on."""


@app.command("history", epilog=examples("heimdall-gate history", "heimdall-gate history --limit 100 --json"))
@runs(show_history)
def history_command(
    limit: Annotated[int, typer.Option("--limit", metavar="N", min=1, help="How many verdicts to show.")] = 20,
    as_json: Json = False,
) -> None:
    """Show past verdicts, with a chart."""

"""The Typer app of `heimdall-gc`."""

from enum import StrEnum
from typing import Annotated

import typer

from heimdall.cli.gc.run import run
from heimdall.cli.typer_app import AllRepos, Version, examples, new_app, runs
from heimdall.reclaim.kinds import EVERY_STEP, skipped_by_quick, step_words

# mypy follows an enum only where its members are written out.
Step = StrEnum("Step", list(step_words()))  # type: ignore[misc]
_EVERY_STEP = Step(EVERY_STEP)

app = new_app()


@app.command(epilog=examples("heimdall-gc run --dry-run", "heimdall-gc worktrees --repo ~/src/app"))
@runs(run)
def gc(
    step: Annotated[Step, typer.Argument(help="What to collect; run is all of it.")] = _EVERY_STEP,
    quick: Annotated[bool, typer.Option("--quick", help=f"Skip {skipped_by_quick()}.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Show the plan and change nothing.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print only failures.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the plan or receipt as JSON.")] = False,
    repos: Annotated[
        list[str] | None,
        typer.Option("--repo", metavar="DIR", help="The repository; by default the current one. Repeatable."),
    ] = None,
    all_repos: AllRepos = False,
    home: Annotated[str | None, typer.Option("--home", metavar="DIR", help="In place of HEIMDALL_HOME.")] = None,
    base_branch: Annotated[
        str | None, typer.Option("--main", metavar="BRANCH", help="The base branch; by default main or master.")
    ] = None,
    version: Version = False,
) -> None:
    """Collect Heimdall's own disk garbage, finished worktrees and retired Claude versions. Signals no process.

    Decisions go to stderr and a one-line receipt to stdout. A keeper, in the receipt, is a running
    `heimdall-presence keeper-loop` of the older shell tools.
    """

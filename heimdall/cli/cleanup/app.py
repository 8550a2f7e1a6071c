"""The Typer app of `heimdall-cleanup`."""

from typing import Annotated, Literal

import typer

from heimdall.cli.cleanup.request import serve
from heimdall.cli.typer_app import AllRepos, Json, Version, examples, new_app, runs
from heimdall.reclaim.kinds import skipped_by_quick, what_is_collected

Word = Literal["report", "apply", "reap", "advise", "deep"]

app = new_app()


@app.command(
    epilog=examples(
        "heimdall-cleanup", "heimdall-cleanup --apply --dry-run", "heimdall-cleanup --undo .worktrees/spike"
    )
)
@runs(serve)
def cleanup(
    word: Annotated[Word | None, typer.Argument(help="The mode as a word; reap is apply. Default: report.")] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help=f"End Heimdall's own orphans, and delete {what_is_collected()}.")
    ] = False,
    auto: Annotated[
        bool, typer.Option("--auto", help="For hooks: collect; end orphans in a runaway, and strays by consent.")
    ] = False,
    after: Annotated[
        int | None,
        typer.Option("--after", metavar="PID", min=1, help="With --auto: look for strays once PID has ended."),
    ] = None,
    advise: Annotated[bool, typer.Option("--advise", help="Print one line if memory is in trouble.")] = False,
    deep: Annotated[
        bool, typer.Option("--deep", help="Size what has piled up; with --apply, ask about each pile.")
    ] = False,
    strays: Annotated[
        bool,
        typer.Option("--strays", help="List process trees that outlived their agent; with --apply, ask about each."),
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="With --apply: end the proven strays, or free the piles that are safe.")
    ] = False,
    piles: Annotated[
        list[str] | None,
        typer.Option("--pile", metavar="PATH", help="With --deep --apply: free this listed pile. Repeatable."),
    ] = None,
    pids: Annotated[
        list[int] | None, typer.Option("--pid", metavar="N", help="With --strays --apply: end this stray. Repeatable.")
    ] = None,
    history: Annotated[bool, typer.Option("--history", help="Show recent kills and deletions.")] = False,
    undo: Annotated[
        bool,
        typer.Option("--undo", help="Bring back the worktree whose PATH follows, or all that the last run removed."),
    ] = False,
    paths: Annotated[
        list[str] | None,
        typer.Option("--path", metavar="PATH", help="With --undo: the same as a bare PATH. Repeatable."),
    ] = None,
    empty_undo: Annotated[bool, typer.Option("--empty-undo", help="Free what is held for --undo now.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Show the plan and change nothing.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help=f"Skip {skipped_by_quick()}.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Give every item and its reason.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print nothing unless action is advised.")] = False,
    as_json: Json = False,
    repos: Annotated[
        list[str] | None,
        typer.Option("--repo", metavar="DIR", help="The repository; by default the current one. Repeatable."),
    ] = None,
    all_repos: AllRepos = False,
    version: Version = False,
) -> None:
    """Say what is wrong with this machine and what can be reclaimed.

    A report changes nothing and exits 0 (ok), 1 (warn) or 2 (crit). The other modes exit 0, or 1 when they
    could not do what was asked.
    """

"""The Typer app of `heimdall-cleanup`."""

from enum import StrEnum
from typing import Annotated

import typer

from heimdall.cli.cleanup.request import Request, serve
from heimdall.cli.typer_app import Version, examples, new_app, only_one


class Word(StrEnum):
    REPORT = "report"
    APPLY = "apply"
    REAP = "reap"
    ADVISE = "advise"
    DEEP = "deep"


app = new_app()


@app.command(epilog=examples("heimdall-cleanup", "heimdall-cleanup --apply --dry-run", "heimdall-cleanup --json"))
def cleanup(
    word: Annotated[Word | None, typer.Argument(help="The mode as a word; reap is apply. Default: report.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="End Heimdall's own orphans and collect its garbage.")] = False,
    auto: Annotated[
        bool, typer.Option("--auto", help="For hooks: collect, and end orphans only in a runaway.")
    ] = False,
    advise: Annotated[bool, typer.Option("--advise", help="Print one line if memory is in trouble.")] = False,
    deep: Annotated[bool, typer.Option("--deep", help="Size what agents have piled up. Deletes nothing.")] = False,
    history: Annotated[bool, typer.Option("--history", help="Show recent kills and deletions.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Show the plan and change nothing.")] = False,
    quick: Annotated[bool, typer.Option("--quick", help="Skip worktrees and Claude versions.")] = False,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Give every item and its reason.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Print nothing unless action is advised.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
    repo: Annotated[
        str | None, typer.Option("--repo", metavar="DIR", help="The repository; by default the current one.")
    ] = None,
    version: Version = False,
) -> None:
    """Say what is wrong with this machine and what can be reclaimed.

    A report changes nothing and exits 0 (ok), 1 (warn) or 2 (crit). The other modes exit 0.
    """
    mode = only_one(
        {
            "report": word is Word.REPORT,
            "--apply": apply or word in (Word.APPLY, Word.REAP),
            "--auto": auto,
            "--advise": advise or word is Word.ADVISE,
            "--deep": deep or word is Word.DEEP,
            "--history": history,
        }
    )
    raise typer.Exit(serve(Request((mode or "report").lstrip("-"), quick, quiet, verbose, as_json, dry_run, repo)))

"""The command line of `heimdall-guard` and `memory_guard.py`."""

from typing import Annotated

import typer

from heimdall.cli.guard import commands
from heimdall.cli.guard.hook import run_hook
from heimdall.cli.typer_app import Json, NoteHostName, Version, examples, new_app, runs

Folders = Annotated[
    list[str] | None,
    typer.Argument(metavar="DIR", help="Memory folders, or folders that hold them. Default: all that are found."),
]
HostOption = Annotated[
    NoteHostName | None, typer.Option(help="Apply this host's rules, whatever the folder's path says.")
]

app = new_app(
    "Keep Markdown memory notes well-formed and indexed.\n\n"
    "With no command, this is a pre-tool hook: it reads the host's payload on stdin, prints a denial or nothing, "
    "and always exits 0.",
    examples("heimdall-guard check", "heimdall-guard fix --apply", "heimdall-guard < payload.json"),
)


@app.callback(invoke_without_command=True)
@runs(run_hook, misplaced="--require is for the hook; run `{verb}` without it")
def hook(
    context: typer.Context,
    marker: Annotated[
        str | None,
        typer.Option("--require", metavar="FILE", help="As a hook, guard only projects that have this file."),
    ] = None,
    version: Version = False,
) -> None: ...


@app.command(epilog=examples("heimdall-guard check", "heimdall-guard check --json ~/.qwen/memories"))
@runs(commands.check)
def check(folders: Folders = None, as_json: Json = False, host: HostOption = None) -> None:
    """List faults in notes and indexes. Changes nothing.

    Exits 0 if there are none, and 1 otherwise.
    """


@app.command(epilog=examples("heimdall-guard fix", "heimdall-guard fix --apply ~/.qwen/memories"))
@runs(commands.fix)
def fix(
    folders: Folders = None,
    apply: Annotated[bool, typer.Option("--apply", help="Write the changes. Without it, only show them.")] = False,
    host: HostOption = None,
) -> None:
    """Add missing pointers and repair frontmatter.

    Only repairs with one right answer are made. Exits 1 if faults are left to fix by hand, and 0 otherwise.
    """

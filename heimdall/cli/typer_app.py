"""What every Typer app shares: `-h`, `--version`, plain help and errors, and the way to its function."""

from collections.abc import Callable
from enum import Enum, StrEnum
from functools import wraps
from typing import Annotated, Any

import typer

from heimdall import __version__, cli
from heimdall.base.errors import UsageError
from heimdall.base.loading import load
from heimdall.cli import hot
from heimdall.cli.views import output
from heimdall.known.hosts import HOSTS, NOTE_HOSTS

# mypy follows an enum only where its members are written out.
HostName = StrEnum("HostName", list(HOSTS))  # type: ignore[misc]
NoteHostName = StrEnum("NoteHostName", list(NOTE_HOSTS))  # type: ignore[misc]
Declaration = Callable[..., None]
AllRepos = Annotated[bool, typer.Option("--all-repos", help="Every repository that the hook or a host has seen.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def new_app(summary: str | None = None, epilog: str | None = None) -> typer.Typer:
    return typer.Typer(
        help=summary,
        epilog=epilog,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def examples(*commands: str) -> str:
    """A help epilog. The `\\b` line stops the commands from being wrapped into one paragraph."""
    return "\b\nExamples:\n" + "\n".join(f"  {command}" for command in commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        output.say(f"{cli.program} {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
]


def runs(
    function: Callable[..., int], order: str = hot.ANYWHERE, misplaced: str = "", **fixed: str
) -> Callable[[Declaration], Declaration]:
    """Have a signature run `function`, with its parameters and `fixed` as keywords, and exit with what that returns.

    A group's function runs only when no verb follows. With a verb, its options are the usage error `misplaced`.
    """

    def decorate(declaration: Declaration) -> Declaration:
        @wraps(declaration)
        def command(context: typer.Context | None = None, version: bool = False, **options: Any) -> None:
            if not (context and context.invoked_subcommand):
                keywords = {name: plain(value) for name, value in options.items()}
                raise typer.Exit(load(name_of(function))(**keywords, **fixed))
            if any(value not in (None, False) for value in options.values()):
                raise UsageError(misplaced.format(verb=context.invoked_subcommand))

        command.__dict__["runs"] = name_of(function), order, fixed
        return command

    return decorate


def name_of(function: Callable[..., object]) -> str:
    return f"{function.__module__}:{function.__name__}"


def plain(value: object) -> object:
    return value.value if isinstance(value, Enum) else value

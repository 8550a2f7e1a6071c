"""What every Typer app shares: `-h`, `--version`, and plain help and errors."""

from typing import Annotated

import typer

from heimdall import __version__
from heimdall.base.errors import UsageError
from heimdall.cli.views import output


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
        output.say(f"{output.program} {__version__}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
]


def only_one(modes: dict[str, bool]) -> str | None:
    """The mode that was asked for, if any. Two at once are a usage error."""
    chosen = [name for name, is_chosen in modes.items() if is_chosen]
    if len(chosen) > 1:
        raise UsageError(f"{' and '.join(chosen)} cannot be combined; choose one (see --help)")
    return chosen[0] if chosen else None

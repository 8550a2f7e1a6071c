"""The verbs of `heimdall-memory core`, with their help."""

from functools import partial
from typing import Annotated

import typer

from heimdall.cli.memory import showing, writing
from heimdall.cli.memory.call import Call
from heimdall.cli.memory.free_text import FreeTextCommand
from heimdall.cli.memory.parameters import Db, Json, Session, Text, verb_examples
from heimdall.cli.typer_app import new_app
from heimdall.memory import core

app = new_app(
    "Keep small named notes of a session's working state.",
    verb_examples('core set my-task goal "Ship the retry fix"', "core show my-task"),
)
verb = partial(app.command, cls=FreeTextCommand)

NoteName = Annotated[str, typer.Argument(metavar="NAME", help="The note's name.")]


@verb(
    "set",
    help=f"Write a note. Beyond {core.BUDGET_CHARS:,} characters a session, the oldest are paged out to recall.",
    epilog=verb_examples('core set my-task goal "Ship the retry fix"'),
)
def core_set(session: Session, name: NoteName, text: Text, db: Db = None, as_json: Json = False) -> None:
    writing.core_set(Call(db, as_json), session, name, text)


@verb("show", epilog=verb_examples("core show my-task"))
def core_show(
    session: Annotated[str | None, typer.Argument(metavar="SESSION", help="Only this session's notes.")] = None,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Only this note.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show notes, newest first."""
    showing.core_show(Call(db, as_json), session, name)


@verb("drop", epilog=verb_examples("core drop my-task goal"))
def core_drop(session: Session, name: NoteName, db: Db = None, as_json: Json = False) -> None:
    """Discard a note."""
    writing.core_drop(Call(db, as_json), session, name)

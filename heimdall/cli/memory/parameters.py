"""What the declarations of the verbs share."""

from typing import Annotated

import typer

from heimdall.cli.typer_app import examples

Db = Annotated[str | None, typer.Option("--db", metavar="FILE", help="The store, in place of the project's memory.db.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Session = Annotated[str, typer.Argument(metavar="SESSION", help="The session's id.")]
Text = Annotated[str, typer.Argument(metavar="TEXT", help="Any text, or - to read it from stdin.")]


def verb_examples(*arguments: str) -> str:
    return examples(*(f"heimdall-memory {words}" for words in arguments))

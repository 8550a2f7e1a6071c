"""The verbs that clean, check, move or serve a whole store, with their help."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from heimdall.base.errors import HeimdallError
from heimdall.base.text import shell_join
from heimdall.cli.memory import transferring, upkeep
from heimdall.cli.memory.call import Call
from heimdall.cli.memory.parameters import Db, Json, verb_examples
from heimdall.cli.typer_app import new_app

app = new_app()


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    MARKDOWN = "markdown"


class Forgettable(StrEnum):
    INSIGHT = "insight"
    INTERACTION = "interaction"
    SESSION = "session"
    PREFERENCE = "preference"
    ENTITY = "entity"
    RELATIONSHIP = "relationship"


@app.command(epilog=verb_examples("forget insight 12", "forget session my-task"))
def forget(
    what: Annotated[
        Forgettable, typer.Argument(metavar="KIND", case_sensitive=False, help=f"One of {', '.join(Forgettable)}.")
    ],
    key: Annotated[str, typer.Argument(metavar="ID", help="Its id, or a preference's key or an entity's name.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Erase a row or a session, and all derived from it."""
    upkeep.forget(Call(db, as_json), what.value, key)


@app.command(epilog=verb_examples("prune --older-than 90d --dry-run"))
def prune(
    older_than: Annotated[str, typer.Option(metavar="AGE", help="An age such as 12h, 90d or 2w, or a date.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only count them.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Drop old interactions. Insights are never pruned."""
    upkeep.prune(Call(db, as_json), older_than, dry_run)


@app.command(epilog=verb_examples("check", "check --rebuild"))
def check(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Rebuild the search index and compact the file.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Verify the file and its search index."""
    upkeep.check(Call(db, as_json), rebuild)


@app.command(epilog=verb_examples("export > memory.jsonl", "export --format markdown memory.md"))
def export(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Where to write; - is stdout.")] = "-",
    form: Annotated[
        ExportFormat, typer.Option("--format", case_sensitive=False, help="Only jsonl can be imported.")
    ] = ExportFormat.JSONL,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Write everything as JSON Lines, or as Markdown."""
    transferring.export(Call(db, as_json), file, form is ExportFormat.MARKDOWN)


@app.command("import", epilog=verb_examples("import teammate.jsonl", "import .qwen/memory"))
def import_path(
    source: Annotated[
        str, typer.Argument(metavar="FILE", help="An export, an MCP memory.jsonl, a folder of notes, or - for stdin.")
    ],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Merge a file or a folder of notes, all or nothing."""
    transferring.import_path(Call(db, as_json), source)


@app.command(epilog=verb_examples("mcp"))
def mcp(db: Db = None, as_json: Annotated[bool, typer.Option("--json", help="MCP is JSON already.")] = False) -> None:
    """Serve the memory to an MCP client over stdio."""
    try:
        from heimdall.cli.memory.mcp_server import serve
    except ImportError as error:
        raise HeimdallError(
            f"the MCP server needs the mcp package, 2.1 or later ({error}); install Heimdall with its `mcp` extra, "
            f"or run: {shell_join(sys.executable, '-m', 'pip', 'install', 'mcp>=2.1')}"
        ) from error
    serve(Call(Call(db, as_json).path, as_json))

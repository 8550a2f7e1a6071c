"""The verbs of `heimdall-memory`, with their help."""

import sys
from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from heimdall.base.errors import HeimdallError
from heimdall.base.text import shell_join
from heimdall.cli.memory import searching, showing, transferring, upkeep, writing
from heimdall.cli.memory.call import Call
from heimdall.cli.memory.free_text import FreeTextCommand, VerbGroup
from heimdall.cli.typer_app import Version, examples, new_app
from heimdall.memory import brief, core, records


def _examples(*arguments: str) -> str:
    return examples(*(f"heimdall-memory {words}" for words in arguments))


app = new_app(
    "Memory for coding agents, in one SQLite file: core notes, searchable history and a graph. "
    "Every verb takes --db FILE and --json. Every error exits 1.",
    _examples(
        "start my-task",
        'add-insight my-task sre "The mesh needs its OTLP ports set first" 4.5',
        'query "why does the mesh not start?"',
        "complete my-task",
    ),
)
core_app = new_app(
    "Keep small named notes of a session's working state.",
    _examples('core set my-task goal "Ship the retry fix"', "core show my-task"),
)
verb = partial(app.command, cls=FreeTextCommand)
core_verb = partial(core_app.command, cls=FreeTextCommand)

Db = Annotated[str | None, typer.Option("--db", metavar="FILE", help="The store, in place of the project's memory.db.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Session = Annotated[str, typer.Argument(metavar="SESSION", help="The session's id.")]
NoteName = Annotated[str, typer.Argument(metavar="NAME", help="The note's name.")]
Text = Annotated[str, typer.Argument(metavar="TEXT", help="Any text, or - to read it from stdin.")]
Limit = Annotated[str, typer.Option(metavar="N", help="Show at most this many.")]
Category = Annotated[str | None, typer.Option(metavar="NAME", help="Only insights of this category.")]
InSession = Annotated[str | None, typer.Option("--session", metavar="ID", help="Only rows of this session.")]
Since = Annotated[
    str | None, typer.Option(metavar="WHEN", help="Only from this UTC date or time, or an age such as 7d.")
]
Until = Annotated[str | None, typer.Option(metavar="WHEN", help="Only up to and including this date, time or age.")]
History = Annotated[bool, typer.Option("--history", help="Include superseded insights.")]


class Drawing(StrEnum):
    TREE = "tree"
    MERMAID = "mermaid"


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


@app.callback(cls=VerbGroup)
def memory(version: Version = False) -> None:
    pass


@verb(epilog=_examples("init"))
def init(db: Db = None, as_json: Json = False) -> None:
    """Create the store, or bring an older one up to date."""
    writing.init(Call(db, as_json))


@verb(epilog=_examples("start default_session"))
def start(session: Session, db: Db = None, as_json: Json = False) -> None:
    """Start or resume a session, and print the brief."""
    writing.start(Call(db, as_json), session)


@verb(epilog=_examples("complete default_session"))
def complete(session: Session, db: Db = None, as_json: Json = False) -> None:
    """Close a session, and read its new rows into the graph."""
    writing.complete(Call(db, as_json), session)


@verb(epilog=_examples('add-interaction my-task "Why is CI red?" "The lock file is stale." 120'))
def add_interaction(
    session: Session,
    request: Annotated[str, typer.Argument(metavar="REQUEST", help="What was asked, or - for stdin.")],
    response: Annotated[str, typer.Argument(metavar="RESPONSE", help="What was answered, or - for stdin.")],
    tokens: Annotated[str, typer.Argument(metavar="TOKENS", help="Tokens used.")] = "0",
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Log one exchange."""
    writing.add_interaction(Call(db, as_json), session, request, response, tokens)


@verb(epilog=_examples('add-insight my-task architecture "Sessions live in Redis" 4'))
def add_insight(
    session: Session,
    category: Annotated[str, typer.Argument(metavar="CATEGORY", help=f"One of {', '.join(records.CATEGORIES)}.")],
    text: Text,
    score: Annotated[str, typer.Argument(metavar="SCORE", help="Its impact: higher matters more.")] = "1.0",
    supersedes: Annotated[str | None, typer.Option(metavar="ID", help="Retire this earlier insight.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Store a lesson or decision; point out similar ones."""
    writing.add_insight(Call(db, as_json), session, category, text, score, supersedes=supersedes)


@verb(epilog=_examples("supersede 12 31"))
def supersede(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The id of the insight to retire.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The id of the one that replaces it.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Retire an insight in favour of one already stored."""
    writing.supersede(Call(db, as_json), old, new)


@verb(epilog=_examples("query terraform", 'query "why do deploys time out?" --category sre --since 30d'))
def query(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="Words, a question or a substring; - for stdin.")],
    limit: Limit = searching.QUERY_LIMIT,
    category: Category = None,
    session: InSession = None,
    since: Since = None,
    until: Until = None,
    history: History = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Search insights."""
    narrowing = {"category": category, "session": session, "since": since, "until": until}
    searching.query(Call(db, as_json), *text, limit=limit, history=history, **narrowing)


@verb(epilog=_examples('recall "what did we decide about caching?"', "recall --batch --limit 5 < questions.txt"))
def recall(
    text: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Words or a question; - for stdin.")] = None,
    batch: Annotated[bool, typer.Option("--batch", help="Answer each line of stdin with one JSON line.")] = False,
    limit: Limit = searching.RECALL_LIMIT,
    category: Category = None,
    session: InSession = None,
    since: Since = None,
    until: Until = None,
    history: History = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Search insights and interactions; show related facts."""
    narrowing = {"category": category, "session": session, "since": since, "until": until}
    searching.recall(Call(db, as_json), *text or (), limit=limit, history=history, batch=batch, **narrowing)


@verb(epilog=_examples("context", "context --budget 1500 deployment"))
def context(
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Pick the insights that bear on this.")] = "",
    budget: Annotated[str, typer.Option(metavar="CHARS", help="The most to print.")] = str(brief.DEFAULT_BUDGET_CHARS),
    session: Annotated[str | None, typer.Option(metavar="ID", help="Put this session's core notes first.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Print the brief: core notes, preferences, top insights."""
    showing.context(Call(db, as_json), topic, budget=budget, session=session)


@verb(epilog=_examples("query-graph Redis --depth 2", "query-graph Redis --format mermaid"))
def query_graph(
    entity: Annotated[str, typer.Argument(metavar="ENTITY", help="An entity's name, or part of it.")],
    depth: Annotated[str, typer.Option(metavar="N", help="How many edges away to go.")] = "1",
    drawing: Annotated[Drawing, typer.Option("--format", case_sensitive=False, help="How to draw it.")] = Drawing.TREE,
    limit: Limit = showing.GRAPH_LIMIT,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Draw what an entity is connected to."""
    showing.query_graph(Call(db, as_json), entity, depth=depth, limit=limit, mermaid=drawing is Drawing.MERMAID)


@verb(epilog=_examples('relate "Billing Service" depends_on Redis'))
def relate(
    source: Annotated[str, typer.Argument(metavar="A", help="The entity that the edge starts from.")],
    predicate: Annotated[str, typer.Argument(metavar="PREDICATE", help="Such as requires, uses or depends_on.")],
    target: Annotated[str, typer.Argument(metavar="B", help="The entity that it points to.")],
    session: Annotated[str, typer.Option(metavar="ID", help="The session it belongs to.")] = records.DEFAULT_SESSION,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Add an edge to the graph by hand."""
    writing.relate(Call(db, as_json), source, predicate, target, session)


@verb(epilog=_examples("set-preference package_manager pnpm"))
def set_preference(
    key: Annotated[str, typer.Argument(metavar="KEY", help="The preference's name.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help="Any text, or - to read it from stdin.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Set a preference, which `complete` never overwrites."""
    writing.set_preference(Call(db, as_json), key, value)


@verb(epilog=_examples("query-preferences"))
def query_preferences(db: Db = None, as_json: Json = False) -> None:
    """List the preferences."""
    showing.query_preferences(Call(db, as_json))


@verb(epilog=_examples("recent 48"))
def recent(
    hours: Annotated[str, typer.Argument(metavar="HOURS", help="How far back to look.")] = "24",
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show the latest insights and interactions."""
    showing.recent(Call(db, as_json), hours)


@verb("summary", help="The same as stats.", epilog=_examples("summary"))
@verb(epilog=_examples("stats --json"))
def stats(db: Db = None, as_json: Json = False) -> None:
    """Count what the store holds."""
    showing.stats(Call(db, as_json))


@core_verb(
    "set",
    help=f"Write a note. Beyond {core.BUDGET_CHARS:,} characters a session, the oldest are paged out to recall.",
    epilog=_examples('core set my-task goal "Ship the retry fix"'),
)
def core_set(session: Session, name: NoteName, text: Text, db: Db = None, as_json: Json = False) -> None:
    writing.core_set(Call(db, as_json), session, name, text)


@core_verb("show", epilog=_examples("core show my-task"))
def core_show(
    session: Annotated[str | None, typer.Argument(metavar="SESSION", help="Only this session's notes.")] = None,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Only this note.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show notes, newest first."""
    showing.core_show(Call(db, as_json), session, name)


@core_verb("drop", epilog=_examples("core drop my-task goal"))
def core_drop(session: Session, name: NoteName, db: Db = None, as_json: Json = False) -> None:
    """Discard a note."""
    writing.core_drop(Call(db, as_json), session, name)


app.add_typer(core_app, name="core", cls=VerbGroup)


@app.command(epilog=_examples("forget insight 12", "forget session my-task"))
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


@app.command(epilog=_examples("prune --older-than 90d --dry-run"))
def prune(
    older_than: Annotated[str, typer.Option(metavar="AGE", help="An age such as 12h, 90d or 2w, or a date.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only count them.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Drop old interactions. Insights are never pruned."""
    upkeep.prune(Call(db, as_json), older_than, dry_run)


@app.command(epilog=_examples("check", "check --rebuild"))
def check(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Rebuild the search index and compact the file.")] = False,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Verify the file and its search index."""
    upkeep.check(Call(db, as_json), rebuild)


@app.command(epilog=_examples("export > memory.jsonl", "export --format markdown memory.md"))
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


@app.command("import", epilog=_examples("import teammate.jsonl", "import .qwen/memory"))
def import_path(
    source: Annotated[
        str, typer.Argument(metavar="FILE", help="An export, an MCP memory.jsonl, a folder of notes, or - for stdin.")
    ],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Merge a file or a folder of notes, all or nothing."""
    transferring.import_path(Call(db, as_json), source)


@app.command(epilog=_examples("mcp"))
def mcp(db: Db = None, as_json: Annotated[bool, typer.Option("--json", help="MCP is JSON already.")] = False) -> None:
    """Serve the memory to an MCP client over stdio."""
    try:
        from heimdall.cli.memory.mcp_server import serve
    except ImportError as error:
        raise HeimdallError(
            f"the MCP server needs the mcp package, 2.0 or later ({error}); install Heimdall with its `mcp` extra, "
            f"or run: {shell_join(sys.executable, '-m', 'pip', 'install', 'mcp>=2.0')}"
        ) from error
    serve(Call(Call(db, as_json).path, as_json))

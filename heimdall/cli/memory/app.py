"""`heimdall-memory` and its everyday verbs, with their help."""

from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from heimdall.cli.memory import core_app, searching, showing, upkeep_app, writing
from heimdall.cli.memory.call import Call
from heimdall.cli.memory.free_text import FreeTextCommand, VerbGroup
from heimdall.cli.memory.parameters import Db, Json, Session, Text, verb_examples
from heimdall.cli.typer_app import Version, new_app
from heimdall.memory import brief, records

app = new_app(
    "Memory for coding agents, in one SQLite file: core notes, searchable history and a graph. "
    "Every verb takes --db FILE and --json. Every error exits 1.",
    verb_examples(
        "start my-task",
        'add-insight my-task sre "The mesh needs its OTLP ports set first" 4.5',
        'query "why does the mesh not start?"',
        "complete my-task",
    ),
)
verb = partial(app.command, cls=FreeTextCommand)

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


@app.callback(cls=VerbGroup)
def memory(version: Version = False) -> None:
    pass


@verb(epilog=verb_examples("init"))
def init(db: Db = None, as_json: Json = False) -> None:
    """Create the store, or bring an older one up to date."""
    writing.init(Call(db, as_json))


@verb(epilog=verb_examples("start default_session"))
def start(session: Session, db: Db = None, as_json: Json = False) -> None:
    """Start or resume a session, and print the brief."""
    writing.start(Call(db, as_json), session)


@verb(epilog=verb_examples("complete default_session"))
def complete(session: Session, db: Db = None, as_json: Json = False) -> None:
    """Close a session, and read its new rows into the graph."""
    writing.complete(Call(db, as_json), session)


@verb(epilog=verb_examples('add-interaction my-task "Why is CI red?" "The lock file is stale." 120'))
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


@verb(epilog=verb_examples('add-insight my-task architecture "Sessions live in Redis" 4'))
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


@verb(epilog=verb_examples("supersede 12 31"))
def supersede(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The id of the insight to retire.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The id of the one that replaces it.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Retire an insight in favour of one already stored."""
    writing.supersede(Call(db, as_json), old, new)


@verb(epilog=verb_examples("query terraform", 'query "why do deploys time out?" --category sre --since 30d'))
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


@verb(epilog=verb_examples('recall "what did we decide about caching?"', "recall --batch --limit 5 < questions.txt"))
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


@verb(epilog=verb_examples("context", "context --budget 1500 deployment"))
def context(
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Pick the insights that bear on this.")] = "",
    budget: Annotated[str, typer.Option(metavar="CHARS", help="The most to print.")] = str(brief.DEFAULT_BUDGET_CHARS),
    session: Annotated[str | None, typer.Option(metavar="ID", help="Put this session's core notes first.")] = None,
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Print the brief: core notes, preferences, top insights."""
    showing.context(Call(db, as_json), topic, budget=budget, session=session)


@verb(epilog=verb_examples("query-graph Redis --depth 2", "query-graph Redis --format mermaid"))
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


@verb(epilog=verb_examples('relate "Billing Service" depends_on Redis'))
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


@verb(epilog=verb_examples("set-preference package_manager pnpm"))
def set_preference(
    key: Annotated[str, typer.Argument(metavar="KEY", help="The preference's name.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help="Any text, or - to read it from stdin.")],
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Set a preference, which `complete` never overwrites."""
    writing.set_preference(Call(db, as_json), key, value)


@verb(epilog=verb_examples("query-preferences"))
def query_preferences(db: Db = None, as_json: Json = False) -> None:
    """List the preferences."""
    showing.query_preferences(Call(db, as_json))


@verb(epilog=verb_examples("recent 48"))
def recent(
    hours: Annotated[str, typer.Argument(metavar="HOURS", help="How far back to look.")] = "24",
    db: Db = None,
    as_json: Json = False,
) -> None:
    """Show the latest insights and interactions."""
    showing.recent(Call(db, as_json), hours)


@verb("summary", help="The same as stats.", epilog=verb_examples("summary"))
@verb(epilog=verb_examples("stats --json"))
def stats(db: Db = None, as_json: Json = False) -> None:
    """Count what the store holds."""
    showing.stats(Call(db, as_json))


app.add_typer(upkeep_app.app)
app.add_typer(core_app.app, name="core", cls=VerbGroup)

"""`heimdall-memory` and its verbs, with their help."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

import typer
from typer.core import TyperGroup

from heimdall.cli import hot
from heimdall.cli.memory.call import run_verb
from heimdall.cli.memory.free_text import in_plain_order
from heimdall.cli.memory.verbs import recovery, searching, showing, transferring, upkeep, why, writing
from heimdall.cli.typer_app import Declaration, Json, Version, examples, name_of, new_app, runs
from heimdall.memory import brief, core, records
from heimdall.memory.schema.text_tables import DEFAULT_IMPACT
from heimdall.settings import DEFAULT_SESSION


def _examples(*calls: str) -> str:
    return examples(*(f"heimdall-memory {call}" for call in calls))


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
app.add_typer(core_app, name="core")

Db = Annotated[str | None, typer.Option("--db", metavar="FILE", help="The store, in place of the project's memory.db.")]
Session = Annotated[str, typer.Argument(metavar="SESSION", help="The session's id.")]
Text = Annotated[str, typer.Argument(metavar="TEXT", help="Any text, or - to read it from stdin.")]
NoteName = Annotated[str, typer.Argument(metavar="NAME", help="The note's name.")]
Limit = Annotated[str, typer.Option(metavar="N", help="Show at most this many.")]
Category = Annotated[str | None, typer.Option(metavar="NAME", help="Only insights of this category.")]
InSession = Annotated[str | None, typer.Option("--session", metavar="ID", help="Only rows of this session.")]
Since = Annotated[
    str | None, typer.Option(metavar="WHEN", help="Only from this UTC date or time, or an age such as 7d.")
]
Until = Annotated[str | None, typer.Option(metavar="WHEN", help="Only up to and including this date, time or age.")]
History = Annotated[bool, typer.Option("--history", help="Include superseded insights.")]
Global = Annotated[bool, typer.Option("--global", help="A preference that holds in every project.")]
InsightId = Annotated[str, typer.Argument(metavar="ID", help="The insight's id.")]
Showable = Literal["insight", "interaction"]
Drawing = Literal["tree", "mermaid"]
ExportFormat = Literal["jsonl", "markdown"]
Forgettable = Literal["insight", "interaction", "session", "preference", "entity", "relationship"]
_FORGETTABLE = ", ".join(get_args(Forgettable))


class VerbGroup(TyperGroup):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, in_plain_order(args))


@app.callback(cls=VerbGroup)
def memory(version: Version = False) -> None: ...


def _every_verb(db: Db = None, as_json: Json = False) -> None: ...


def verb(
    function: Callable[..., None], *calls: str, order: str = hot.AMID_FREE_TEXT, help: str | None = None
) -> Callable[[Declaration], Declaration]:
    """Declare the verb that these example `calls` name. It takes `--db` and `--json` besides its own parameters."""
    first, second, *_ = *calls[0].split(), ""
    group, name = (core_app, second) if first == "core" else (app, first)

    def declare(declaration: Declaration) -> Declaration:
        parameters = {**inspect.signature(declaration).parameters}
        parameters = parameters | inspect.signature(_every_verb).parameters | parameters
        command = runs(run_verb, order, verb=name_of(function))(declaration)
        command.__dict__["__signature__"] = inspect.Signature(list(parameters.values()))
        group.command(name, help=help, epilog=_examples(*calls))(command)
        return declaration

    return declare


@verb(writing.init, "init")
def init() -> None:
    """Create the store, or bring an older one up to date."""


@verb(writing.start, "start default_session")
def start(session: Session) -> None:
    """Start or resume a session, and print the brief."""


@verb(writing.complete, "complete default_session")
def complete(session: Session) -> None:
    """Close a session, and read its new rows into the graph."""


@verb(writing.add_interaction, 'add-interaction my-task "Why is CI red?" "The lock file is stale." 120')
def add_interaction(
    session: Session,
    request: Annotated[str, typer.Argument(metavar="REQUEST", help="What was asked, or - for stdin.")],
    response: Annotated[str, typer.Argument(metavar="RESPONSE", help="What was answered, or - for stdin.")],
    tokens: Annotated[str, typer.Argument(metavar="TOKENS", help="Tokens used.")] = "0",
) -> None:
    """Log one exchange."""


@verb(writing.add_insight, 'add-insight my-task architecture "Sessions live in Redis" 4')
def add_insight(
    session: Session,
    category: Annotated[str, typer.Argument(metavar="CATEGORY", help=f"One of {', '.join(records.CATEGORIES)}.")],
    text: Text,
    score: Annotated[str, typer.Argument(metavar="SCORE", help="Its impact: higher matters more.")] = str(
        DEFAULT_IMPACT
    ),
    supersedes: Annotated[str | None, typer.Option(metavar="ID", help="Retire this earlier insight.")] = None,
) -> None:
    """Store a lesson or decision; point out similar ones."""


@verb(writing.supersede, "supersede 12 31")
def supersede(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The id of the insight to retire.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The id of the one that replaces it.")],
) -> None:
    """Retire an insight in favour of one already stored."""


@verb(writing.correct, 'correct 12 "Sessions live in Postgres"')
def correct(insight: InsightId, text: Text) -> None:
    """Replace an insight's text, or a lesson's fix."""


@verb(writing.retire, "retire 12", order=hot.ANYWHERE)
def retire(insight: InsightId) -> None:
    """Stop an insight from coming up; it stays as history."""


@verb(searching.query, "query terraform", 'query "why do deploys time out?" --category sre --since 30d')
def query(
    text: Annotated[list[str], typer.Argument(metavar="TEXT", help="Words, a question or a substring; - for stdin.")],
    limit: Limit = "20",
    category: Category = None,
    session: InSession = None,
    since: Since = None,
    until: Until = None,
    history: History = False,
) -> None:
    """Search insights."""


@verb(searching.recall, 'recall "what did we decide about caching?"', "recall --batch --limit 5 < questions.txt")
def recall(
    text: Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Words or a question; - for stdin.")] = None,
    batch: Annotated[bool, typer.Option("--batch", help="Answer each line of stdin with one JSON line.")] = False,
    limit: Limit = "10",
    budget: Annotated[str, typer.Option(metavar="CHARS", help="The most to print.")] = str(searching.BUDGET_CHARS),
    category: Category = None,
    session: InSession = None,
    since: Since = None,
    until: Until = None,
    history: History = False,
) -> None:
    """Search insights and interactions; show related facts."""


@verb(showing.show, "show interaction 12", order=hot.ANYWHERE)
def show(
    what: Annotated[Showable, typer.Argument(metavar="KIND", case_sensitive=False, help="insight or interaction.")],
    key: Annotated[str, typer.Argument(metavar="ID", help="Its id.")],
) -> None:
    """Print a whole insight or interaction."""


@verb(why.why, "why", "why --limit 1", order=hot.ANYWHERE)
def why_added(
    limit: Annotated[str, typer.Option(metavar="N", help="How many sessions to show.")] = "3",
    session: Annotated[str | None, typer.Option(metavar="ID", help="Only this session.")] = None,
) -> None:
    """Show what the hook told the last sessions, and why."""


@verb(showing.context, "context", "context --budget 1500 deployment")
def context(
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Pick the insights that bear on this.")] = "",
    budget: Annotated[str, typer.Option(metavar="CHARS", help="The most to print.")] = str(brief.DEFAULT_BUDGET_CHARS),
    session: Annotated[str | None, typer.Option(metavar="ID", help="Put this session's core notes first.")] = None,
) -> None:
    """Print the brief: core notes, preferences, top insights."""


@verb(showing.query_graph, "query-graph Redis --depth 2", "query-graph Redis --format mermaid")
def query_graph(
    entity: Annotated[str, typer.Argument(metavar="ENTITY", help="An entity's name, or part of it.")],
    depth: Annotated[str, typer.Option(metavar="N", help="How many edges away to go.")] = "1",
    form: Annotated[Drawing, typer.Option("--format", case_sensitive=False, help="How to draw it.")] = "tree",
    limit: Limit = showing.GRAPH_LIMIT,
) -> None:
    """Draw what an entity is connected to."""


@verb(writing.relate, 'relate "Billing Service" depends_on Redis')
def relate(
    source: Annotated[str, typer.Argument(metavar="A", help="The entity that the edge starts from.")],
    predicate: Annotated[str, typer.Argument(metavar="PREDICATE", help="Such as requires, uses or depends_on.")],
    target: Annotated[str, typer.Argument(metavar="B", help="The entity that it points to.")],
    session: Annotated[str, typer.Option(metavar="ID", help="The session it belongs to.")] = DEFAULT_SESSION,
) -> None:
    """Add an edge to the graph by hand."""


@verb(writing.set_preference, "set-preference package_manager pnpm", "set-preference --global units metric")
def set_preference(
    key: Annotated[str, typer.Argument(metavar="KEY", help="The preference's name.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help="Any text, or - to read it from stdin.")],
    is_global: Global = False,
) -> None:
    """Set a preference, which `complete` never overwrites."""


@verb(showing.query_preferences, "query-preferences")
def query_preferences() -> None:
    """List the preferences."""


@verb(showing.recent, "recent 48")
def recent(hours: Annotated[str, typer.Argument(metavar="HOURS", help="How far back to look.")] = "24") -> None:
    """Show the latest insights and interactions."""


@verb(showing.stats, "summary", help="The same as stats.")
@verb(showing.stats, "stats --json")
def stats() -> None:
    """Count what the store holds."""


@verb(upkeep.forget, "forget insight 12", "forget session my-task", order=hot.ANYWHERE)
def forget(
    what: Annotated[Forgettable, typer.Argument(metavar="KIND", case_sensitive=False, help=f"One of {_FORGETTABLE}.")],
    key: Annotated[str, typer.Argument(metavar="ID", help="Its id, or a preference's key or an entity's name.")],
    is_global: Global = False,
) -> None:
    """Erase a row or a session, and all derived from it."""


@verb(upkeep.prune, "prune --older-than 90d --dry-run", order=hot.ANYWHERE)
def prune(
    older_than: Annotated[str, typer.Option(metavar="AGE", help="An age such as 12h, 90d or 2w, or a date.")],
    dry_run: Annotated[bool, typer.Option("--dry-run", "-n", help="Only count them.")] = False,
) -> None:
    """Drop old interactions. Insights are never pruned."""


@verb(recovery.restore, "restore", "restore --dismiss", order=hot.ANYWHERE)
def restore(
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Merge nothing, and stop pointing the copy out.")] = False,
) -> None:
    """Merge the store's copy back, as after `git clean`."""


@verb(recovery.erase, "erase", "erase --yes", order=hot.ANYWHERE)
def erase(yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False) -> None:
    """Delete the store, its copy and all waiting writes."""


@verb(upkeep.check, "check", "check --rebuild", order=hot.ANYWHERE)
def check(
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Rebuild the search index and compact the file.")] = False,
) -> None:
    """Verify the file and its search index."""


@verb(transferring.export, "export > memory.jsonl", "export --format markdown memory.md", order=hot.ANYWHERE)
def export(
    file: Annotated[str, typer.Argument(metavar="FILE", help="Where to write; - is stdout.")] = "-",
    form: Annotated[
        ExportFormat, typer.Option("--format", case_sensitive=False, help="Only jsonl can be imported.")
    ] = "jsonl",
) -> None:
    """Write everything as JSON Lines, or as Markdown."""


@verb(
    transferring.import_path, "import teammate.jsonl", "import .qwen/memory", "import --transcripts", order=hot.ANYWHERE
)
def import_path(
    source: Annotated[
        str | None,
        typer.Argument(metavar="FILE", help="An export, an MCP memory.jsonl, a folder of notes, or - for stdin."),
    ] = None,
    transcripts: Annotated[
        bool, typer.Option("--transcripts", help="This project's earlier sessions, from every host.")
    ] = False,
) -> None:
    """Merge a file, a folder of notes, or past sessions."""


@verb(transferring.mcp, "mcp", order=hot.ANYWHERE)
def mcp(db: Db = None, as_json: Annotated[bool, typer.Option("--json", help="MCP is JSON already.")] = False) -> None:
    """Serve the memory to an MCP client over stdio."""


@verb(
    writing.core_set,
    'core set my-task goal "Ship the retry fix"',
    help=f"Write a note. Beyond {core.BUDGET_CHARS:,} characters a session, the oldest are paged out to recall.",
)
def core_set(session: Session, name: NoteName, text: Text) -> None: ...


@verb(showing.core_show, "core show my-task")
def core_show(
    session: Annotated[str | None, typer.Argument(metavar="SESSION", help="Only this session's notes.")] = None,
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Only this note.")] = None,
) -> None:
    """Show notes, newest first."""


@verb(writing.core_drop, "core drop my-task goal")
def core_drop(session: Session, name: NoteName) -> None:
    """Discard a note."""

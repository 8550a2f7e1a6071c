"""The memory as tools for an MCP client, over stdio."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from heimdall import __version__, settings
from heimdall.base.errors import HeimdallError
from heimdall.base.text import printable, shorten
from heimdall.cli.memory import drawing
from heimdall.cli.memory.budget import Budget
from heimdall.cli.memory.call import SPOOLED, Call, SpooledError, check_settings, update_index
from heimdall.cli.memory.verbs import searching, showing, writing
from heimdall.memory import brief, records
from heimdall.memory.consolidation import consolidate
from heimdall.memory.graph.read import neighbourhood
from heimdall.memory.recalled import WRAPPER_CHARS, wrap_recalled
from heimdall.memory.schema.text_tables import DEFAULT_IMPACT
from heimdall.memory.search.filters import Filters

_INSTRUCTIONS = (
    "This project's memory across sessions. Call recall before a task, to find earlier decisions and lessons. "
    "Call add_insight after one, for each decision or lesson worth keeping."
)
_MOST_ROWS_TO_READ = 100
_LEAST_BUDGET = 500
_LINE_CHARS = 1200
_MORE = "More matched than is shown; name the entity in full, or lower the depth."
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)


def serve(call: Call, project_folder: str) -> None:
    """Returns when the client closes stdin. The store is open only during a call."""
    server = MCPServer("heimdall-memory", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")

    @server.tool(annotations=_READS, structured_output=False)
    def recall(
        query: Annotated[str, Field(description="Words or a whole question.")],
        limit: Annotated[int, Field(ge=1, le=100)] = 10,
        category: Annotated[str | None, Field(description="Only insights of this category.")] = None,
        budget: Annotated[
            int, Field(ge=_LEAST_BUDGET, le=showing.MAX_BUDGET, description="Characters.")
        ] = searching.BUDGET_CHARS,
    ) -> str:
        """Search stored insights and past exchanges: the best passages first, then related facts from the graph."""
        with _as_tool_error(), call.read_with_prompts() as db:
            return _recalled(
                searching.recall_answer(db, query, limit, Filters(category)).passages(budget - WRAPPER_CHARS)
            )

    @server.tool(annotations=_ADDS, structured_output=False)
    def add_insight(
        category: Annotated[str, Field(description=f"One of {', '.join(records.CATEGORIES)}.")],
        text: Annotated[str, Field(description="One decision or lesson, clear without this conversation.")],
        impact_score: Annotated[float, Field(description="From 1 (minor) to 5 (critical).")] = DEFAULT_IMPACT,
        supersedes: Annotated[int | None, Field(ge=0, description="The id of an insight that this replaces.")] = None,
        session_id: str = settings.DEFAULT_SESSION,
    ) -> str:
        """Store an insight. The answer names earlier ones that it repeats or may contradict."""
        with _as_tool_error():
            settings.read_config_again()  # A repair must not need a restart.
            check_settings(mutating=True)
            try:
                row_id, similar = writing.capture(call, session_id, category, text, impact_score, supersedes)
            except SpooledError:
                return SPOOLED
            # No hook completes this session, so its facts would otherwise never reach the graph.
            with call.write() as db:
                consolidate(db, session_id, max_rows=_MOST_ROWS_TO_READ)
        lines = [*writing.captured_lines(row_id, supersedes, similar), writing.category_warning(category)]
        return "\n".join(map(_line, filter(None, lines)))

    @server.tool(annotations=_READS, structured_output=False)
    def query_graph(
        entity: Annotated[str, Field(description="An entity's name, or part of it.")],
        depth: Annotated[int, Field(ge=1, le=showing.MAX_DEPTH)] = 1,
    ) -> str:
        """Show what a service, tool or file requires, uses or impacts, and which row says so."""
        with _as_tool_error(), call.read() as db:
            found = neighbourhood(db, entity, depth, int(showing.GRAPH_LIMIT))
        lines = list(map(_line, drawing.tree(found) or [drawing.no_match(entity)]))
        kept = Budget().first_lines(lines, searching.BUDGET_CHARS - WRAPPER_CHARS - len(_MORE))
        return _recalled([*kept, _MORE] if found.more or len(kept) < len(lines) else kept)

    @server.tool(annotations=_READS, structured_output=False)
    def context(
        topic: Annotated[str, Field(description="Pick the insights that bear on this.")] = "",
        budget: Annotated[
            int, Field(ge=0, le=showing.MAX_BUDGET, description="Characters.")
        ] = brief.DEFAULT_BUDGET_CHARS,
    ) -> str:
        """The brief for starting work: core notes, the user's preferences and the insights that matter most."""
        with _as_tool_error(), call.read() as db:
            update_index(db)
            return brief.brief(db, budget, topic, reader=call.reader()._replace(folder=project_folder))

    server.run("stdio")


@contextmanager
def _as_tool_error() -> Iterator[None]:
    """The SDK passes the message of a ToolError on to the model, and hides that of any other exception."""
    try:
        yield
    except HeimdallError as error:
        raise ToolError(_line(str(error))) from error


def _line(text: str) -> str:
    return shorten(printable(text), _LINE_CHARS)


def _recalled(lines: Iterable[str]) -> str:
    return wrap_recalled("\n".join(map(printable, lines)).strip())

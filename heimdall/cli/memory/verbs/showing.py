"""The verbs that show what a store holds, other than searches."""

import sys
from collections.abc import Iterator

from heimdall.base.errors import HeimdallError, UsageError
from heimdall.cli.memory import render, values
from heimdall.cli.memory.call import Call, update_index
from heimdall.cli.views import output
from heimdall.memory import brief, core, reports
from heimdall.memory.intake import as_stored
from heimdall.memory.schema.text_tables import BY_NAME
from heimdall.memory.search import hits
from heimdall.memory.store import find_id, open_store, transaction

MAX_DEPTH, MAX_EDGES, MAX_BUDGET = 100, 100_000, 10_000_000
GRAPH_LIMIT = "200"
_RECENT_CHARS = 200


def context(call: Call, topic: str, budget: str, session: str | None) -> None:
    most, topic = values.count(budget, "--budget", most=MAX_BUDGET), values.text(topic)
    with call.read() as db:
        if topic:
            update_index(db)
        text = brief.brief(db, most, topic, session, call.reader())
    # A character that the locale lacks would be spelled out, and take the brief over its budget.
    shown = text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding)
    call.answer({"brief": text, "budget": most}, shown.splitlines())


def core_show(call: Call, session: str | None, name: str | None) -> None:
    with call.read() as db:
        notes = core.notes(db, session and values.session(session))
    if name is not None and not (notes := [note for note in notes if note.name == as_stored(name)]):
        raise HeimdallError(f"session {session} has no core note named {name}")
    lines = [
        line
        for note in notes
        for line in (f"{note.name} (Session: {note.session_id})", *render.marked(">", note.value))
    ]
    call.answer({"notes": [note._asdict() for note in notes], "budget": core.BUDGET_CHARS}, lines or ["No core notes."])


def query_graph(call: Call, entity: str, depth: str, form: str, limit: str) -> None:
    from heimdall.cli.memory import drawing
    from heimdall.memory.graph.read import neighbourhood

    name, steps = values.text(entity), values.count(depth, "--depth", 1, MAX_DEPTH)
    most = values.count(limit, "--limit", 1, MAX_EDGES)
    with call.read() as db:
        found = neighbourhood(db, name, steps, most)
    if form == "mermaid":
        lines = drawing.mermaid(found)
    else:
        lines = drawing.tree(found, sys.stdout.encoding.lower() == "utf-8") or [drawing.no_match(name)]
    call.answer({"query": as_stored(name), **found.as_json()}, lines)
    if found.more and not call.as_json:
        output.warn(f"more matched than the limit of {most}; raise --limit to see them")


def query_preferences(call: Call) -> None:
    from heimdall.memory.global_preferences import global_store

    with call.read() as db, open_store(global_store()) as everywhere:
        own, shared = reports.preferences(db), reports.preferences(everywhere)
    lines = []
    for title, preferences in (("USER PREFERENCES", own), ("IN EVERY PROJECT", shared)):
        lines += [f"--- {title} ---"] if preferences else []
        for key, value, source, updated_at in preferences:
            lines += [f"  {key}: {value}", f"    Source: {source} | Updated: {updated_at}"]
    document = {"preferences": [one._asdict() for one in own], "global": [one._asdict() for one in shared]}
    call.answer(document, lines or ["No user preferences stored."])


def show(call: Call, what: str, key: str) -> None:
    kind, row_id = BY_NAME[what], values.row_id(key, "the id")
    with call.read_with_prompts() as db, transaction(db, write=False):
        if not find_id(db, f"SELECT 1 FROM {kind.table} WHERE {kind.key} = ?", row_id):
            raise HeimdallError(f"there is no {what} {row_id}")
        hit = hits.load(db, kind, row_id)
    call.answer(hit.as_json(), render.hit_lines(hit, len(hit.text))[:-1])


def recent(call: Call, hours: str) -> None:
    if (span := values.number(hours, "the number of hours")) < 0:
        raise UsageError(f"the number of hours must be 0 or more, not {hours}")
    with call.read_with_prompts() as db:
        found = reports.recent(db, span)
    document = {
        "hours": span,
        "insights": [hit.as_json() for hit in found.insights],
        "interactions": [hit.as_json() for hit in found.interactions],
        "more": found.more_interactions,
    }
    call.answer(document, _recent_lines(found, span))


def _recent_lines(found: reports.Recent, hours: float) -> Iterator[str]:
    for title, rows in (("Insights", found.insights), ("Interactions", found.interactions)):
        yield f"{title} ({len(rows)}):" if rows else f"No {title.lower()} in last {hours:g}h."
        yield from (line for hit in rows for line in render.hit_lines(hit, _RECENT_CHARS))
    if found.more_interactions:
        yield f"Only the newest {reports.RECENT_INTERACTIONS} interactions are shown."


def stats(call: Call) -> None:
    with call.read_with_prompts() as db:
        found, preferences = reports.stats(db), reports.preferences(db)
    document = {
        "path": call.path,
        **found.counts,
        "categories": found.categories,
        "entity_types": found.entity_types,
        "top_insights": [hit.as_json() for hit in found.top_insights],
    }
    call.answer(document, _stats_lines(call.path, found, preferences))


def _stats_lines(path: str, found: reports.Stats, preferences: list[reports.Preference]) -> Iterator[str]:
    counts = found.counts
    retired = f" (retired: {counts['retired_insights']})" if counts["retired_insights"] else ""
    yield f"Memory in {path}"
    yield f"  Sessions:        {counts['sessions']} (active: {counts['active_sessions']})"
    yield f"  Interactions:    {counts['interactions']}"
    yield f"  Insights:        {counts['insights']}{retired}"
    yield f"  Graph Entities:  {counts['entities']}"
    yield f"  Graph Relations: {counts['relationships']}"
    yield f"  Preferences:     {counts['preferences']}"
    yield f"  Core Notes:      {counts['core_notes']}"
    lists = {
        "Insights by Category": [f"{name}: {number}" for name, number in found.categories.items()],
        "Top High-Impact Insights": [brief.insight_line(hit).removeprefix("- ") for hit in found.top_insights],
        "Graph Entities by Type": [f"{name}: {number}" for name, number in found.entity_types.items()],
        "Latest Preferences": [render.one_line(f"{held.key}: {held.value}") for held in preferences[:5]],
    }
    for title, items in lists.items():
        if items:
            yield from ("", f"{title}:", *(f"  * {item}" for item in items))

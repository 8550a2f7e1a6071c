"""`query` and `recall`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from sqlite3 import Connection

from heimdall.base.errors import UsageError
from heimdall.base.record import Record
from heimdall.cli.memory import render, values
from heimdall.cli.memory.call import Call, update_index
from heimdall.cli.views import output
from heimdall.memory.intake import storable
from heimdall.memory.records import session_name
from heimdall.memory.schema.text_tables import INSIGHT, KINDS
from heimdall.memory.search import engine
from heimdall.memory.search.filters import Filters
from heimdall.memory.store import transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.memory.graph.read import Edge

MAX_LIMIT = 1_000_000


class Answer(Record):
    """`facts` is None for `query`, which does not look at the graph."""

    query: str
    results: engine.Results
    facts: list[Edge] | None

    def as_json(self) -> dict[str, object]:
        return {
            "query": storable(self.query),
            "results": [hit.as_json() for hit in self.results.hits],
            "more": self.results.more,
            "facts": [edge.as_json() for edge in self.facts or ()],
        }

    def lines(self) -> Iterator[str]:
        hits, asked = self.results.hits, render.one_line(storable(self.query))
        if not hits:
            yield f"No {'insights' if self.facts is None else 'insights or interactions'} found matching '{asked}'."
        else:
            yield f"--- {'DISCOVERED INSIGHTS' if self.facts is None else 'RECALLED'} FOR '{asked}' ---"
            yield from (line for hit in hits for line in render.hit_lines(hit))
        if self.results.more:
            yield f"More matched than the {len(hits)} shown; raise --limit to see them."
        if self.facts:
            yield "--- RELATED FACTS ---"
            for edge in self.facts:
                yield f"{edge.source.name} {edge.predicate} {edge.target.name} {edge.citation()}"


def query(call: Call, text: list[str], limit: str, history: bool, **narrowing: str | None) -> None:
    asked, most, filters = _text(text), _limit(limit), _filters(history, **narrowing)
    with call.read() as db:
        update_index(db)
        answer = Answer(asked, engine.search(db, asked, (INSIGHT,), most, filters), None)
    call.answer(answer.as_json(), answer.lines())


def recall(call: Call, text: list[str] | None, batch: bool, limit: str, history: bool, **narrowing: str | None) -> None:
    if batch == bool(text):
        raise UsageError("give either the text to recall, or --batch and one query a line on stdin")
    asked, most, filters = _text(text) if text else "", _limit(limit), _filters(history, **narrowing)
    with call.read_with_prompts() as db:
        if batch:
            _answer_each_line(db, most, filters)
            return
        answer = recall_answer(db, asked, most, filters)
    call.answer(answer.as_json(), answer.lines())


def recall_answer(db: Connection, text: str, limit: int, filters: Filters) -> Answer:
    from heimdall.memory.graph.read import related_facts

    update_index(db)
    with transaction(db, write=False):
        results = engine.search(db, text, KINDS, limit, filters)
        return Answer(text, results, related_facts(db, text, results.hits))


def _answer_each_line(db: Connection, limit: int, filters: Filters) -> None:
    """Exactly one answer a line, at once, so that a caller can pair them up or hold a conversation."""
    from heimdall.memory.transfer.lines import bounded_lines

    nothing = engine.Results([], False)
    for text in bounded_lines(open(0, "rb", closefd=False), engine.MAX_QUERY_CHARS):  # noqa: SIM115
        if len(text) > engine.MAX_QUERY_CHARS:
            fault = f"the query is longer than the limit of {engine.MAX_QUERY_CHARS:,} characters"
            output.say_json(Answer(render.one_line(text), nothing, []).as_json() | {"error": fault})
        else:
            answer = recall_answer(db, text, limit, filters) if text.strip() else Answer(text, nothing, [])
            output.say_json(answer.as_json())
        sys.stdout.flush()


def _text(words: list[str]) -> str:
    """Unquoted words make one query, so among several, one that looks like an option is a mistyped option."""
    if len(words) > 1 and (option := next((word for word in words if word.startswith("--")), None)):
        raise UsageError(f"no such option: {option}; to search for it, quote the whole query")
    return values.text(" ".join(words))


def _limit(argument: str) -> int:
    return values.count(argument, "--limit", 1, MAX_LIMIT)


def _filters(history: bool, category: str | None, session: str | None, since: str | None, until: str | None) -> Filters:
    return Filters(
        category and storable(category),
        session and session_name(session),
        None if since is None else values.moment(since, "--since"),
        None if until is None else values.moment(until, "--until"),
        history,
    )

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
from heimdall.memory.search.question import concepts_in
from heimdall.memory.store import transaction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.memory.graph.read import Edge

MAX_LIMIT = 1_000_000
BUDGET_CHARS = 8000
_JSON_PASSAGE_CHARS = 700


class Answer(Record):
    """`facts` is None for `query`, which does not look at the graph."""

    query: str
    results: engine.Results
    facts: list[Edge] | None

    def as_json(self) -> dict[str, object]:
        from heimdall.memory.search.passages import excerpt

        query = storable(self.query)
        concepts = concepts_in(query)
        return {
            "query": query,
            "results": [
                hit.as_json() | {"passage": excerpt(hit, concepts, _JSON_PASSAGE_CHARS).text}
                for hit in self.results.hits
            ],
            "more": self.results.more,
            "facts": [edge.as_json() for edge in self.facts or ()],
        }

    def whole_insights(self) -> Iterator[str]:
        yield self._heading()
        for hit in self.results.hits:
            yield from render.result_lines(hit, hit.text, "", False)
        yield from self._more(len(self.results.hits))

    def passages(self, most_chars: int, encoding: str = "utf-8") -> list[str]:
        """Lines that take at most that many characters when printed in that encoding."""
        from heimdall.cli.memory.budget import Budget

        budget, hits = Budget(encoding), self.results.hits
        stated = (
            f"{edge.source.name} {edge.predicate} {edge.target.name} {edge.citation()}" for edge in self.facts or ()
        )
        facts = budget.first_lines(["--- RELATED FACTS ---", *stated], most_chars // 4)
        facts = facts if len(facts) > 1 else []
        room = most_chars - budget.size([self._heading(), *facts, *self._more(len(hits))])
        concepts = concepts_in(storable(self.query))
        blocks = budget.results(hits, concepts, room)
        if len(blocks) < len(hits):
            blocks = budget.results(hits, concepts, room - budget.size(self._more(len(hits) - 1)))
        lines = [self._heading(), *(line for block in blocks for line in block), *self._more(len(blocks)), *facts]
        return budget.first_lines(lines, most_chars)

    def _heading(self) -> str:
        asked = render.one_line(storable(self.query))
        if not self.results.hits:
            return f"No {'insights' if self.facts is None else 'insights or interactions'} found matching '{asked}'."
        return f"--- {'DISCOVERED INSIGHTS' if self.facts is None else 'RECALLED'} FOR '{asked}' ---"

    def _more(self, shown: int) -> list[str]:
        option = "--budget" if shown < len(self.results.hits) else "--limit" if self.results.more else None
        return [f"More matched than the {shown} shown; raise {option} to see them."] if option else []


def query(call: Call, text: list[str], limit: str, history: bool, **narrowing: str | None) -> None:
    asked, most, filters = _text(text), _limit(limit), _filters(history, **narrowing)
    with call.read() as db:
        update_index(db)
        answer = Answer(asked, engine.search(db, asked, (INSIGHT,), most, filters), None)
    if call.as_json:
        output.say_json(answer.as_json())
    else:
        output.say(*answer.whole_insights())


def recall(
    call: Call, text: list[str] | None, batch: bool, limit: str, budget: str, history: bool, **narrowing: str | None
) -> None:
    from heimdall.cli.memory.verbs.showing import MAX_BUDGET

    if batch == bool(text):
        raise UsageError("give either the text to recall, or --batch and one query a line on stdin")
    asked, most, filters = _text(text) if text else "", _limit(limit), _filters(history, **narrowing)
    most_chars = values.count(budget, "--budget", most=MAX_BUDGET)
    with call.read_with_prompts() as db:
        if batch:
            _answer_each_line(db, most, filters)
            return
        answer = recall_answer(db, asked, most, filters)
    if call.as_json:
        output.say_json(answer.as_json())
    else:
        output.say(*answer.passages(most_chars, sys.stdout.encoding))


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
            output.say_json(Answer(render.one_line(text), nothing, []).as_json() | {"error": engine.TOO_LONG})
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

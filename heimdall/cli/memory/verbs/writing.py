"""The verbs that add to a store."""

from __future__ import annotations

from heimdall.base.errors import UsageError
from heimdall.base.text import plural
from heimdall.cli.memory import values
from heimdall.cli.memory.call import Call, SpooledError, update_index
from heimdall.cli.views import output
from heimdall.memory import records
from heimdall.memory.intake import clean_value
from heimdall.memory.location import hide_from_git, is_tracked
from heimdall.memory.recalled import strip_recalled
from heimdall.memory.schema import versions
from heimdall.memory.schema.text_tables import BY_HAND
from heimdall.memory.store import open_store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.memory.search.overlap import Overlap


def init(call: Call) -> None:
    with call.write() as db:
        update_index(db)
    hide_from_git(call.path)  # The folder may have become a repository since the store was made.
    call.answer({"path": call.path, "version": versions.VERSION}, [f"Database initialized/upgraded. ({call.path})"])


def start(call: Call, session: str) -> None:
    from heimdall.memory import brief

    session = records.session_name(values.session(session))
    started = f"Session {session} marked ACTIVE."
    document: dict[str, object] = {"session_id": session, "status": "ACTIVE"}
    budget = brief.DEFAULT_BUDGET_CHARS - len(started) - 1
    try:
        with call.or_spool(document, "start", session), call.write() as db:
            records.start_session(db, session)
            text = brief.brief(db, budget, session_id=session, reader=call.reader())
    except SpooledError as spooled:
        document = spooled.args[0]
        with call.read() as db:
            text = brief.brief(db, budget, session_id=session, reader=call.reader())
    call.answer(document | {"brief": text}, [started, *text.splitlines()])


def complete(call: Call, session: str) -> None:
    from heimdall.cli.views.progress import Progress
    from heimdall.memory.consolidation import Consolidated, complete_session

    session = records.session_name(values.session(session))
    later = {"session_id": session, "status": "COMPLETED", **Consolidated()._asdict()}
    with call.or_spool(later, "complete", session), call.write() as db, Progress("consolidating") as advance:
        done = complete_session(db, session, advance)
    lines = [
        f"Session {session} marked COMPLETED.",
        f"  New rows read:           {done.rows}",
        f"  Core notes flushed:      {done.core_notes}",
        f"  Entities extracted:      {done.entities}",
        f"  Relationships extracted: {done.relationships}",
        f"  Preferences detected:    {done.preferences}",
    ]
    call.answer({"session_id": session, "status": "COMPLETED", **done._asdict()}, lines)


def add_interaction(call: Call, session: str, request: str, response: str, tokens: str) -> None:
    if request == response == "-":
        raise UsageError("only one of the request and the response can come from stdin")
    session, token_count = values.session(session), values.count(tokens, "the token count")
    request, response = _stored_text(request), _stored_text(response)
    later: dict[str, object] = {"kind": "interaction", "id": None, "session_id": session}
    with call.or_spool(later, "add-interaction", session, request, response, token_count):
        if is_tracked(call.path):
            _hold_back(call, session, request, response, token_count)
            call.answer(later | {"session_id": records.session_name(session), "held": True}, ["Interaction held back."])
            return
        with call.write() as db:
            row_id = records.add_interaction(db, session, request, response, token_count)
    line = f"Interaction logged. (Id: {row_id})" if row_id else "Nothing logged: it was all recalled text."
    call.answer({"kind": "interaction", "id": row_id, "session_id": records.session_name(session)}, [line])


def _hold_back(call: Call, session: str, request: str, response: str, tokens: int) -> None:
    from heimdall.memory.privacy.tracked import store_for_prompts, tracked_notice

    with open_store(store_for_prompts(call.path), create=True) as db:
        records.add_interaction(db, session, request, response, tokens)
    output.warn(f"warning: {tracked_notice(call.path)}")


def add_insight(call: Call, session: str, category: str, text: str, score: str, supersedes: str | None) -> None:
    old_id = None if supersedes is None else values.row_id(supersedes, "--supersedes")
    session, impact = values.session(session), values.number(score, "the score")
    row_id, similar = capture(call, session, category, _stored_text(text), impact, old_id)
    if warning := category_warning(category):
        output.warn(warning)
    document = {
        "kind": "insight",
        "id": row_id,
        "session_id": records.session_name(session),
        "supersedes": old_id,
        "similar": [{"relation": found.relation, **found.insight.as_json()} for found in similar],
    }
    call.answer(document, captured_lines(row_id, old_id, similar))


def capture(
    call: Call, session: str, category: str, text: str, impact: float, supersedes: int | None
) -> tuple[int, list[Overlap]]:
    """Store an insight. Returns its id and the earlier ones that it repeats or may contradict."""
    from heimdall.memory.search.overlap import overlaps

    later: dict[str, object] = {
        "kind": "insight",
        "id": None,
        "session_id": session,
        "supersedes": supersedes,
        "similar": [],
    }
    with call.or_spool(later, "add-insight", session, category, text, impact, supersedes), call.write() as db:
        row_id = records.add_insight(db, session, category, text, impact, supersedes)
        return row_id, overlaps(db, row_id)


def category_warning(category: str) -> str | None:
    if category.strip().lower() in records.CATEGORIES:
        return None
    return f"warning: {category!r} is not a standard category ({', '.join(records.CATEGORIES)}); stored it anyway"


def captured_lines(row_id: int, supersedes: int | None, similar: list[Overlap]) -> list[str]:
    from heimdall.cli.memory.render import one_line

    lines = [f"Insight captured. (Id: {row_id})"]
    if supersedes is not None:
        lines.append(f"It supersedes insight {supersedes}, which is kept as history.")
    for relation, earlier in similar:
        verb = "is a near-duplicate of" if relation == "duplicate" else "may contradict"
        lines.append(f"It {verb} insight {earlier.id}: {one_line(earlier.text)}")
    if similar:
        lines.append(f"To retire an earlier one: heimdall-memory supersede {similar[0].insight.id} {row_id}")
    return lines


def supersede(call: Call, old: str, new: str) -> None:
    old_id, new_id = (values.row_id(word, "an insight's id") for word in (old, new))
    document: dict[str, object] = {"id": new_id, "supersedes": old_id}
    with call.or_spool(document, "supersede", old_id, new_id), call.change() as db:
        records.supersede(db, old_id, new_id)
    call.answer(document, [f"Insight {new_id} supersedes {old_id}, which is kept as history."])


def retire(call: Call, insight: str) -> None:
    insight_id = values.row_id(insight, "an insight's id")
    document: dict[str, object] = {"id": insight_id, "retired": True}
    with call.or_spool(document, "retire", insight_id), call.change() as db:
        records.retire_current(db, insight_id)
    call.answer(document, [f"Insight {insight_id} is retired, and kept as history."])


def correct(call: Call, insight: str, text: str) -> None:
    from heimdall.memory.correcting import correct

    old_id, text = values.row_id(insight, "an insight's id"), _stored_text(text)
    document: dict[str, object] = {"kind": "insight", "id": None, "supersedes": old_id}
    with call.or_spool(document, "correct", old_id, text), call.change() as db:
        new_id = correct(db, old_id, text)
    call.answer(document | {"id": new_id}, [f"Insight {new_id} corrects {old_id}, which is kept as history."])


def set_preference(call: Call, key: str, value: str, is_global: bool) -> None:
    call, value = call.globally() if is_global else call, _stored_text(value)
    later: dict[str, object] = {"key": key, "value": clean_value(key, value), "source": BY_HAND}
    with call.or_spool(later, "set-preference", key, value), call.write() as db:
        key, value = records.set_preference(db, key, value)
    line = f"Preference set{' for every project' if is_global else ''}: {key} = {value}"
    call.answer({"key": key, "value": value, "source": BY_HAND, "global": is_global}, [line])


def relate(call: Call, source: str, predicate: str, target: str, session: str) -> None:
    from heimdall.memory.extraction import PREDICATES
    from heimdall.memory.graph.write import predicate_name, relate

    later: dict[str, object] = {"kind": "relationship", "id": None, "predicate": predicate, "new": None}
    with call.or_spool(later, "relate", source, predicate, target, session), call.write() as db:
        rel_id, is_new = relate(db, source, predicate, target, session)
    if (predicate := predicate_name(predicate)) not in PREDICATES:
        output.warn(f"warning: {predicate!r} is not a standard predicate ({', '.join(PREDICATES)}); stored it anyway")
    line = f"Relationship {'added' if is_new else 'already known'}. (Id: {rel_id})"
    call.answer({"kind": "relationship", "id": rel_id, "predicate": predicate, "new": is_new}, [line])


def core_set(call: Call, session: str, name: str, text: str) -> None:
    from heimdall.memory import core

    session, text = values.session(session), _stored_text(text)
    later: dict[str, object] = {"session_id": session, "name": name, "paged_out": []}
    with call.or_spool(later, "core set", session, name, text), call.write() as db:
        paged = core.set_note(db, session, name, text)
    lines = [f"Core note set: {name}"]
    if paged:
        budget = f"to stay within {core.BUDGET_CHARS:,} characters"
        lines.append(f"Paged {plural(len(paged), 'note')} out to recall, {budget}: {', '.join(paged)}")
    call.answer({"session_id": records.session_name(session), "name": name, "paged_out": paged}, lines)


def core_drop(call: Call, session: str, name: str) -> None:
    from heimdall.memory import core

    session = values.session(session)
    with call.or_spool({"session_id": session, "name": name}, "core drop", session, name), call.change() as db:
        core.drop_note(db, session, name)
    call.answer({"session_id": records.session_name(session), "name": name}, [f"Core note dropped: {name}"])


def _stored_text(argument: str) -> str:
    text = values.text(argument)
    if strip_recalled(text) != text:
        output.warn("left out text that was marked as recalled from memory")
    return text

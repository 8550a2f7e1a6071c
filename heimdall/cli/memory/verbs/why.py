"""`why`: what the hook added to the last sessions' context."""

from collections.abc import Iterator

from heimdall.base.text import plural
from heimdall.base.units import DAY_SECONDS, local_minute
from heimdall.cli.memory import render, values
from heimdall.cli.memory.call import Call
from heimdall.hosts.formats.markup import without_markers
from heimdall.hosts.hook.memory.told import Addition, ToldSession, told_sessions
from heimdall.hosts.hook.session_state import KEPT_SECONDS
from heimdall.known.hosts import HOSTS
from heimdall.memory import clock

_NOTHING = f"The hook has added nothing to this project's sessions in the last {KEPT_SECONDS // DAY_SECONDS} days."


def why(call: Call, limit: str, session: str | None) -> None:
    sessions = told_sessions(call.path, values.count(limit, "--limit", 1), session)
    document = [
        {
            "host": told.host,
            "session_id": told.session,
            "chars": _chars(told),
            "added": list(map(_json, told.additions)),
        }
        for told in sessions
    ]
    call.answer({"sessions": document}, [line for told in sessions for line in _lines(told)][:-1] or [_NOTHING])


def _chars(told: ToldSession) -> int:
    return sum(len(addition.text) for addition in told.additions)


def _json(addition: Addition) -> dict[str, object]:
    time_ns, event, part, reason, text = addition
    return {
        "timestamp": clock.at(time_ns),
        "event": event,
        "part": part,
        "why": reason,
        "chars": len(text),
        "text": text,
    }


def _lines(told: ToldSession) -> Iterator[str]:
    host = HOSTS[told.host].title if told.host in HOSTS else told.host
    yield f"{host}, session {told.session}: {plural(len(told.additions), 'addition')}, {_chars(told):,} characters"
    for time_ns, event, _, reason, text in told.additions:
        when = local_minute(time_ns // 10**9)
        yield f"  {when}  {event}, {len(text):,} characters. Why: {reason}"
        yield from render.marked("  >", without_markers(text))
    yield ""

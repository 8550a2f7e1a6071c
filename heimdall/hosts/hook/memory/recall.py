"""Memory on its way to the model: the brief at a session's start, and insights that bear on a prompt."""

from __future__ import annotations

import os

from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.session_state import SessionState
from heimdall.memory.brief import brief, insight_line
from heimdall.memory.recalled import wrap_recalled
from heimdall.memory.store import open_store

# Leaves room, under the limit on added context, for the advice line and the RAM verdict.
BRIEF_CHARS = 3100
_LOCK_WAIT_SECONDS = 1.0


def start_session(event: Event, store: str) -> None:
    from heimdall.memory import records

    with open_store(store, create=True, timeout=_LOCK_WAIT_SECONDS) as db:
        records.start_session(db, event.session)


def session_brief(event: Event, store: str) -> str | None:
    if not os.path.exists(store):
        return None
    with open_store(store, timeout=_LOCK_WAIT_SECONDS) as db:
        return brief(db, BRIEF_CHARS, session_id=event.session)


def insights_for(event: Event, store: str, prompt: str) -> str | None:
    from heimdall.memory.search.related import relevant_insights

    with SessionState(event.host.name, event.session) as state:
        shown = state.shown.get(store, [])
    with open_store(store, timeout=_LOCK_WAIT_SECONDS) as db:
        hits = relevant_insights(db, prompt, exclude=shown)
    if not hits:
        return None
    with SessionState(event.host.name, event.session) as state:
        shown = state.shown.setdefault(store, [])
        hits = [hit for hit in hits if hit.id not in shown]
        shown += [hit.id for hit in hits]
    return wrap_recalled("\n".join(map(insight_line, hits)))

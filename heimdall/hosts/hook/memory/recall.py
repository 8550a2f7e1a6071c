"""Memory on its way to the model: the brief at a session's start, and insights that bear on a prompt."""

import os

from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.prompts import typed_prompt
from heimdall.hosts.hook.session_state import SessionState
from heimdall.logs.debug import debug
from heimdall.memory.location import project_store

_LOCK_WAIT_SECONDS = 1.0


def insights_for(event: Event) -> str | None:
    if not (prompt := typed_prompt(event)) or not (store := _existing_store(event)):
        return None
    from heimdall.memory.brief import insight_line
    from heimdall.memory.recalled import wrap_recalled
    from heimdall.memory.search.related import relevant_insights
    from heimdall.memory.store import open_store

    with SessionState(event.host.name, event.session) as state:
        shown = state.shown.get(store, [])
    with open_store(store, timeout=_LOCK_WAIT_SECONDS) as db:
        hits = relevant_insights(db, prompt, exclude=shown)
    debug("hook.recall", store=store, insights=[hit.id for hit in hits], shown_before=shown)
    if not hits:
        return None
    with SessionState(event.host.name, event.session) as state:
        shown = state.shown.setdefault(store, [])
        hits = [hit for hit in hits if hit.id not in shown]
        shown += [hit.id for hit in hits]
    return wrap_recalled("\n".join(map(insight_line, hits)))


def _existing_store(event: Event) -> str | None:
    store = project_store(event.folder)
    if store and os.path.exists(store):
        return store
    debug("hook.recall", decision="nothing", reason=f"{store} does not exist" if store else "it is outside any project")
    return None

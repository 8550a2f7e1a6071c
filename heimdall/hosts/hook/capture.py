"""Memory on its way into the store. The quick writes happen in the hook, and the rest in a detached follow-up."""

from __future__ import annotations

import os

from heimdall.hosts.hook import outbox
from heimdall.hosts.hook.events import Event
from heimdall.hosts.hook.exchanges import queue_exchange
from heimdall.hosts.hook.state import SessionState
from heimdall.memory.store import open_store
from heimdall.system.detach import detach

FOLLOW_UP_FLAG = "--follow-up"
_LOCK_WAIT_SECONDS = 1.0
_LOCK_WAIT_AT_THE_END_SECONDS = 0.3


def log_exchange(event: Event, current_store: str | None) -> None:
    store = queue_exchange(event, current_store)
    if store is None:
        return
    try:
        with open_store(store, create=True, timeout=_LOCK_WAIT_SECONDS) as db:
            outbox.deliver(db, store)
    finally:
        _detach_follow_up(event, store)


def complete(event: Event, current_store: str | None) -> None:
    """A host gives this event about a second, so the follow-up starts first and can do all of it alone."""
    from heimdall.memory.consolidation import complete_session

    used = [current_store]
    if (state := SessionState(event.host.name, event.session)).exists():
        with state:
            used += state.shown
    stores = [store for store in dict.fromkeys(used) if store and os.path.exists(store)]
    for store in stores:
        _detach_follow_up(event, store)
    for store in stores:
        with open_store(store, create=True, timeout=_LOCK_WAIT_AT_THE_END_SECONDS) as db:
            complete_session(db, event.session, max_rows=0)


def follow_up(host: str, session: str, store: str) -> None:
    from heimdall.memory.consolidation import complete_session, consolidate
    from heimdall.memory.records import DEFAULT_SESSION
    from heimdall.memory.search import index

    if not os.path.exists(store):
        return
    with open_store(store, create=True) as db:
        outbox.deliver(db, store)
        consolidate(db, session)
        # An agent does not know its session's id, so the skill has it add insights to this one.
        consolidate(db, DEFAULT_SESSION)
        with SessionState(host, session) as state:
            has_ended = state.ended
        if has_ended:
            complete_session(db, session)
        index.catch_up(db)


def _detach_follow_up(event: Event, store: str) -> None:
    detach("heimdall-hook", "--host", event.host.name, FOLLOW_UP_FLAG, event.session, store)

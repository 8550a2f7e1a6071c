"""Memory on its way into the store.

The quick writes happen in the hook, and the rest in a detached follow-up. That starts first and can do all of it
alone, since the deadline may cut the hook short.
"""

from __future__ import annotations

import os

from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.memory import outbox
from heimdall.hosts.hook.session_state import SessionState, unfinished_sessions
from heimdall.memory.location import project_store
from heimdall.system.detach import detach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from sqlite3 import Connection

_LOCK_WAIT_SECONDS = 1.0
_LOCK_WAIT_AT_THE_END_SECONDS = 0.3
_LOCK_WAIT_IN_THE_BACKGROUND_SECONDS = 60.0


def start_session(event: Event) -> None:
    if store := project_store(event.folder):
        from heimdall.memory import records

        with _open(store, _LOCK_WAIT_SECONDS) as db:
            records.start_session(db, event.session)
            outbox.deliver(db, store)


def log_exchange(event: Event) -> None:
    from heimdall.hosts.hook.memory.exchanges import queue_exchange

    for store in queue_exchange(event):
        _deliver(event.host.name, event.session, store, _LOCK_WAIT_SECONDS)


def log_unanswered(event: Event) -> None:
    """At a session's end or resumption. Compaction happens in the middle of a turn."""
    state = SessionState(event.host.name, event.session)
    if state.exists() and not event.is_compaction:
        from heimdall.hosts.hook.memory.exchanges import queue_unanswered

        for store in queue_unanswered(state):
            _deliver(state.host, state.session, store, _LOCK_WAIT_AT_THE_END_SECONDS)


def log_abandoned(_: Event) -> None:
    if unfinished := unfinished_sessions():
        from heimdall.hosts.hook.memory.abandoned import queue_abandoned

        for state, store in queue_abandoned(unfinished):
            _deliver(state.host, state.session, store, _LOCK_WAIT_SECONDS)


def _deliver(host: str, session: str, store: str, lock_wait_seconds: float) -> None:
    try:
        _detach_follow_up(host, session, store)
    finally:
        with _open(store, lock_wait_seconds) as db:
            outbox.deliver(db, store)


def complete_in_the_background(event: Event) -> None:
    for store in _stores_used(event):
        _detach_follow_up(event.host.name, event.session, store)


def complete_now(event: Event) -> None:
    """In a container, the follow-up may end with the host before it gets this far."""
    for store in _stores_used(event):
        from heimdall.memory.consolidation import complete_session

        with _open(store, _LOCK_WAIT_AT_THE_END_SECONDS) as db:
            complete_session(db, event.session, max_rows=0)


def follow_up(host: str, session: str, store: str) -> None:
    from heimdall.memory.consolidation import complete_session, consolidate
    from heimdall.memory.records import DEFAULT_SESSION
    from heimdall.memory.search import index

    if not os.path.isdir(os.path.dirname(store)):
        return
    with _open(store, _LOCK_WAIT_IN_THE_BACKGROUND_SECONDS) as db:
        outbox.deliver(db, store)
        consolidate(db, session)
        # An agent does not know its session's id, so the skill has it add insights to this one.
        consolidate(db, DEFAULT_SESSION)
        with SessionState(host, session) as state:
            has_ended = state.ended
        if has_ended:
            complete_session(db, session)
        index.catch_up(db)


def _stores_used(event: Event) -> list[str]:
    used = [project_store(event.folder)]
    if (state := SessionState(event.host.name, event.session)).exists():
        with state:
            used += state.shown
    return [store for store in dict.fromkeys(used) if store and os.path.exists(store)]


def _open(store: str, lock_wait_seconds: float) -> AbstractContextManager[Connection]:
    from heimdall.memory.store import open_store

    return open_store(store, create=True, timeout=lock_wait_seconds)


def _detach_follow_up(host: str, session: str, store: str) -> None:
    detach("heimdall-hook", "--host", host, "--follow-up", session, store)

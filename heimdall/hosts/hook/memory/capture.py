"""Memory on its way into the store.

The quick writes happen in the hook, and the rest in a detached follow-up. That starts first and can do all of it
alone, since the deadline may cut the hook short.
"""

from __future__ import annotations

import os
from contextlib import contextmanager

from heimdall.base.errors import HeimdallError
from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.deadline import LOCK_WAIT_SECONDS
from heimdall.hosts.hook.memory import outbox
from heimdall.hosts.hook.session_state import SessionState, remove_expired, unfinished_sessions
from heimdall.memory.location import project_store
from heimdall.settings import DEFAULT_SESSION
from heimdall.system.detach import detach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from sqlite3 import Connection

_LOCK_WAIT_AT_THE_END_SECONDS = 0.3
_LOCK_WAIT_IN_THE_BACKGROUND_SECONDS = 60.0
_COPY_SECONDS = 0.15


def start_session(event: Event) -> None:
    if store := project_store(event.folder):
        from heimdall.memory import records

        with _open(store, LOCK_WAIT_SECONDS) as db:
            records.start_session(db, event.session)
            _empty_outbox(db, store, LOCK_WAIT_SECONDS)


def log_exchange(event: Event) -> None:
    from heimdall.hosts.hook.memory.exchanges import queue_exchange

    # A turn with nothing to log may still have written, from a sandbox that could not reach the copy.
    for store in queue_exchange(event) or _stores_used(event):
        _deliver(event.host.name, event.session, store, LOCK_WAIT_SECONDS)


def log_unanswered(event: Event) -> None:
    """At a session's end or resumption. Compaction happens in the middle of a turn."""
    state = SessionState(event.host.name, event.session)
    if state.exists() and not (event.is_compaction or event.follows_first_prompt):
        from heimdall.hosts.hook.memory.exchanges import queue_unanswered

        for store in queue_unanswered(state):
            _deliver(state.host, state.session, store, _LOCK_WAIT_AT_THE_END_SECONDS)


def log_abandoned(_: Event) -> None:
    if unfinished := unfinished_sessions():
        from heimdall.hosts.hook.memory.abandoned import queue_abandoned

        for state, store in queue_abandoned(unfinished):
            _deliver(state.host, state.session, store, LOCK_WAIT_SECONDS)


def _deliver(host: str, session: str, store: str, lock_wait_seconds: float) -> None:
    try:
        _detach_follow_up(host, session, store)
    finally:
        with _open(store, lock_wait_seconds) as db:
            _empty_outbox(db, store, lock_wait_seconds)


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
    from heimdall.hosts.hook import trails
    from heimdall.hosts.hook.lessons.harvest import learn_from
    from heimdall.memory.consolidation import complete_session, consolidate
    from heimdall.memory.copies.keeping import keep
    from heimdall.memory.search import index

    if not os.path.isdir(os.path.dirname(store)):
        return
    with _open(store, _LOCK_WAIT_IN_THE_BACKGROUND_SECONDS) as db:
        _empty_outbox(db, store, _LOCK_WAIT_IN_THE_BACKGROUND_SECONDS)
        learn_from(trails.path_of(trails.CALLS, host, session), store, _LOCK_WAIT_IN_THE_BACKGROUND_SECONDS)
        consolidate(db, session)
        # An agent does not know its session's id, so the skill has it add insights to this one.
        consolidate(db, DEFAULT_SESSION)
        if (state := SessionState(host, session)).exists():  # An abandoned one may have expired since.
            with state:
                pass
        if state.ended:
            complete_session(db, session)
        kept = keep(db, store)
        index.catch_up(db)
    for kind in trails.KINDS:
        remove_expired(trails.folder_of(kind))
    if kept.failure:
        raise HeimdallError(f"the copy of {store} cannot be written: {kept.failure}")


def _stores_used(event: Event) -> list[str]:
    used = [project_store(event.folder)]
    if (state := SessionState(event.host.name, event.session)).exists():
        with state:
            used += state.shown
    return [store for store in dict.fromkeys(used) if store and os.path.exists(store)]


@contextmanager
def _open(store: str, lock_wait_seconds: float) -> Iterator[Connection]:
    """What the copy does not get in time is left to the follow-up, which also reports a failure."""
    from heimdall.memory.copies.keeping import keep
    from heimdall.memory.store import open_store

    with open_store(store, create=True, timeout=lock_wait_seconds) as db:
        yield db
        keep(db, store, _COPY_SECONDS)


def _empty_outbox(db: Connection, store: str, lock_wait_seconds: float) -> None:
    if not outbox.waiting_for(store):
        return
    from heimdall.memory.privacy.tracked import store_for_prompts
    from heimdall.memory.store import open_store

    if (target := store_for_prompts(store)) == store:
        outbox.deliver(db, store)
        return
    with open_store(target, create=True, timeout=lock_wait_seconds) as held:
        outbox.deliver(held, store)


def _detach_follow_up(host: str, session: str, store: str) -> None:
    detach("heimdall-hook", "--host", host, "--follow-up", session, store)

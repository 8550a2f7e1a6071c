"""What a session is told as it starts: the handoff, and the brief."""

from __future__ import annotations

import os

from heimdall.hosts.formats.answers import Said
from heimdall.hosts.hook.deadline import LOCK_WAIT_SECONDS
from heimdall.hosts.hook.session_state import host_of
from heimdall.logs.debug import debug
from heimdall.memory import location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from heimdall.hosts.formats.events import Event
    from heimdall.hosts.hook.memory.handoff import Handoff

# Leaves room, under the limit on added context, for the advice line and the RAM verdict.
OPENING_CHARS = 3100
_HANDOFF_CHARS = 1900
_MOST_LATE_ROWS, _MOST_LATE_CHARS = 3, 20_000


def open_session(event: Event) -> Said | None:
    from heimdall.memory.global_preferences import global_preferences

    store, shared = location.project_store(event.folder), global_preferences()
    if not (shared or (store and os.path.exists(store))):
        debug("hook.brief", decision="nothing", reason=f"{store} does not exist" if store else "no project")
        return None
    from heimdall.hosts.hook.memory.handoff import Handoff
    from heimdall.memory.brief import Reader, brief
    from heimdall.memory.recalled import wrap_recalled
    from heimdall.memory.store import open_store
    from heimdall.memory.transfer.mirrored import loaded_by

    with open_store(store or "", timeout=LOCK_WAIT_SECONDS) as db:
        told = _handoff(db, store, event) if store else Handoff()
        _read_late_rows(db, told.sessions)
        handed = wrap_recalled(told.text)
        reader = Reader(event.folder, loaded_by(db, event.host.name), shared)
        notes = brief(db, OPENING_CHARS - len(handed) - 1, session_id=event.session, reader=reader)
    said = Said(f"{handed}\n{notes}".strip())
    reasons = (handed and f"the handoff from {', '.join(told.sessions)}", notes and "the brief")
    said.reason = "; ".join(filter(None, reasons))
    return said


def _handoff(db: Connection, store: str, event: Event) -> Handoff:
    from heimdall.hosts.hook.memory.handoff import handoff
    from heimdall.memory.copies.held import held_file
    from heimdall.memory.store import open_store

    if not (held := held_file(store)):
        return handoff(db, store, event, _HANDOFF_CHARS)
    with open_store(held, timeout=LOCK_WAIT_SECONDS) as prompts:
        return handoff(prompts, store, event, _HANDOFF_CHARS)


def _read_late_rows(db: Connection, sessions: tuple[str, ...]) -> None:
    """A rule that was stated a moment ago belongs in this brief, though the follow-up has not come to it yet."""
    from heimdall.memory.search.index import unless_unwritable

    for session in sessions:
        [(rows, chars)] = db.execute(
            "SELECT count(*), total(length(request) + length(response)) FROM (SELECT row_id FROM unconsolidated "
            "WHERE session_id = ? AND kind = 'interaction' LIMIT ?) JOIN interactions ON interaction_id = row_id",
            (session, _MOST_LATE_ROWS + 1),
        )
        if 0 < rows <= _MOST_LATE_ROWS and chars < _MOST_LATE_CHARS and host_of(session):
            from heimdall.memory.consolidation import consolidate

            with unless_unwritable(db):
                consolidate(db, session, max_rows=rows)

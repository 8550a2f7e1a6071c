"""The passages that bear on a prompt."""

from __future__ import annotations

import os

from heimdall.base.text import printable
from heimdall.hosts.formats.answers import Said
from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.prompts import typed_prompt
from heimdall.hosts.hook.deadline import LOCK_WAIT_SECONDS
from heimdall.hosts.hook.session_state import SessionState
from heimdall.logs.debug import debug
from heimdall.memory.location import project_store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.memory.search.related import Related


def passages_for(event: Event) -> Said | None:
    if not (prompt := typed_prompt(event)) or not (store := _existing_store(event)):
        return None
    from heimdall.memory.recalled import wrap_recalled
    from heimdall.memory.search.related import related
    from heimdall.memory.store import open_store
    from heimdall.memory.transfer.mirrored import loaded_by

    with SessionState(event.host.name, event.session) as state:
        shown, compacted = state.rows_shown(store), state.compacted
    with open_store(store, timeout=LOCK_WAIT_SECONDS) as db:
        never = loaded_by(db, event.host.name)
        found = related(db, prompt, shown=shown, session_id=event.session, in_context_since=compacted, never=never)
    debug("hook.recall", store=store, rows=[(row.kind, row.id) for row in found], shown_before=sorted(shown))
    if not found:
        return None
    with SessionState(event.host.name, event.session) as state:
        shown = state.rows_shown(store)
        found = [row for row in found if (row.kind, row.id) not in shown]
        state.shown.setdefault(store, []).extend([row.kind, row.id] for row in found)
    from heimdall.memory.gone_files import Files

    said = Said(wrap_recalled("\n".join(map(Files(event.folder).marked, map(_line, found)))))
    said.reason = "; ".join(f"{row.kind} {row.id} shares the words {', '.join(row.shared[:6])}" for row in found)
    return said


def _line(row: Related) -> str:
    whole = f" (all of it: heimdall-memory show {row.kind} {row.id})" if row.is_cut else ""
    return f"- [{row.kind} {row.id}, {printable(row.timestamp[:10])}] {row.passage}{whole}"


def _existing_store(event: Event) -> str | None:
    store = project_store(event.folder)
    if store and os.path.exists(store):
        return store
    debug("hook.recall", decision="nothing", reason=f"{store} does not exist" if store else "it is outside any project")
    return None

"""Keeping the record of live sessions current. It runs at every event, whatever is turned off: cleanup relies on it."""

import os

from heimdall.hosts.formats.events import Event
from heimdall.known.hosts import SESSION_END, SESSION_START, SUBAGENT_STOP, is_worktree_of_subagent
from heimdall.logs.debug import debug
from heimdall.system.session_records import is_recorded


def note_event(event: Event) -> None:
    host, session, kind = event.host.name, event.session, event.kind
    # Here, under the deadline: whether to log may be in a file on a mount that hangs.
    debug("hook.event", host=host, name=event.name, kind=kind, tool=event.tool)
    folder = "" if kind == SESSION_END else _folder_used(event)
    if kind not in (SESSION_START, SUBAGENT_STOP, SESSION_END) and is_recorded(host, session, folder, event.subagent):
        return
    from heimdall.system import live_sessions

    if kind == SESSION_END:
        live_sessions.note_end(host, session)
        return
    if kind != SESSION_START and not is_recorded(host, session, "", ""):
        _note_owner_late(host, session)
    try:
        live_sessions.note_use(host, session, folder, event.subagent)
    finally:
        if kind == SUBAGENT_STOP:
            live_sessions.note_subagent_stop(host, session, event.subagent)
    if kind == SESSION_START:
        live_sessions.forget_the_dead()


def _note_owner_late(host: str, session: str) -> None:
    """Its start was missed. With no owner, a prompt that it leaves behind would wait for an hour."""
    from heimdall.health.strays.session_owners import record_owner

    try:
        record_owner(session, host)
    except OSError:
        pass  # The live record has a fallback for a full disk, and must be reached.


def _folder_used(event: Event) -> str:
    """Empty for a sub-agent in its own worktree, which its id holds until it stops."""
    given, subagent = event.text("cwd"), event.subagent
    folder = os.path.realpath(given if given.startswith("/") and given.isprintable() else event.cwd)
    return "" if subagent and any(is_worktree_of_subagent(name, subagent) for name in folder.split("/")) else folder

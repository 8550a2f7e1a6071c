"""What a new session is told of the last one and of those at work, or after a compaction of its own thread."""

from __future__ import annotations

import os
import time

from heimdall.base.files import is_within
from heimdall.base.project import checkout_root
from heimdall.base.record import Record
from heimdall.hosts.hook import trails
from heimdall.hosts.hook.memory.handoff_text import Thread, others_threads, own_thread
from heimdall.hosts.hook.session_state import host_of, unfinished_sessions
from heimdall.known.hosts import HOSTS
from heimdall.logs.debug import debug
from heimdall.memory import clock, location
from heimdall.memory.threads import Turn, latest_session, turns_of
from heimdall.system.live_sessions import read_live_sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from sqlite3 import Connection

    from heimdall.hosts.formats.events import Event

# An open session that has been quiet for longer is not at work.
_AT_WORK_DAYS = 2 / 24
_MOST_OPEN, _MOST_PASSED_OVER = 12, 3
# A file that is this much older than the call was not written by it: the write was refused.
_REFUSED_AFTER_NS = 600 * 10**9


class Handoff(Record):
    text: str = ""
    sessions: tuple[str, ...] = ()


def handoff(db: Connection, store: str, event: Event, room: int) -> Handoff:
    """`db` is where this store's prompts are."""
    waiting = _waiting_prompts(store)
    here = checkout_root(event.folder) or event.folder

    def thread(session: str, is_open: bool) -> Thread | None:
        turns = turns_of(db, session) + waiting.get(session, [])
        return _thread(session, turns, is_open, here) if any(turn.request for turn in turns) else None

    live = [session for session in _open_sessions(store) if session != event.session]
    found = [thread(session, True) for session in live]
    if not event.goes_on:
        found.append(_last_ended(db, {event.session, *live}, set(waiting), lambda session: thread(session, False)))
    by_time = sorted(filter(None, found), key=lambda one: one.last_time, reverse=True)
    others = [
        one
        for place, one in enumerate(by_time)
        if not (place and one.is_open and clock.age_days(one.last_time) > _AT_WORK_DAYS)
    ]
    own = thread(event.session, True) if event.is_compaction else None
    text = own_thread(own, others, room) if own else others_threads(others, room)
    sessions = tuple(one.session for one in filter(None, (own, *others)))
    debug("hook.handoff", sessions=sessions, open=live)
    return Handoff(text, sessions)


def _last_ended(
    db: Connection, others: set[str], waiting: set[str], thread: Callable[[str], Thread | None]
) -> Thread | None:
    """One that only said hello gives way to the one before it."""
    found = list(filter(None, map(thread, waiting - others)))
    for _ in range(_MOST_PASSED_OVER):
        if not (session := latest_session(db, others)):
            break
        others.add(session)
        found += filter(None, [its := thread(session)])
        if its and its.did_something:
            break
    return max(found, key=lambda one: (one.did_something, one.last_time), default=None)


def _open_sessions(store: str) -> list[str]:
    live = read_live_sessions().sessions
    stores = {folder: location.project_store(folder) for entry in live for folder in entry.folders[:2]}
    real = os.path.realpath(store)
    here = {folder for folder, its in stores.items() if its and os.path.realpath(its) == real}
    return list(dict.fromkeys(entry.session for entry in live if here.intersection(entry.folders)))[:_MOST_OPEN]


def _waiting_prompts(store: str) -> dict[str, list[Turn]]:
    """Those that have had no reply yet, and so are not in the store."""
    found: dict[str, list[Turn]] = {}
    for state, _ in unfinished_sessions():
        from heimdall.hosts.hook.memory.exchanges import read_turns

        for prompt in read_turns(state.peek().turns).waiting:
            if prompt.store == store:
                found.setdefault(state.session, []).append(Turn(clock.at(prompt.time_ns), prompt.text, ""))
    return found


def _thread(session: str, turns: list[Turn], is_open: bool, here: str) -> Thread:
    host = host_of(session)
    edits = trails.read(trails.path_of(trails.EDITS, host, session), path=str)
    last_time = max([turns[-1].timestamp, *(clock.at(min(edit["time_ns"], time.time_ns())) for edit in edits[-1:])])
    checkout = (checkout_root(edits[-1]["folder"]) or edits[-1]["folder"]) if edits else here
    first_written = {os.path.normpath(edit["path"]): edit["time_ns"] for edit in reversed(edits)}
    files = [
        os.path.relpath(path, checkout) + ("" if os.path.lexists(path) else " (not there now)")
        for path, time_ns in first_written.items()
        if is_within(path, checkout) and not _was_refused(path, time_ns)
    ]
    title = HOSTS[host].title if host else ""
    return Thread(session, title, last_time, is_open, turns, files, "" if checkout == here else checkout)


def _was_refused(path: str, time_ns: int) -> bool:
    try:
        info = os.lstat(path)
    except (OSError, ValueError):
        return False
    return info.st_mtime_ns < time_ns - _REFUSED_AFTER_NS

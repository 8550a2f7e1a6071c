"""From sessions' trails of calls to lessons in the store."""

from __future__ import annotations

import os

from heimdall.hosts.hook import trails
from heimdall.hosts.hook.lessons.fixes import Call, Edit, lessons_in
from heimdall.logs.debug import debug
from heimdall.memory import location

_LAST_LINE_BYTES = 1 << 10


def store_for_lessons(folder: str) -> str | None:
    """Commands and their output stay out of a store that git tracks."""
    store = location.project_store(folder)
    return store if store and not location.is_tracked(store) else None


def learn_from_all(store: str, lock_wait_seconds: float) -> None:
    """A session that is still in its turn, or was cut off in it, has lessons too."""
    for path in trails.paths_of(trails.CALLS):
        if not any(b'"read_upto":' in line for line in trails.last_lines(path, _LAST_LINE_BYTES)[-1:]):
            learn_from(path, store, lock_wait_seconds)


def learn_from(path: str, store: str, lock_wait_seconds: float) -> None:
    entries = trails.read(path)
    is_here = {folder: store_for_lessons(folder) == store for folder in {entry["folder"] for entry in entries}}
    entries = [entry for entry in entries if is_here[entry["folder"]]]
    calls = [_call(entry) for entry in entries if isinstance(entry.get("command"), str)]
    read_upto = max((upto for entry in entries if type(upto := entry.get("read_upto")) is int), default=0)
    if not calls or calls[-1].time_ns <= read_upto:
        return
    session, folder = entries[-1]["session"], entries[-1]["folder"]
    written = trails.read(trails.path_of(trails.EDITS, trails.host_of(path), session), path=str)
    edits = [Edit(entry["time_ns"], os.path.relpath(entry["path"] or ".", entry["folder"])) for entry in written]
    if lessons := [lesson for time_ns, lesson in lessons_in(calls, edits) if time_ns > read_upto]:
        from heimdall.memory.lessons.keeping import keep_lesson
        from heimdall.memory.store import open_store

        with open_store(store, create=True, timeout=lock_wait_seconds) as db:
            for lesson in lessons:
                debug("hook.lesson", decision="kept", insight=keep_lesson(db, session, lesson), cause=lesson.cause)
    trails.append(path, {"session": session, "folder": folder, "read_upto": calls[-1].time_ns})


def _call(entry: trails.Entry) -> Call:
    cause, agent = str(entry.get("cause") or ""), str(entry.get("agent") or "")
    return Call(
        entry["time_ns"], entry["command"], cause, entry.get("is_assertion") is True, agent, entry["folder"] or "/"
    )

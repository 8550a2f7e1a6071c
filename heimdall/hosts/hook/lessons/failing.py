"""A command has failed: note it, and say what got an earlier session past the same error."""

from heimdall.hosts.formats.answers import Said
from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.deadline import LOCK_WAIT_SECONDS
from heimdall.hosts.hook.lessons import harvest
from heimdall.hosts.hook.lessons.commands import read_line
from heimdall.hosts.hook.lessons.fixes import can_teach
from heimdall.hosts.hook.lessons.noting import note_call
from heimdall.logs.debug import debug
from heimdall.memory.lessons.causes import Cause, cause_in


def after_failure(event: Event, output: str) -> Said | None:
    store, line = harvest.store_for_lessons(event.folder), read_line(event.shell_command)
    cause = cause_in(output) if store and (line.work or line.probes) else None
    debug("hook.lesson", store=store, does_work=bool(line.work), cause=cause and cause.text)
    if not (store and cause and can_teach(line, cause.text)):
        return None
    try:
        said = _earlier_fix(event, store, cause)
    finally:
        note_call(event, cause=cause.text, is_assertion=cause.is_assertion)
    return said


def _earlier_fix(event: Event, store: str, cause: Cause) -> Said | None:
    from heimdall.memory.lessons.keeping import advice, lesson_for
    from heimdall.memory.store import open_store

    harvest.learn_from_all(store, LOCK_WAIT_SECONDS)
    with open_store(store, timeout=LOCK_WAIT_SECONDS) as db:
        found = lesson_for(db, cause.text)
    line = read_line(event.shell_command)
    # An assertion reads alike in every test, so it counts only for the same run.
    if not found or (cause.is_assertion and read_line(found.lesson.failed).work != line.work):
        return None
    if [read_line(step).form for step in found.lesson.fix] == [line.form] and line.form:
        debug("hook.lesson", decision="silent", reason="the fix is what has just failed")
        return None
    said = Said(advice(found))
    said.reason = f"the error is that of insight {found.id}"
    return said

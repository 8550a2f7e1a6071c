"""The parts of a session's start and end."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.markup import wrap_status
from heimdall.hosts.hook.deadline import Parts
from heimdall.hosts.hook.memory.outbox import outbox_folder
from heimdall.hosts.hook.session_state import SessionState, remove_expired, sessions_folder
from heimdall.memory.location import project_store
from heimdall.system.detach import detach


def session_start(event: Event, parts: Parts) -> None:
    parts.start("session", lambda: _reset(event, ended=False))
    parts.start("owner", lambda: _record_owner(event))
    parts.start("advice", _advice)
    parts.start("gate", _verdict)
    parts.start("memory", lambda: _start_memory(event))
    parts.start("brief", lambda: _brief(event))
    # Last, so that it competes with none of the others for the processor.
    parts.start("cleanup", lambda: _clean_up(event, "--quick"))


def session_end(event: Event, parts: Parts) -> None:
    parts.start("session", lambda: _reset(event, ended=True))
    parts.start("memory", lambda: _complete_memory(event, now=False))
    parts.start("cleanup", lambda: _clean_up(event))
    # The follow-up does this too, and reports it if it fails.
    parts.start("memory", lambda: _complete_memory(event, now=True), may_fail=True)


def _reset(event: Event, ended: bool) -> None:
    with SessionState(event.host.name, event.session) as state:
        state.ended = ended
        # Compaction happens in the middle of a turn, with its sub-agents still at work.
        if event.text("source") != "compact":
            state.prompt, state.launching, state.running, state.notice = {}, {}, {}, ""
    if not ended:
        # A state outlives its session's end, because the session may be resumed.
        remove_expired(sessions_folder())
        remove_expired(outbox_folder())


def _record_owner(event: Event) -> None:
    from heimdall.health.strays.session_owners import record_owner

    record_owner(event.session, event.host.name)


def _advice() -> str | None:
    if settings.opted_out(settings.NO_CLEANUP):
        return None
    from heimdall.health.advice import advise_line

    line = advise_line()
    return line and wrap_status(line)


def _verdict() -> str | None:
    if settings.opted_out(settings.NO_GATE):
        return None
    from heimdall.hosts.hook.gate.verdicts import verdict_unless_green

    return verdict_unless_green()


def _store(event: Event) -> str | None:
    return None if settings.opted_out(settings.NO_MEMORY) else project_store(event.folder)


def _start_memory(event: Event) -> None:
    if store := _store(event):
        from heimdall.hosts.hook.memory.recall import start_session

        start_session(event, store)


def _brief(event: Event) -> str | None:
    if store := _store(event):
        from heimdall.hosts.hook.memory.recall import session_brief

        return session_brief(event, store)
    return None


def _complete_memory(event: Event, now: bool) -> None:
    if not settings.opted_out(settings.NO_MEMORY):
        from heimdall.hosts.hook.memory.capture import complete_in_the_background, complete_now

        (complete_now if now else complete_in_the_background)(event, project_store(event.folder))


def _clean_up(event: Event, *flags: str) -> None:
    if not settings.opted_out(settings.NO_CLEANUP):
        repository = ("--repo", event.folder) if os.path.isdir(event.folder) else ()
        detach("heimdall-cleanup", "--auto", *flags, *repository)

"""The parts of a prompt and of a stop."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.prompts import asks_about_ram, typed_prompt
from heimdall.hosts.hook.deadline import Parts
from heimdall.hosts.hook.memory.exchanges import remember_prompt
from heimdall.hosts.hook.session_state import SessionState
from heimdall.memory.location import project_store


def prompt(event: Event, parts: Parts) -> None:
    typed = typed_prompt(event)
    parts.start("gate", lambda: _verdict(event, typed))
    parts.start("memory", lambda: _remember(event, typed))
    if typed:
        parts.start("recall", lambda: _recall(event, typed))


def stop(event: Event, parts: Parts) -> None:
    from heimdall.hosts.hook.gate.subagents import note_turn_end

    parts.start("gate", lambda: note_turn_end(event))
    parts.start("memory", lambda: _log(event))


def _verdict(event: Event, typed: str) -> str | None:
    if settings.opted_out(settings.NO_GATE):
        return None
    notice = ""
    state = SessionState(event.host.name, event.session)
    if event.host.drops_pre_tool_context and state.exists():
        with state:
            notice, state.notice = state.notice, ""
    if not asks_about_ram(typed):
        return notice
    from heimdall.hosts.hook.gate.verdicts import verdict_now

    return verdict_now()


def _remember(event: Event, typed: str) -> None:
    if not settings.opted_out(settings.NO_MEMORY):
        remember_prompt(event, project_store(event.folder), typed)


def _recall(event: Event, typed: str) -> str | None:
    store = None if settings.opted_out(settings.NO_MEMORY) else project_store(event.folder)
    if store is None or not os.path.exists(store):
        return None
    from heimdall.hosts.hook.memory.recall import insights_for

    return insights_for(event, store, typed)


def _log(event: Event) -> None:
    if not settings.opted_out(settings.NO_MEMORY):
        from heimdall.hosts.hook.memory.capture import log_exchange

        log_exchange(event, project_store(event.folder))

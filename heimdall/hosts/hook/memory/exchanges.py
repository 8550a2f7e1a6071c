"""From a session's events, through `turns`, to the outbox.

A step's rows are saved in the same write as the state that follows it, and only then copied to the outbox. A hook that
is killed in between leaves them to be copied again, and the store knows an exchange that it holds by its time.
"""

from __future__ import annotations

import os
import time

from heimdall.base.secrets import mask_secrets
from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.markup import without_added_context
from heimdall.hosts.formats.prompts import is_notification, may_be_stop_reason, typed_prompt
from heimdall.hosts.hook.memory import turns
from heimdall.hosts.hook.memory.turns import Prompt, Row, Step, Stop, Turns
from heimdall.hosts.hook.session_state import SessionState
from heimdall.logs.debug import debug
from heimdall.memory.location import project_store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_TEXT_CHARS = 200_000
_REPLY_KEYS = ("last_assistant_message", "prompt_response")


def remember_prompt(event: Event) -> None:
    store, text = project_store(event.folder) or "", typed_prompt(event)
    debug("hook.prompt", store=store, is_typed=bool(text))
    state = SessionState(event.host.name, event.session)
    if not (store and text) and not state.exists():
        return
    if not text:
        _advance(state, lambda before: turns.on_host_prompt(before, event.turn, is_notification(event)))
        return
    prompt = Prompt(
        kept_text(text) if store else "",
        event.turn,
        store,
        time.time_ns(),
        event.timestamp,
        _size(event.transcript),
        may_be_stop_reason(event),
    )
    _advance(
        state, lambda before: turns.on_prompt(before, prompt), alone=Row(store, prompt.text, "", None, prompt.time_ns)
    )


def queue_exchange(event: Event) -> list[str]:
    """Move this reply, and the prompts that wait for it, to the outbox. Returns their stores."""
    from heimdall.hosts.formats.transcripts.dialects import is_token_count
    from heimdall.hosts.formats.transcripts.latest_turn import await_rows_until, turn_reply, turn_usage

    store, state = project_store(event.folder), SessionState(event.host.name, event.session)
    if event.subagent or not (store or state.exists()):
        reason = "it is a sub-agent's" if event.subagent else "it is outside any project"
        debug("hook.exchange", decision="skipped", reason=reason)
        return []
    transcript = event.host.hooks.transcript_format, event.transcript
    keys = [key for key in _REPLY_KEYS if key in event.payload]
    if event.host.hooks.writes_transcript_late and not keys:
        await_rows_until(event.timestamp, event.transcript)
    reply = next(filter(None, map(event.text, keys)), "") if keys else turn_reply(*transcript)
    tokens = event.payload.get("tokens_used")
    stop = Stop(
        kept_text(without_added_context(reply)),
        event.turn,
        store or "",
        time.time_ns(),
        kept_text(typed_prompt(event)),
        event.payload.get("stop_hook_active") is True,
        event.host.hooks.joins_replies,
        *((tokens, event.turn) if is_token_count(tokens) else turn_usage(*transcript)),
    )
    return _advance(
        state, lambda before: turns.on_stop(before, stop), store, Row(stop.store, "", stop.reply, None, stop.time_ns)
    )


def queue_unanswered(state: SessionState) -> list[str]:
    """Move the prompts that will get no reply to the outbox. Returns their stores."""
    return _advance(state, turns.on_leaving) if state.exists() else []


def _advance(
    state: SessionState, step: Callable[[Turns], Step], own_store: str | None = None, alone: Row | None = None
) -> list[str]:
    """`alone` is the event's own text. It goes straight into the store if the state cannot keep it."""
    try:
        return _take_step(state, step, own_store)
    except OSError:
        if alone and alone.store and (alone.request or alone.response) and not state.is_saved():
            from heimdall.hosts.hook.memory.stateless import log_alone

            log_alone(state.session, alone)
        raise


def _take_step(state: SessionState, step: Callable[[Turns], Step], own_store: str | None) -> list[str]:
    with state:
        after, rows, reason = step(read_turns(state.turns))
        debug("hook.exchange", decision="queued" if rows else "skipped", reason=reason, rows=len(rows))
        state.turns = after._asdict()
        state.unsent += [list(row) for row in rows]
        for prompt in after.waiting:
            state.shown.setdefault(prompt.store, [])
        if not state.unsent:
            return []
        state.save()
        return _send(state, own_store)


def _send(state: SessionState, own_store: str | None) -> list[str]:
    from heimdall.hosts.hook.memory import outbox

    stores = []
    for store, request, response, tokens, time_ns in state.unsent:
        if store == own_store or os.path.isdir(os.path.dirname(store)):
            outbox.put(outbox.Exchange(store, state.session, request, response, tokens, time_ns))
            stores.append(store)
        else:
            debug("hook.exchange", decision="skipped", reason="a new store would bring a deleted project back")
    state.unsent = []
    return list(dict.fromkeys(stores))


def read_turns(stored: dict[str, Any]) -> Turns:
    """A state that is damaged reads as a new session's."""
    fields: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
    }
    try:
        state = Turns(**fields)
        state = state._replace(waiting=tuple(Prompt(*prompt) for prompt in state.waiting))
    except TypeError:
        return Turns()
    return state if all(map(isinstance, state, map(type, Turns()))) else Turns()


def _size(path: str) -> int:
    try:
        return os.path.getsize(path)
    except (OSError, ValueError):
        return 0


def kept_text(text: str) -> str:
    """Masked before it touches the disk, and cut between words, so that no half of a secret goes unrecognised."""
    if len(text) <= MAX_TEXT_CHARS:
        return mask_secrets(text)
    head = text[:MAX_TEXT_CHARS].rsplit(None, 1)[0] if not text[:MAX_TEXT_CHARS].isspace() else ""
    return f"{mask_secrets(head)}\n[cut: {len(text) - len(head):,} more characters]"

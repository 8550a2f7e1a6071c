"""Pairing each prompt with its reply, once."""

import os

from heimdall.base.secrets import mask_secrets
from heimdall.hosts.formats.events import Event
from heimdall.hosts.formats.markup import without_added_context
from heimdall.hosts.formats.prompts import is_notification, typed_prompt
from heimdall.hosts.hook.session_state import SessionState
from heimdall.logs.debug import debug
from heimdall.memory.location import project_store

MAX_TEXT_CHARS = 200_000
_REMEMBERED_TURNS = 20


def remember_prompt(event: Event) -> None:
    """Outside a project there is nothing to keep, and an earlier prompt must not get this one's reply."""
    store, prompt = project_store(event.folder), typed_prompt(event)
    debug("hook.prompt", store=store, is_typed=bool(prompt))
    state = SessionState(event.host.name, event.session)
    if not (store and prompt) and not state.exists():
        return
    text = _kept(prompt) if store else ""
    with state:
        continues_a_turn = event.turn and event.turn == state.prompt.get("turn")
        if not prompt:
            state.notified |= is_notification(event)
            if not continues_a_turn:
                _close(state, event.turn)
        elif not (continues_a_turn and event.host.hooks.prompts_within_a_turn and not event.text("submitted_prompt")):
            state.prompt = {"text": text, "turn": event.turn, "store": store} if store else {}
            state.latest, state.notified = {"store": store}, False
            if store:
                state.shown.setdefault(store, [])


def queue_exchange(event: Event) -> str | None:
    """Move the waiting prompt and this reply to the outbox. Returns their store, or None if nothing waits."""
    from heimdall.hosts.formats.transcripts import turn_tokens
    from heimdall.hosts.hook.memory import outbox

    store, state = project_store(event.folder), SessionState(event.host.name, event.session)
    if event.text("agent_id") or not (store or state.exists()):
        return _skipped("it is a sub-agent's" if event.text("agent_id") else "it is outside any project")
    reply = _kept(without_added_context(event.text("last_assistant_message") or event.text("prompt_response")))
    tokens = turn_tokens(event.host.hooks.transcript_format, event.text("transcript_path"))
    # Gemini CLI has no turn key, but names the prompt again. That also covers a prompt event that was missed.
    repeated = _kept(typed_prompt(event))
    turn = event.turn or _fingerprint(repeated)
    with state:
        waiting = state.prompt or ({"text": repeated, "store": store} if repeated and store else {})
        is_late = turn in state.closed_turns and (not state.prompt or event.turn != waiting.get("turn"))
        if waiting and not is_late:
            exchange = outbox.Exchange(waiting["store"], event.session, waiting["text"], reply, tokens)
            state.prompt = {}
        elif _is_sequel(state, reply):
            # The transcript's count runs from the user's prompt, so it includes what is logged already.
            further = tokens and max(tokens - (state.latest.get("tokens") or 0), 0)
            exchange = outbox.Exchange(state.latest["store"], event.session, "", reply, further)
        else:
            return _skipped("its turn is closed already" if is_late else "no prompt waits for a reply")
        if exchange.store != store and not os.path.isdir(os.path.dirname(exchange.store)):
            return _skipped("the turn deleted its project, and a new store would bring the folder back")
        outbox.put(exchange)
        state.latest = {"store": exchange.store, "fingerprint": _fingerprint(reply), "tokens": tokens}
        state.notified = False
        _close(state, turn)
    debug("hook.exchange", decision="queued", store=exchange.store, tokens=exchange.tokens)
    return exchange.store


def _skipped(reason: str) -> str | None:
    debug("hook.exchange", decision="skipped", reason=reason)
    return None


def _is_sequel(state: SessionState, reply: str) -> bool:
    """With background work, the real answer to a prompt often comes after a notification, which is not logged."""
    is_new = reply and _fingerprint(reply) != state.latest.get("fingerprint")
    return bool(state.notified and state.latest.get("store") and is_new)


def _close(state: SessionState, turn: str) -> None:
    if turn and turn not in state.closed_turns:
        state.closed_turns = [*state.closed_turns, turn][-_REMEMBERED_TURNS:]


def _fingerprint(text: str) -> str:
    import zlib

    return f"{len(text)}:{zlib.crc32(text.encode(errors='backslashreplace')):08x}" if text else ""


def _kept(text: str) -> str:
    """Masked before it touches the disk, and cut between words, so that no half of a secret goes unrecognised."""
    if len(text) <= MAX_TEXT_CHARS:
        return mask_secrets(text)
    head = text[:MAX_TEXT_CHARS].rsplit(None, 1)[0] if not text[:MAX_TEXT_CHARS].isspace() else ""
    return f"{mask_secrets(head)}\n[cut: {len(text) - len(head):,} more characters]"

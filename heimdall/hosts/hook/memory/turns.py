"""Which rows a session's prompts and stops come to. Each step takes the state and returns the next; none has an effect.

Rows are only ever added: a prompt that gets no reply of its own has an empty response, and a further reply has an
empty request.
"""

from __future__ import annotations

from heimdall.base.record import Record

_REMEMBERED = 20
# Hooks for one event start together. The host may write to its transcript between them.
_TWIN_NS = 2 * 10**9


class Prompt(Record):
    text: str
    turn: str = ""
    store: str = ""  # empty outside a project
    time_ns: int = 0
    stamp: str = ""  # the host's own time for the event
    transcript_bytes: int = 0
    may_be_reason: bool = False  # the host sends a blocking hook's reason in just this form


class Stop(Record):
    reply: str
    turn: str = ""
    store: str = ""
    time_ns: int = 0
    prompt: str = ""  # where the host names it again
    was_blocked: bool = False  # a hook blocked this turn's last stop
    joins_replies: bool = False
    tokens: int | None = None
    counted_from: str = ""  # the transcript's row at which the count begins


class Row(Record):
    store: str
    request: str
    response: str
    tokens: int | None
    time_ns: int


class Turns(Record):
    waiting: tuple[Prompt, ...] = ()
    closed: tuple[str, ...] = ()  # recent turns that have no prompt left to log
    # Of the latest turn that was logged:
    turn: str = ""
    store: str = ""
    replies: tuple[str, ...] = ()  # fingerprints
    tokens: int = 0
    counted_from: str = ""
    is_reply_due: bool = False  # though no prompt waits


class Step(Record):
    state: Turns
    rows: list[Row]
    reason: str


def on_prompt(state: Turns, prompt: Prompt) -> Step:
    if state.waiting and _is_twin(state.waiting[-1], prompt):
        return Step(state, [], "the same event came twice")
    if not prompt.store:
        return Step(Turns(closed=state.closed), on_leaving(state).rows, "it is outside any project")
    if state.waiting and _follows_its_stop(state, state.waiting[0]) and prompt.turn == state.turn:
        return Step(state._replace(waiting=(*state.waiting, prompt)), [], "the next stop tells what came before it")
    rows = on_leaving(state).rows
    closed = _with(state.closed, *(earlier.turn for earlier in state.waiting if earlier.turn != prompt.turn))
    # Only the first prompt after a stop can be the reason for going on.
    prompt = prompt._replace(may_be_reason=prompt.may_be_reason and not state.waiting)
    return Step(state._replace(waiting=(prompt,), closed=closed, is_reply_due=False), rows, "it waits for its reply")


def on_host_prompt(state: Turns, turn: str, is_notification: bool) -> Step:
    """With background work, the real answer to a prompt often comes after a notification."""
    closed = state.closed if any(turn == prompt.turn for prompt in state.waiting) else _with(state.closed, turn)
    return Step(state._replace(closed=closed, is_reply_due=state.is_reply_due or is_notification), [], "not typed")


def on_stop(state: Turns, stop: Stop) -> Step:
    turn = stop.turn or fingerprint(stop.prompt)
    is_same_turn = bool(turn) and turn == state.turn
    goes_on = is_same_turn or (stop.was_blocked and not turn)
    waiting = state.waiting[1:] if goes_on and _answers_a_reason(state, stop) else state.waiting
    if not (waiting or is_same_turn or turn in state.closed) and stop.prompt and stop.store:
        waiting = (Prompt(stop.prompt, store=stop.store),)  # Its own event was missed.
    state = state._replace(waiting=waiting)
    if waiting and not _is_late(state, stop, turn):
        *earlier, last = waiting
        if not (is_same_turn and stop.turn):
            state = Turns(closed=state.closed)
        state = state._replace(waiting=(), store=last.store, replies=())
        return _log(state, stop, turn, last.text, stop.reply, [_unanswered(prompt) for prompt in earlier])
    if not (state.store and (state.is_reply_due or goes_on)):
        return Step(state, [], "no prompt waits for a reply")
    if not stop.reply or fingerprint(stop.reply) in state.replies:
        return Step(state, [], "it has no new reply")
    return _log(state, stop, turn, "", _after_last_reply(state, stop) or stop.reply, [])


def on_leaving(state: Turns) -> Step:
    """No stop is to be expected. If one does come, its reply is logged by itself."""
    if not state.waiting:
        return Step(state, [], "no prompt waits")
    typed = state.waiting[1:] if _follows_its_stop(state, state.waiting[0]) else state.waiting
    last = state.waiting[-1]
    turn = last.turn or fingerprint(last.text)
    if not (last.turn and last.turn == state.turn):
        state = Turns(closed=state.closed)
    state = state._replace(waiting=(), turn=turn, store=last.store, is_reply_due=True)
    return Step(state, [_unanswered(prompt) for prompt in typed], "its turn will not go on")


def without(state: Turns, erased: list[Prompt]) -> Turns:
    """Their turns are closed, so that a stop which names a prompt again does not bring it back."""
    closed = _with(state.closed, *(prompt.turn or fingerprint(prompt.text) for prompt in erased))
    return state._replace(waiting=tuple(prompt for prompt in state.waiting if prompt not in erased), closed=closed)


def fingerprint(text: str) -> str:
    import zlib

    return f"{len(text)}:{zlib.crc32(text.encode(errors='backslashreplace')):08x}" if text else ""


def _is_twin(earlier: Prompt, prompt: Prompt) -> bool:
    """Whether a hook that is wired twice brought this, and not a user who typed the same words again."""
    if (earlier.text, earlier.turn, earlier.stamp) != (prompt.text, prompt.turn, prompt.stamp):
        return False
    has_moved_on = earlier.transcript_bytes != prompt.transcript_bytes and prompt.time_ns - earlier.time_ns > _TWIN_NS
    return bool(prompt.stamp) or not has_moved_on


def _follows_its_stop(state: Turns, prompt: Prompt) -> bool:
    return prompt.may_be_reason and bool(prompt.turn) and prompt.turn == state.turn


def _answers_a_reason(state: Turns, stop: Stop) -> bool:
    """For a stop of the turn that was logged last: whether the first prompt since then was a hook's."""
    if not (state.waiting and (first := state.waiting[0]).may_be_reason and first.turn == stop.turn):
        return False
    return stop.was_blocked or (first.text != stop.prompt and bool(_after_last_reply(state, stop)))


def _is_late(state: Turns, stop: Stop, turn: str) -> bool:
    """Whether the stop belongs to an earlier turn than the prompt that waits."""
    last = state.waiting[-1]
    if stop.turn:
        return turn in state.closed and turn != last.turn
    return turn in state.closed and stop.prompt != last.text


def _after_last_reply(state: Turns, stop: Stop) -> str:
    """What a host that joins a turn's replies has added. Empty if this reply does not begin with the last."""
    last = state.replies[-1] if stop.joins_replies and state.replies else ""
    length = int(last.partition(":")[0] or 0)
    return stop.reply[length:].strip() if last and fingerprint(stop.reply[:length]) == last else ""


def _log(state: Turns, stop: Stop, turn: str, request: str, response: str, before: list[Row]) -> Step:
    # A count that begins where the last one did includes it.
    logged = state.tokens if state.counted_from in ("", stop.counted_from) else 0
    row = Row(state.store, request, response, stop.tokens and max(stop.tokens - logged, 0), stop.time_ns)
    if stop.tokens is not None:
        state = state._replace(tokens=stop.tokens, counted_from=stop.counted_from)
    replies = _with(state.replies, fingerprint(stop.reply))
    state = state._replace(turn=turn, closed=_with(state.closed, turn), replies=replies, is_reply_due=False)
    return Step(state, [*before, row], "it answers a prompt" if request else "it is a further reply")


def _unanswered(prompt: Prompt) -> Row:
    return Row(prompt.store, prompt.text, "", None, prompt.time_ns)


def _with(recent: tuple[str, ...], *added: str) -> tuple[str, ...]:
    return tuple(filter(None, dict.fromkeys((*recent, *added))))[-_REMEMBERED:]

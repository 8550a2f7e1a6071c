"""Counting a session's sub-agents, from the tool call that launches one until it stops or its time runs out."""

import time

from heimdall.gate.queue.ledger import Ledger
from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.session_state import SessionState
from heimdall.logs.debug import debug

# A launch that the user refused never starts, and a stop event can be missed.
LAUNCH_SECONDS = 120
RUN_SECONDS = 15 * 60
_REMEMBERED_STOPS = 50


def admit(event: Event, call: str, cap: int | None) -> tuple[bool, int]:
    """Whether the launch is under the cap, and so counted in; and how many others are at work."""
    now = time.time()
    with SessionState(event.host.name, event.session) as state:
        state.launching = _younger_than(LAUNCH_SECONDS, state.launching, now)
        state.running = _younger_than(RUN_SECONDS, state.running, now)
        # With user and project settings both wired, one call comes here twice.
        at_work = len(state.launching.keys() - {call}) + len(state.running)
        has_room = cap is None or at_work < cap
        if has_room:
            (state.launching if event.host.hooks.has_subagent_events else state.running)[call] = now
    debug("hook.subagent", decision="admitted" if has_room else "denied", at_work=at_work, cap=cap)
    return has_room, at_work


def withdraw(event: Event, call: str) -> None:
    with SessionState(event.host.name, event.session) as state:
        (state.launching if event.host.hooks.has_subagent_events else state.running).pop(call, None)


def note_start(event: Event) -> None:
    agent = event.subagent
    with SessionState(event.host.name, event.session) as state:
        if agent not in state.running:
            _drop_oldest(state.launching)
        state.running[agent] = time.time()


def note_stop(event: Event) -> None:
    agent = event.subagent
    with SessionState(event.host.name, event.session) as state:
        # Claude Code's compaction stops an agent that has no type and was never launched.
        if state.running.pop(agent, None) is None and event.text("agent_type") and agent not in state.stopped:
            _drop_oldest(state.launching)
        state.stopped = [*state.stopped, agent][-_REMEMBERED_STOPS:]
        at_work = len(state.launching) + len(state.running)
    _free_room(event, at_work)


def note_return(event: Event) -> None:
    """The tool call has returned, on a host whose sub-agents end with it."""
    if event.host.hooks.has_subagent_events:
        return
    with SessionState(event.host.name, event.session) as state:
        _drop_oldest(state.running)
        at_work = len(state.running)
    _free_room(event, at_work)


def note_turn_end(event: Event) -> None:
    """Only background work outlasts a turn, and some hosts list it."""
    tasks = event.payload.get("background_tasks") if event.host.hooks.has_subagent_events else []
    state = SessionState(event.host.name, event.session)
    if not state.exists():
        return
    with state:
        state.launching = {}
        if isinstance(tasks, list):
            alive = [task.get("id") for task in tasks if isinstance(task, dict) and task.get("status") == "running"]
            state.running = {agent: time.time() for agent in state.running if agent in alive}
        at_work = len(state.running)
    _free_room(event, at_work)


def _free_room(event: Event, at_work: int) -> None:
    """The session's oldest reservations go, down to one for each that is still at work."""
    with Ledger() as ledger:
        ledger.tickets()
        own = sorted((t for t in ledger.subagents if t.session == event.session_name), key=lambda t: -t.since)
        for ticket in own[at_work:]:
            ledger.remove(ticket)


def _younger_than(seconds: float, since: dict[str, float], now: float) -> dict[str, float]:
    """A time in the future is one that the clock has since jumped back from."""
    return {key: then for key, then in since.items() if isinstance(then, int | float) and abs(now - then) < seconds}


def _drop_oldest(since: dict[str, float]) -> None:
    if since:
        del since[next(iter(since))]

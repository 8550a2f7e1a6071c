"""Prompts left behind by a session whose host died, or never said that it had ended."""

import time

from heimdall.health.strays.session_owners import read_owners
from heimdall.hosts.hook.memory.exchanges import queue_unanswered
from heimdall.hosts.hook.session_state import SessionState
from heimdall.logs.debug import debug
from heimdall.system.processes.source import running

# Giving up on a turn too early loses nothing: its reply then gets a row of its own.
_PATIENCE_SECONDS = 86400
_PATIENCE_WITH_NO_OWNER_SECONDS = 3600


def queue_abandoned(unfinished: list[tuple[SessionState, float]]) -> list[tuple[SessionState, str]]:
    """Move them to the outbox. Returns each such session with the store that they go to."""
    owners = read_owners()
    queued = []
    for state, changed in unfinished:
        lives = [running(owner.pid, owner.start) is not None for owner in owners.get(state.session, [])]
        is_left = is_abandoned(lives, time.time() - changed)
        debug("hook.abandoned", session=state.session, decision="log" if is_left else "wait", owners_alive=lives)
        if is_left:
            queued += [(state, store) for store in queue_unanswered(state)]
            state.backdate(changed)
    return queued


def is_abandoned(owners_alive: list[bool], quiet_seconds: float) -> bool:
    if not owners_alive:
        return quiet_seconds > _PATIENCE_WITH_NO_OWNER_SECONDS
    return not any(owners_alive) or quiet_seconds > _PATIENCE_SECONDS

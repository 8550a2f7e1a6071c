"""Text that the hook holds for a store, in sessions' state, trails and the outbox, as the memory verbs see it."""

import os
from collections.abc import Callable
from contextlib import suppress

from heimdall.hosts.hook import trails
from heimdall.hosts.hook.memory import outbox, turns
from heimdall.hosts.hook.memory.exchanges import read_turns
from heimdall.hosts.hook.memory.told import store_of
from heimdall.hosts.hook.session_state import unfinished_sessions
from heimdall.memory import clock

# Takes a text's session, and its time in the store's form.
Choice = Callable[[str, str], bool]


def discard(store: str, choice: Choice = lambda session, time: True, dry_run: bool = False) -> list[str]:
    """Returns, for each text that went, the file that held it. Sessions come first, since they feed the outbox."""
    real, found = os.path.realpath(store), []

    def goes(its_store: str, session: str, time_ns: int) -> bool:
        return os.path.realpath(its_store) == real and choice(session, clock.at(time_ns))

    for state, changed in unfinished_sessions():
        with state:
            before = read_turns(state.turns)
            prompts = [prompt for prompt in before.waiting if goes(prompt.store, state.session, prompt.time_ns)]
            rows = [row for row in state.unsent if goes(row[0], state.session, row[-1])]
            found += [state.path] * len(prompts + rows)
            if dry_run or not (prompts or rows):
                continue
            state.turns = turns.without(before, prompts)._asdict()
            state.unsent = [row for row in state.unsent if row not in rows]
        state.backdate(changed)
    for path, exchange in outbox.exchanges():
        if goes(exchange.store, exchange.session, exchange.time_ns):
            found.append(path)
            if not dry_run:
                with suppress(FileNotFoundError):
                    os.unlink(path)
    return found


def discard_trails(store: str | None, session: str | None = None, kinds: tuple[str, ...] = trails.KINDS) -> list[str]:
    """Delete those of one session, or all of this store's, or with no store everyone's. Returns their files."""
    real, found = store and os.path.realpath(store), []
    for path in (path for kind in kinds for path in trails.paths_of(kind)):
        folders = {entry["folder"] for entry in trails.read(path) if session in (None, entry["session"])}
        if real is None or real in map(store_of, folders):
            found.append(path)
            with suppress(FileNotFoundError):
                os.unlink(path)
    return found


def waiting_requests(store: str) -> list[tuple[str, str]]:
    """Each with its session."""
    real = os.path.realpath(store)
    found = [(exchange.store, exchange.session, exchange.request) for _, exchange in outbox.exchanges()]
    for state, _ in unfinished_sessions():
        found += [(prompt.store, state.session, prompt.text) for prompt in read_turns(state.peek().turns).waiting]
    return [(session, request) for its_store, session, request in found if os.path.realpath(its_store) == real]

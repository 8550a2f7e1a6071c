"""Text that the hook holds for a store, in sessions' state and the outbox, as `erase`, `forget` and `prune` see it."""

import os
from collections.abc import Callable
from contextlib import suppress

from heimdall.hosts.hook.memory import outbox, turns
from heimdall.hosts.hook.memory.exchanges import read_turns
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

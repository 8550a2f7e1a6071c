"""A tracked store as its user reads it: together with the prompts that are held outside it."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from sqlite3 import Connection

from heimdall.memory import location
from heimdall.memory.copies import folders, generations
from heimdall.memory.store import private_store, transaction

# Added to a held interaction's id, so that it names none of the store's.
HELD_IDS = 1_000_000_000


def held_file(store: str) -> str | None:
    paths = map(folders.held_in, folders.folders_of(store))
    held = next(filter(os.path.exists, paths), None)
    return held if held and location.is_tracked(store) else None


@contextmanager
def with_held_prompts(db: Connection, store: str) -> Iterator[Connection]:
    """The store itself, or if prompts are held for it, a temporary copy that has them too."""
    if not (held := held_file(store)):
        yield db
        return
    with closing(private_store(db)) as whole:
        with generations.attached(whole, held), transaction(whole, write=False):
            whole.execute("INSERT OR IGNORE INTO main.sessions SELECT * FROM copy.sessions")
            whole.execute(
                "INSERT OR IGNORE INTO main.interactions "
                "(interaction_id, session_id, timestamp, request, response, tokens_used) "
                "SELECT interaction_id + ?, session_id, timestamp, request, response, tokens_used "
                "FROM copy.interactions AS held WHERE NOT EXISTS (SELECT 1 FROM main.interactions AS own "
                "WHERE own.timestamp = held.timestamp AND own.request = held.request AND own.response = held.response)",
                (HELD_IDS,),
            )
        yield whole

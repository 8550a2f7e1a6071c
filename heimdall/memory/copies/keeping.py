"""Keeping a store's copy current."""

import os
import sqlite3
import time
from contextlib import ExitStack, suppress
from sqlite3 import Connection

from heimdall.base.errors import HeimdallError, describe
from heimdall.base.record import Record
from heimdall.logs.debug import debug
from heimdall.memory.copies import changes, folders, generations
from heimdall.memory.store import cannot_write_now, waiting_at_most

_LOCK_WAIT_SECONDS = 30.0


class Kept(Record):
    generation: str | None = None
    is_current: bool = False
    failure: str | None = None


def keep(db: Connection, store: str, seconds: float = float("inf")) -> Kept:
    """Copy what has changed, for about `seconds` at most. It never raises: the write itself has succeeded."""
    deadline = time.monotonic() + seconds
    try:
        if not changes.is_logged(db):
            changes.start_logging(db)
        folder = folders.make_folder(store)
        with folders.locked(folder, min(seconds, _LOCK_WAIT_SECONDS)), ExitStack() as held:
            if not (generation := _attach_continued(db, folders.files_in(folder), held)):
                generation = _begin(db, store, folder)
                held.enter_context(generations.attached(db, generation))
            entry, is_current = generations.catch_up(db, deadline)
    except (OSError, sqlite3.Error, HeimdallError) as error:
        debug("memory.copy", decision="failed", reason=describe(error), store=store)
        return Kept(failure=describe(error))
    with suppress(sqlite3.Error), waiting_at_most(db, 0):
        changes.trim(db, entry)
    debug("memory.copy", decision="current" if is_current else "behind", generation=generation, entry=entry)
    return Kept(generation, is_current)


def continued(db: Connection, paths: list[str]) -> str | None:
    """The generation of which this store is a later state."""
    with ExitStack() as held:
        return _attach_continued(db, paths, held) if paths and changes.is_logged(db) else None


def _attach_continued(db: Connection, paths: list[str], held: ExitStack) -> str | None:
    for path in paths:
        if folders.is_set_aside(path) or folders.is_held(path):
            continue
        try:
            with ExitStack() as trial:
                trial.enter_context(generations.attached(db, path))
                if generations.is_continued(db):
                    held.push(trial.pop_all())
                    return path
        except sqlite3.Error as error:
            if cannot_write_now(error) and os.path.exists(path):
                raise
            debug("memory.copy", decision="passed over", reason=str(error), generation=path)
    return None


def _begin(db: Connection, store: str, folder: str) -> str:
    """A store that has moved here takes its copy along. Any other starts a generation."""
    folders.displace_earlier(store)
    folders.label(store)
    for other in folders.left_behind():
        with suppress(sqlite3.Error):
            if other != folder and (found := continued(db, folders.files_in(other))):
                debug("memory.generation", decision="taken over", reason="the store has moved", earlier=other)
                folders.take_over(other, folder)
                return os.path.join(folder, os.path.basename(found))
    generation = folders.new_file(folder)
    debug("memory.generation", decision="begun", reason="the store continues no earlier one", generation=generation)
    generations.create(generation, changes.last_entry(db))
    return generation

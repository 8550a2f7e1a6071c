"""What a store's copy holds that the store lacks, and whether it keeps up. Only reads."""

import os
import sqlite3
from sqlite3 import Connection

from heimdall import settings
from heimdall.base.errors import HeimdallError, describe
from heimdall.base.files import upwards
from heimdall.base.record import Record
from heimdall.memory import location
from heimdall.memory.copies import folders, generations
from heimdall.memory.copies.keeping import continued

_WORTH_RESTORING = ("insights", "interactions", "user_preferences", "core_notes", "entities")


class Health(Record):
    path: str
    current: bool
    problem: str | None

    @property
    def lag(self) -> str | None:
        if self.current or self.problem:
            return None
        return f"the copy in {self.path} lacks the latest rows; any write, or `heimdall-memory init`, adds them"


def files_of(store: str) -> list[str]:
    return [path for folder in folders.folders_of(store) for path in folders.files_in(folder)]


def loss_notice(db: Connection, store: str, own_generation: str | None = None, option: str = "") -> str | None:
    """`db` is the open store, or the empty stand-in for a missing one. `option` names it to `restore`."""
    try:
        paths = [path for path in files_of(store) if not folders.is_set_aside(path)]
        own_generation = own_generation or continued(db, paths)
    except (OSError, sqlite3.Error):
        return None  # `health` tells of a copy that cannot be read.
    others = [path for path in paths if path != own_generation and _has_rows(path)]
    if not others:
        return None
    restore = f"`heimdall-memory restore{option}`"
    if not os.path.lexists(store):
        return f"{store} is missing, but it has a copy; {restore} brings it back"
    if all(folders.is_displaced(os.path.dirname(path)) for path in others):
        return (
            f"an earlier repository at this path left a copy of its {store}; if that was this project, {restore} "
            "merges it in, or with --dismiss ends this notice"
        )
    if all(map(folders.is_held, others)):
        if location.is_tracked(store):
            return None
        return f"prompts were held back while git tracked {store}; {restore} brings them in"
    return (
        f"{store} was deleted or replaced, and its copy has the earlier rows; {restore} merges them back, "
        "or with --dismiss ends this notice"
    )


def store_and_sides(folder: str) -> tuple[str, list[str]]:
    """The store to restore into from this folder, and the side stores, present or lost, that belong in it."""
    store, shared, sides = location.find_store(folder), location.shared_store(folder), location.side_stores(folder)
    if settings.MEMORY_DB.given() or not shared or store not in (shared, *sides):
        return store, []
    if store != shared and not os.path.lexists(shared):
        return store, []
    return shared, [
        side for side in sides if (os.path.lexists(side) or files_of(side)) and not location.is_tracked(side)
    ]


def side_store_notice(folder: str) -> str | None:
    if not location.side_stores(folder):
        return None
    store, sides = store_and_sides(folder)
    if not sides:
        return None
    return f"this project has a second store, {sides[0]}; `heimdall-memory restore` in {folder} merges it into {store}"


def _has_rows(path: str) -> bool:
    try:
        with generations.opened(path) as db:
            return any(db.execute(f"SELECT 1 FROM {table} LIMIT 1").fetchall() for table in _WORTH_RESTORING)
    except HeimdallError:
        return False


def health(db: Connection, store: str) -> Health:
    folder, is_current = folders.folder_of(store), False
    try:
        paths = files_of(store)
        if generation := continued(db, paths):
            with generations.attached(db, generation):
                is_current = generations.is_current(db)
        problem = (
            _unwritable(generation or folder) or _unwritable(folder) or next(filter(None, map(_damage, paths)), None)
        )
    except (OSError, sqlite3.Error) as error:
        problem = f"{folder} cannot be read ({describe(error)})"
    return Health(folder, is_current, problem and f"the store's copy is at fault: {problem}")


def _unwritable(path: str) -> str | None:
    nearest = next(filter(os.path.lexists, upwards(path)))
    if not os.access(nearest, os.W_OK) or not (os.path.isdir(nearest) or nearest.endswith(".db")):
        return f"{nearest} cannot be written to"
    return None if os.statvfs(nearest).f_bavail else f"the disk of {nearest} is full"


def _damage(path: str) -> str | None:
    try:
        with generations.opened(path) as db:
            fault = db.execute("PRAGMA quick_check(1)").fetchone()[0]
    except HeimdallError as error:
        return f"{error}; move that file away"
    return None if fault == "ok" else f"{path} is damaged; move it away, and the next write makes another"

"""Merging a copy back into its store."""

import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from sqlite3 import Connection

from heimdall.base.errors import HeimdallError, describe
from heimdall.logs.debug import debug
from heimdall.memory import location
from heimdall.memory.copies import changes, folders, generations, status
from heimdall.memory.copies.keeping import continued, keep
from heimdall.memory.store import BUSY_TIMEOUT_SECONDS, open_store, remove_files, transaction
from heimdall.memory.transfer.export import rows_of
from heimdall.memory.transfer.layout import TABLES, Row
from heimdall.memory.transfer.merging import Merge
from heimdall.memory.transfer.reading import stage_rows


class Restore:
    """`added` and `known` count rows by kind. `withheld` counts the prompts that a tracked store must not get."""

    def __init__(self, store: str, advance: Callable[[int], None]) -> None:
        self._store, self._advance = store, advance
        self.added: Counter[str] = Counter()
        self.known: Counter[str] = Counter()
        self.kept_preferences: list[str] = []
        self.withheld = 0
        self.faults: list[str] = []

    def run(self, side_stores: list[str]) -> None:
        """Side stores, and their copies, become part of this store."""
        folder = None
        with suppress(OSError):  # A copy that cannot be written to can still be read.
            folder = folders.make_folder(self._store)
        if folder:
            for side in side_stores:
                _take_in(side, folder)
        paths = status.files_of(self._store)
        with open_store(self._store, create=True) as db:
            own = continued(db, paths)
            if own and _has_all_of(db, own):
                paths.remove(own)
        # The last written comes first, since a preference that is there already stays.
        outcomes = {path: self._merge(path) for path in paths}
        with open_store(self._store, create=True) as db:
            kept = keep(db, self._store)
        if not (folder and kept.is_current):
            return
        with folders.locked(folder, BUSY_TIMEOUT_SECONDS):
            for path, is_whole in outcomes.items():
                is_in_use = path == kept.generation or (self.withheld and path == folders.held_in(folder))
                if not is_in_use and is_whole is not None and os.path.exists(path):
                    debug("memory.generation", decision="removed" if is_whole else "set aside", reason="restored")
                    remove_files(path) if is_whole else set_aside(path)
        for other in folders.displaced(self._store):
            if not folders.files_in(other):
                folders.take_over(other, folder)

    def _merge(self, path: str) -> bool | None:
        """Whether the store now has all that the file has; None if the file cannot be read."""
        try:
            with generations.opened(path) as source, transaction(source, write=False):
                staged, refused = stage_rows(_rows(source), path)
                notes = source.execute("SELECT path, insight_id FROM imported_notes").fetchall()
        except HeimdallError as error:
            self.faults.append(str(error))
            return None
        self.faults += refused
        withheld = staged.drop_prompts() if location.is_tracked(self._store) else 0
        self.withheld += withheld
        with open_store(self._store, create=True) as db, transaction(db):
            merge = Merge(db, staged, self._advance)
            merge.run()
            for note, insight_id in notes:
                if new_id := merge.new_id("insight", insight_id):
                    db.execute("INSERT OR IGNORE INTO imported_notes VALUES (?, ?)", (note, new_id))
        self.added += merge.added
        self.known += merge.known
        self.kept_preferences += merge.kept_preferences
        if withheld:
            self._hold_prompts(path)
        return not (refused or withheld or merge.kept_preferences)

    def _hold_prompts(self, path: str) -> None:
        """Where searches find them for as long as git tracks the store."""
        try:
            if (held := folders.held_in(folders.make_folder(self._store))) == path:
                return
            with generations.opened(path) as source, transaction(source, write=False):
                staged, _ = stage_rows(chain(rows_of(source, "session"), rows_of(source, "interaction")), path)
            with open_store(held, create=True) as db:
                Merge(db, staged, self._advance).run()
        except (HeimdallError, OSError) as error:
            self.faults.append(describe(error))


def dismiss(store: str) -> int:
    """Stop pointing out what the store lacks. Returns how many files that was."""
    if not status.files_of(store):
        return 0
    folder = folders.make_folder(store)
    with open_store(store) as db, folders.locked(folder, BUSY_TIMEOUT_SECONDS):
        paths = [path for path in status.files_of(store) if not folders.is_set_aside(path)]
        own = continued(db, paths)
        others = [path for path in paths if path != own]
        for path in others:
            set_aside(path)
    return len(others)


def set_aside(path: str) -> None:
    if not folders.is_set_aside(path):
        _move(path, folders.aside_name(os.path.dirname(path)))


def _take_in(side: str, folder: str) -> None:
    """A side store becomes one more file of the copy, and so is never in fewer than one place."""
    if os.path.lexists(side):
        with open_store(side, create=True):
            pass  # Refuses another tool's file, and brings an older store up to date.
        _move(side, target := folders.new_file(folder))
        os.chmod(target, 0o600)
    for other in folders.own_folders(side):
        folders.take_over(other, folder)


def _move(database: str, target: str) -> None:
    for suffix in reversed(location.SUFFIXES):
        with suppress(FileNotFoundError):
            shutil.move(database + suffix, target + suffix)


def _rows(source: Connection) -> Iterator[Row]:
    for kind in TABLES:
        yield from rows_of(source, kind)


def _has_all_of(db: Connection, own_generation: str) -> bool:
    """A store's own generation holds more only where another program has deleted rows."""
    with generations.attached(db, own_generation):
        return not any(
            db.execute(f"SELECT {key} FROM copy.{table} EXCEPT SELECT {key} FROM main.{table} LIMIT 1").fetchall()
            for table, key in changes.KEYS.items()
            if table in changes.NEVER_DROPPED
        )

"""What every verb shares: which store it works on, and whether it answers in JSON."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from sqlite3 import Connection

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.files import working_folder
from heimdall.base.loading import load
from heimdall.base.record import Record
from heimdall.cli.views import output
from heimdall.memory import location
from heimdall.memory.search import index
from heimdall.memory.store import open_store


class Call(Record):
    db: str | None
    as_json: bool

    @property
    def path(self) -> str:
        if self.db == "":
            raise HeimdallError("--db is empty; give it the path of a store")
        named = os.path.expanduser(self.db or settings.MEMORY_DB.given())
        if os.path.isabs(named):
            return named
        if (folder := working_folder()) is None:
            raise HeimdallError("the current folder no longer exists; change to another, or name the store with --db")
        return os.path.join(folder, named) if named else location.find_store(folder)

    def read(self) -> AbstractContextManager[Connection]:
        return open_store(self.path)

    def write(self) -> AbstractContextManager[Connection]:
        return open_store(self.path, create=True)

    def change(self) -> AbstractContextManager[Connection]:
        """For removing things, which is no reason to create a store."""
        return open_store(self.path, create=os.path.exists(self.path))

    def answer(self, document: object, lines: Iterable[str]) -> None:
        if self.as_json:
            output.say_json(document)
        else:
            output.say(*lines)


def run_verb(verb: str, db: str | None, as_json: bool, **options: object) -> int:
    load(verb)(Call(db, as_json), **options)
    return 0


def update_index(db: Connection) -> None:
    """Index what an import, a migration or another program has left queued."""
    if backlog := index.backlog(db):
        from heimdall.cli.views.progress import Progress

        with Progress("indexing", backlog) as advance, index.unless_unwritable(db):
            index.catch_up(db, advance)

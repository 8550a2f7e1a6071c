"""What every verb shares: which store it works on, and whether it answers in JSON."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from sqlite3 import Connection

from heimdall import settings
from heimdall.base.errors import HeimdallError, UsageError
from heimdall.base.files import working_folder
from heimdall.base.loading import load
from heimdall.base.record import Record
from heimdall.base.text import shell_join
from heimdall.cli.views import output
from heimdall.memory import location
from heimdall.memory.copies import status
from heimdall.memory.copies.keeping import keep
from heimdall.memory.intake import as_stored
from heimdall.memory.search import index
from heimdall.memory.store import ForbiddenError, open_store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.memory.brief import Reader

SPOOLED = "Kept: the store cannot be written from here, so the next hook event stores it."
_CHANGING_VERBS = ("writing:", "recovery:", "upkeep:forget", "upkeep:prune", "transferring:import")


class SpooledError(Exception):
    """Ends a verb whose write was kept for later. The argument is its JSON answer."""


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

    @property
    def project_folder(self) -> str | None:
        """The working folder, if that is what chose the store."""
        return None if self.db or settings.MEMORY_DB.given() else working_folder()

    def globally(self) -> "Call":
        """The same call on the store of the preferences that hold in every project."""
        from heimdall.memory.global_preferences import global_store

        if self.db is not None:
            raise UsageError("--global has a store of its own, so it cannot go with --db")
        os.makedirs(settings.HOME.get(), mode=0o700, exist_ok=True)
        return self._replace(db=global_store())

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with open_store(path := self.path) as db:
            self.point_out_losses(db, path)
            yield db

    @contextmanager
    def read_with_prompts(self) -> Iterator[Connection]:
        from heimdall.memory.copies.held import with_held_prompts

        with self.read() as db, with_held_prompts(db, self.path) as whole:
            yield whole

    @contextmanager
    def write(self) -> Iterator[Connection]:
        with open_store(path := self.path, create=True) as db:
            yield db
            kept = keep(db, path)
            if kept.failure:
                output.warn(f"warning: stored, but not yet in the store's copy ({kept.failure}); a later write adds it")
            self.point_out_losses(db, path, kept.generation)

    def change(self) -> AbstractContextManager[Connection]:
        """For removing things, which is no reason to create a store."""
        return self.write() if os.path.exists(self.path) else self.read()

    @contextmanager
    def or_spool(self, document: dict[str, object], verb: str, *arguments: object) -> Iterator[None]:
        """If the write inside is forbidden, keep it for the hook, and end the verb with this answer."""
        try:
            yield
        except ForbiddenError:
            from heimdall.memory import spool

            folder = working_folder()
            if not (folder and spool.put(folder, self.path, verb, *arguments)):
                raise
            masked = {key: as_stored(value) if isinstance(value, str) else value for key, value in document.items()}
            raise SpooledError(masked | {"spooled": True}) from None

    def reader(self) -> "Reader":
        from heimdall.memory.brief import Reader
        from heimdall.memory.global_preferences import global_preferences

        return Reader(self.project_folder or "", global_preferences=global_preferences())

    def point_out_losses(self, db: Connection, path: str, own_generation: str | None = None) -> None:
        option = f" --db {shell_join(self.db)}" if self.db else ""
        notices = [status.loss_notice(db, path, own_generation, option)]
        if folder := self.project_folder:
            notices.append(status.side_store_notice(folder))
        if any(notices):
            output.warn(*filter(None, notices))

    def answer(self, document: object, lines: Iterable[str]) -> None:
        if self.as_json:
            output.say_json(document)
        else:
            output.say(*lines)


def check_settings(mutating: bool) -> None:
    # Containers often have `/` as HOME, and a project's store does not need one.
    output.check_settings(settings.MEMORY_DB.name, mutating=mutating, needs_home=False)


def _changes_a_store(verb: str, options: dict[str, object]) -> bool:
    name = verb.rpartition(".")[2]
    return bool(options.get("rebuild")) or (name.startswith(_CHANGING_VERBS) and not options.get("dry_run"))


def run_verb(verb: str, db: str | None, as_json: bool, **options: object) -> int:
    check_settings(_changes_a_store(verb, options))
    call = Call(db, as_json)
    try:
        load(verb)(call, **options)
    except SpooledError as spooled:
        call.answer(spooled.args[0], [SPOOLED])
    return 0


def update_index(db: Connection) -> None:
    """Index what an import, a migration or another program has left queued."""
    if backlog := index.backlog(db):
        from heimdall.cli.views.progress import Progress

        with Progress("indexing", backlog) as advance, index.unless_unwritable(db):
            index.catch_up(db, advance)

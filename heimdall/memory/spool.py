"""Writes that a sandbox forbids. They wait in the work tree until a hook, which runs outside, delivers them."""

import os
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from sqlite3 import Connection
from typing import Any

from heimdall.base import fastjson, git_files, project
from heimdall.base.errors import HeimdallError
from heimdall.base.files import is_within, paths_in, read_bytes, read_text_or_none, upwards
from heimdall.logs.debug import debug
from heimdall.memory import core, location, records
from heimdall.memory.consolidation import complete_session
from heimdall.memory.copies.keeping import keep
from heimdall.memory.correcting import correct
from heimdall.memory.graph.write import relate
from heimdall.memory.intake import as_stored, clean_value
from heimdall.memory.privacy.tracked import store_for_prompts
from heimdall.memory.store import open_store, transaction
from heimdall.settings import SPOOL_ENDING, SPOOL_FOLDER

FORMAT_VERSION = 1
_MAX_BYTES = 32 << 20
_KEEP_SECONDS = 0.3


def _add_insight(db: Connection, session: str, category: str, text: str, impact: float, old_id: int | None) -> None:
    """The insight is worth keeping even if the one that it replaces has been retired meanwhile."""
    new_id = records.add_insight(db, session, category, text, impact)
    if old_id is not None:
        with suppress(HeimdallError):
            records.supersede(db, old_id, new_id)


_WRITES: dict[str, Callable[..., object]] = {
    "start": records.start_session,
    "complete": lambda db, session: complete_session(db, session, max_rows=0),
    "add-insight": _add_insight,
    "add-interaction": records.add_interaction,
    "supersede": records.supersede,
    "retire": records.retire_current,
    "correct": correct,
    "set-preference": records.set_preference,
    "relate": relate,
    "core set": core.set_note,
    "core drop": core.drop_note,
}
_ON_EXISTING_ROWS = ("supersede", "retire", "correct", "core drop")
_END_IN_A_NAMED_VALUE = ("set-preference", "core set")


def put(folder: str, store: str, verb: str, *arguments: Any) -> str | None:
    """Keep a write that was made in this folder. Returns its file, or None where no hook could deliver it."""
    if store != location.project_store(folder):
        return None
    if verb not in _ON_EXISTING_ROWS:
        with open_store(os.path.join(folder, os.urandom(8).hex())) as nowhere:
            _WRITES[verb](nowhere, *arguments)  # Bad input is refused now, while someone is there to read why.
    masked = [as_stored(value) if isinstance(value, str) else value for value in arguments]
    if verb in _END_IN_A_NAMED_VALUE:
        masked[-1] = clean_value(*masked[-2:])
    top = project.checkout_root(folder) or folder
    for place in reversed([above for above in upwards(folder) if is_within(above, top)]):
        spool = os.path.join(place, SPOOL_FOLDER)
        try:
            if os.path.islink(spool):
                continue
            git_files.make_ignored_folder(spool)
            if place == os.path.dirname(store):  # No sandbox is in the way: the store itself is read-only.
                git_files.remove_ignored_folder(spool)
                return None
            if read_text_or_none(os.path.join(spool, ".gitignore")) == "*\n":
                return _write(spool, {"store": os.path.realpath(store), "verb": verb, "arguments": masked})
        except OSError as error:
            debug("memory.spool", decision="not here", reason=error.strerror, folder=place)
    return None


def _write(spool: str, write: dict[str, object]) -> str:
    path = os.path.join(spool, f"{time.time_ns():020}-{os.urandom(8).hex()}{SPOOL_ENDING}")
    draft = path + ".tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(fastjson.dumps({"version": FORMAT_VERSION, "seal": _seal(draft), **write}).encode())
            file.flush()
            os.fsync(file.fileno())
        os.rename(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
    debug("memory.spool", decision="kept", reason="the store may not be written from here", path=path)
    return path


def _seal(path: str) -> list[int]:
    """A checkout or an archive can bring a file's bytes, but cannot choose its inode or its folder's."""
    return [os.lstat(path).st_ino, os.lstat(os.path.dirname(path)).st_ino]


def spools_near(folder: str) -> list[str]:
    """Those at and above this folder, and at the top of the project's other worktrees."""
    places = [*upwards(folder), *project.linked_worktrees(folder)]
    spools = (os.path.join(place, SPOOL_FOLDER) for place in dict.fromkeys(places))
    return [spool for spool in spools if os.path.isdir(spool) and not os.path.islink(spool)]


def waiting(spool: str) -> list[str]:
    return paths_in(spool, SPOOL_ENDING)


def deliver(spool: str, timeout: float) -> None:
    """Make each write, oldest first and once: the store notes the file's name in the same transaction."""
    store = location.project_store(os.path.dirname(spool))
    if store is None:
        return
    delivered = False
    for path in waiting(spool):
        if not (write := _trusted(path, store)):
            continue
        verb, arguments = write
        target = store_for_prompts(store) if verb == "add-interaction" else store
        with open_store(target, create=True, timeout=timeout) as db:
            try:
                _make_once(db, os.path.basename(path), verb, arguments)
            except (HeimdallError, TypeError, AttributeError, OverflowError) as error:
                debug("memory.spool", decision="refused", reason=str(error), path=path)
                if verb not in _ON_EXISTING_ROWS:
                    continue
        delivered = True
        with suppress(FileNotFoundError):
            os.unlink(path)
    if delivered:
        with open_store(store, create=True, timeout=timeout) as db:
            keep(db, store, _KEEP_SECONDS)
        # While the folder is there, every hook call looks into it.
        git_files.remove_ignored_folder(spool)


def _make_once(db: Connection, name: str, verb: str, arguments: list[object]) -> None:
    with transaction(db):
        db.execute("CREATE TABLE IF NOT EXISTS delivered_writes (name TEXT PRIMARY KEY) WITHOUT ROWID")
        if db.execute("INSERT OR IGNORE INTO delivered_writes VALUES (?)", (name,)).rowcount:
            _WRITES[verb](db, *arguments)


def _trusted(path: str, store: str) -> tuple[str, list[object]] | None:
    try:
        write = fastjson.loads(read_bytes(path, _MAX_BYTES))
        is_known = write["version"] == FORMAT_VERSION and write["verb"] in _WRITES
        if is_known and _was_written_here(path, write["seal"]) and write["store"] == os.path.realpath(store):
            return write["verb"], list(write["arguments"])
    except (OSError, ValueError, LookupError, TypeError):
        pass
    debug("memory.spool", decision="ignored", reason="Heimdall did not write it here for this store", path=path)
    return None


def _was_written_here(path: str, seal: object) -> bool:
    info = os.lstat(path)
    is_own = stat.S_ISREG(info.st_mode) and info.st_uid == os.geteuid()
    return is_own and seal == _seal(path) and not git_files.is_tracked(path)


def waiting_for(store: str, folder: str) -> list[str]:
    return [path for spool in spools_near(folder) for path in waiting(spool) if _trusted(path, store)]


def discard(paths: list[str]) -> None:
    for path in paths:
        with suppress(FileNotFoundError):
            os.unlink(path)
        git_files.remove_ignored_folder(os.path.dirname(path))

"""Forgetting, pruning and erasing in a store and in every file of its copy."""

import os
import shutil
from collections import Counter
from collections.abc import Callable
from sqlite3 import Connection

from heimdall.base.errors import HeimdallError, describe
from heimdall.logs.debug import debug
from heimdall.memory import clock
from heimdall.memory.copies import changes, folders, generations, status
from heimdall.memory.copies.held import HELD_IDS, held_file
from heimdall.memory.copies.keeping import continued, keep
from heimdall.memory.intake import as_stored
from heimdall.memory.schema.text_tables import BY_NAME
from heimdall.memory.store import BUSY_TIMEOUT_SECONDS, has_table, remove_files, transaction
from heimdall.memory.upkeep import forgetting, maintenance
from heimdall.memory.upkeep.forgotten import digest_of, note_forgotten

_EDGES = (
    "SELECT rel_id, lower(source.name), predicate, lower(target.name) FROM relationships "
    "JOIN entities AS source ON source.entity_id = source_id JOIN entities AS target ON target.entity_id = target_id"
)

# What a row says, by which it is known in a file where it has another id.
_Content = tuple[str, ...]


def forget(
    db: Connection, store: str, what: str, key: str, advance: Callable[[int], None], missing_ok: bool = False
) -> Counter[str]:
    """Returns how many rows of each kind went from the store or, if it had none of them, from the copy."""
    row_id = forgetting.id_in(what, key)
    if os.path.exists(store):
        keep(db, store)
    paths = status.files_of(store)
    own = continued(db, paths)
    content = None if row_id is None else _named_by(row_id, what, db, own, paths)
    if row_id and row_id > HELD_IDS and what == "interaction" and not content and (held := held_file(store)):
        with generations.opened(held) as copy:
            content = _content(copy, what, row_id - HELD_IDS)
    from_copy: Counter[str] = Counter()

    def erase(copy: Connection, path: str) -> None:
        keys = [key] if row_id is None or path == own else list(map(str, _ids_of(copy, what, content)))
        with transaction(copy):
            removed = sum((forgetting.remove(copy, what, one) for one in keys), Counter[str]())
        from_copy.update(removed - from_copy)

    with transaction(db):
        removed = forgetting.remove(db, what, key)
        if removed and what == "session":
            note_forgotten(db, digest_of(key))
        elif removed and content and what == "interaction":
            note_forgotten(db, digest_of(content[0], content[2]))
        changes.drop_forgotten_names(db)
    faults = _in_each_file(store, erase)
    if removed:
        if os.path.exists(store):
            keep(db, store)
        maintenance.scrub(db, advance)
    _report(faults)
    if not (removed or from_copy or missing_ok):
        raise HeimdallError(f"there is no {what} {key}")
    return removed or from_copy


def prune_copy(store: str, cutoff: str, dry_run: bool) -> int:
    """Returns the most interactions that any one file lost, or would lose."""
    counts = [0]

    def drop(copy: Connection, _: str) -> None:
        counts.append(maintenance.drop_older(copy, cutoff, -1))

    if dry_run:
        for path in status.files_of(store):
            with generations.opened(path) as copy:
                counts.append(maintenance.count_prunable(copy, cutoff))
    else:
        _report(_in_each_file(store, drop))
    return max(counts)


def erase(store: str) -> list[str]:
    """Delete the store and its copy, or with neither there, earlier repositories' copies. Returns what was there."""
    found = [path for path in (store, *folders.own_folders(store)) if os.path.lexists(path)] or folders.displaced(store)
    for path in found:
        if path == store:
            remove_files(os.path.realpath(store))
        elif os.path.islink(path):
            raise HeimdallError(f"{path} is a link, which is not followed; delete what it leads to by hand")
        else:
            shutil.rmtree(path)
    return found


def _named_by(row_id: int, what: str, db: Connection, own: str | None, paths: list[str]) -> _Content | None:
    """An id belongs to the newest history that got as far as that number, so forgetting twice takes no second row."""
    if content := _content(db, what, row_id):
        return content
    table = BY_NAME[what].table if what in BY_NAME else "relationships"
    reached = f"SELECT 1 FROM sqlite_sequence WHERE name = '{table}' AND seq >= {row_id:d}"
    earlier = [] if db.execute(reached).fetchall() else sorted(paths, reverse=True)
    for path in dict.fromkeys(filter(None, (own, *earlier))):
        if not folders.is_held(path):
            with generations.opened(path) as copy:
                if copy.execute(reached).fetchall():
                    return _content(copy, what, row_id)
    return None


def _content(db: Connection, what: str, row_id: int) -> _Content | None:
    if kind := BY_NAME.get(what):
        columns = f"{kind.key}, CAST(session_id AS TEXT), CAST(timestamp AS TEXT), {kind.texts}"
        found = db.execute(f"SELECT {columns} FROM {kind.table} WHERE {kind.key} = ?", (row_id,)).fetchone()
    else:
        found = db.execute(f"{_EDGES} WHERE rel_id = ?", (row_id,)).fetchone()
    return tuple(found[1:]) if found else None


def _ids_of(copy: Connection, what: str, content: _Content | None) -> list[int]:
    if content is None:
        return []
    if not (kind := BY_NAME.get(what)):
        return [edge[0] for edge in copy.execute(_EDGES) if edge[1:] == content]
    session, time, head, body = content
    time, head, body = clock.comparable(str(time)), as_stored(head), as_stored(body)
    rows = copy.execute(
        f"SELECT {kind.key}, timestamp, {kind.texts} FROM {kind.table} WHERE session_id = ?", (session,)
    )
    # A restore masks what the stand-alone script stored, and a reply may have grown since.
    return [
        row_id
        for row_id, its_time, its_head, its_body in rows
        if clock.comparable(str(its_time)) == time
        and as_stored(its_head) == head
        and body.startswith(as_stored(its_body))
    ]


def _in_each_file(store: str, change: Callable[[Connection, str], None]) -> list[str]:
    """Change each file of the copy, and leave no deleted text in it. Returns what went wrong."""
    faults = []
    for folder in folders.folders_of(store):
        with folders.locked(folder, BUSY_TIMEOUT_SECONDS):
            for path in folders.files_in(folder):
                try:
                    _change_and_scrub(path, change)
                except (HeimdallError, OSError) as error:
                    faults.append(describe(error))
    return faults


def _change_and_scrub(path: str, change: Callable[[Connection, str], None]) -> None:
    written = os.stat(path)
    with generations.opened(path) as copy:
        copy.execute("PRAGMA secure_delete = ON")
        change(copy, path)
        debug("memory.copy", decision="scrubbed" if copy.total_changes else "untouched", generation=path)
        if not copy.total_changes:
            return
        if has_table(copy, "unindexed"):
            changes.drop_forgotten_names(copy)
            maintenance.scrub(copy)
        else:
            copy.execute("VACUUM")
    # Files are restored in the order in which their stores last wrote.
    os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))


def _report(faults: list[str]) -> None:
    if faults:
        raise HeimdallError(f"the store is done, but its copy may still hold the text ({faults[0]}); run this again")

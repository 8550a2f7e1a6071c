"""Keeping the hosts' own Markdown notes for the project in its store, so that every host is told of them."""

from __future__ import annotations

import os

from heimdall.base.errors import HeimdallError
from heimdall.base.files import is_within
from heimdall.guard.project_roots import roots_of_project
from heimdall.hosts.hook.deadline import LOCK_WAIT_SECONDS
from heimdall.known.hosts import SESSION_START
from heimdall.logs.debug import debug
from heimdall.memory import location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from heimdall.guard.roots import Root
    from heimdall.hosts.formats.events import Event
    from heimdall.memory.transfer.mirrored import NoteFile

# What one event reads. The next goes on from there.
_MOST_BYTES = 200_000
_LEAST_COST_BYTES = 1000


def mirror_notes(event: Event) -> None:
    store = location.project_store(event.folder)
    roots = roots_of_project(event.folder, event.transcript) if store else []
    # With no folder left there is only something to retire, which can wait for a session's start.
    if not store or not (roots or (event.kind == SESSION_START and os.path.exists(store))):
        return
    from heimdall.memory.store import open_store
    from heimdall.memory.transfer.mirrored import mirrored_files

    files = _note_files(roots)
    with open_store(store, timeout=LOCK_WAIT_SECONDS) as db:
        seen = mirrored_files(db)
    changed = [path for path, file in files.items() if seen.get(path) != file]
    gone = [path for path in seen if path not in files and not os.path.exists(path)]
    debug("hook.notes", roots=[root.path for root in roots], changed=len(changed), gone=len(gone))
    # A user's notes are not for everyone who can read the repository.
    if (changed or gone) and not location.is_tracked(store):
        with open_store(store, create=True, timeout=LOCK_WAIT_SECONDS) as db:
            _update(db, {path: files[path] for path in changed}, gone)


def _note_files(roots: list[Root]) -> dict[str, NoteFile]:
    from heimdall.guard.notes.folder import note_files
    from heimdall.memory.transfer.mirrored import NoteFile

    files = {}
    for root in roots:
        try:
            for name in note_files(root.path):
                path = f"{root.path}/{name}"
                # A checkout may bring a link to any of the user's files.
                is_inside = not os.path.islink(path) or is_within(os.path.realpath(path), root.path)
                if is_inside and path.isprintable():
                    info = os.stat(path)
                    files[path] = NoteFile(root.host, f"{info.st_size}:{info.st_mtime_ns}")
        except OSError as error:
            debug("hook.notes", decision="passed over", reason=str(error), root=root.path)
    return files


def _update(db: Connection, changed: dict[str, NoteFile], gone: list[str]) -> None:
    from heimdall.guard.notes.folder import parse_note, read_text
    from heimdall.memory.store import transaction
    from heimdall.memory.transfer.mirrored import mirrored_files, note_mirrored
    from heimdall.memory.transfer.notes import note_text, update_notes

    notes, read, room = [], {}, _MOST_BYTES
    for path, file in changed.items():
        if room < 0:
            break
        read[path] = file
        try:
            notes.append(note_text(*parse_note(path, read_text(path))))
            room -= max(len(notes[-1].text), _LEAST_COST_BYTES)
        except (OSError, HeimdallError) as error:
            debug("hook.notes", decision="passed over", reason=str(error), path=path)
    with transaction(db):
        update_notes(db, [note for note in notes if note.text], gone + [note.path for note in notes if not note.text])
        note_mirrored(db, {path: file for path, file in mirrored_files(db).items() if path not in gone} | read)

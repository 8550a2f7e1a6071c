"""Delivering what a sandbox kept from the store, and warning when the store is lost or exposed."""

import os
from contextlib import suppress

from heimdall import settings
from heimdall.base import project
from heimdall.base.errors import HeimdallError
from heimdall.base.files import read_text_or_none, write_atomically
from heimdall.base.text import printable
from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.deadline import LOCK_WAIT_SECONDS
from heimdall.logs.debug import debug
from heimdall.memory import location

_TOLD = "told"


def deliver_spooled(event: Event) -> None:
    from heimdall.memory import spool

    for folder in spool.spools_near(event.folder):
        spool.deliver(folder, LOCK_WAIT_SECONDS)


def deliver_from_other_worktrees(event: Event) -> None:
    trees = project.linked_worktrees(event.folder)
    if any(os.path.isdir(os.path.join(tree, settings.SPOOL_FOLDER)) for tree in trees):
        deliver_spooled(event)


def warnings(event: Event) -> str | None:
    if not (store := location.project_store(event.folder)):
        return None
    from heimdall.memory.copies.status import loss_notice, side_store_notice
    from heimdall.memory.privacy.tracked import tracked_notice
    from heimdall.memory.store import open_store

    found = [side_store_notice(event.folder)]
    # The handlers that write and recall report a store that does not open.
    with suppress(HeimdallError), open_store(store, timeout=LOCK_WAIT_SECONDS) as db:
        found.append(loss_notice(db, store))
    found += [tracked_notice(store) if location.is_tracked(store) else None, *_new_leaks(store)]
    return "\n".join(f"Heimdall, for the user: {printable(line)}." for line in found if line) or None


def _new_leaks(store: str) -> list[str]:
    """Each is told once, and again if it comes back after it was closed. `doctor` always tells."""
    from heimdall.memory.copies import folders
    from heimdall.memory.privacy.shipping import leaks

    found = [leak for leak in leaks(store) if leak.is_likely]
    path = os.path.join(folders.folder_of(store), _TOLD)
    told, now = (read_text_or_none(path) or "").split(), [leak.tool for leak in found]
    if told != now:
        try:
            folders.make_folder(store)
            write_atomically(path, " ".join(now).encode())
        except OSError as error:
            debug("hook.shipping", decision="will be told again", reason=error.strerror)
    return [leak.warning for leak in found if leak.tool not in told]

"""What `doctor` says of the store of the folder that it runs in."""

import os

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.files import working_folder
from heimdall.base.text import plural
from heimdall.memory import location, spool
from heimdall.memory.copies import status
from heimdall.memory.privacy.shipping import leaks
from heimdall.memory.privacy.tracked import tracked_notice
from heimdall.memory.store import open_store


def check_memory() -> tuple[list[str], list[str]]:
    """Problems, and notes."""
    if not (folder := working_folder()):
        return [], []
    store = location.find_store(folder)
    exists = os.path.lexists(store)
    try:
        with open_store(store, timeout=1.0, migrate=False) as db:
            problems = [status.loss_notice(db, store)]
            health = status.health(db, store) if exists else None
    except HeimdallError as error:
        return [str(error)], []
    notes = [status.side_store_notice(folder)]
    if health:
        problems.append(health.problem)
        notes.append(health.lag)
    if exists or (location.project_store(folder) and not settings.opted_out(settings.NO_MEMORY)):
        notes.append(tracked_notice(store) if location.is_tracked(store) else None)
        notes += [leak.warning for leak in leaks(store)]
    if waiting := sum(len(spool.waiting(found)) for found in spool.spools_near(folder)):
        notes.append(f"{plural(waiting, 'file')} in {settings.SPOOL_FOLDER} did not reach the store yet")
    return list(filter(None, problems)), [f"Memory: {note}." for note in notes if note]

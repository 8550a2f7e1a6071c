"""`restore` and `erase`."""

import os
import sys

from heimdall.base.errors import HeimdallError
from heimdall.base.files import working_folder
from heimdall.base.text import plural, printable
from heimdall.cli.memory.call import Call, update_index
from heimdall.cli.memory.verbs.upkeep import counted, warn_of_kept_preferences
from heimdall.cli.views import output
from heimdall.cli.views.progress import Progress
from heimdall.memory import location
from heimdall.memory.copies import folders, status
from heimdall.memory.privacy.tracked import tracked_notice
from heimdall.memory.store import open_store, refuse_foreign


def restore(call: Call, dismiss: bool) -> None:
    from heimdall.memory.copies import restoring

    if dismiss:
        count = restoring.dismiss(call.path)
        line = "The copy keeps the earlier rows, and no longer points them out." if count else "Nothing to dismiss."
        call.answer({"path": call.path, "dismissed": count}, [line])
        return
    store, sides = status.store_and_sides(folder) if (folder := call.project_folder) else (call.path, [])
    if not sides and not status.files_of(store):
        raise HeimdallError(f"{store} has no copy, so there is nothing to restore; name another store with --db")
    with Progress("restoring") as advance:
        done = restoring.Restore(store, advance)
        done.run(sides)
    with open_store(store, create=True) as db:
        update_index(db)
    warn_of_kept_preferences(done.kept_preferences)
    if done.withheld:
        output.warn(f"warning: {plural(done.withheld, 'row')} stayed out of the store: {tracked_notice(store)}")
    document = {"path": store, "added": dict(done.added), "unchanged": dict(done.known), "withheld": done.withheld}
    call.answer(document, [f"Restored {counted(done.added)} to {store}."])
    if done.faults:
        raise HeimdallError(f"part of the copy could not be read, and was left as it is: {done.faults[0]}")


def erase(call: Call, yes: bool) -> None:
    from heimdall.hosts.hook.memory import pending
    from heimdall.memory import spool
    from heimdall.memory.copies import erasing

    store = call.path
    refuse_foreign(store)
    stores = [store]
    if folder := call.project_folder:
        stores += [side for side in location.side_stores(folder) if not os.path.lexists(side)]
    spooled = spool.waiting_for(store, working_folder() or os.path.dirname(store))
    queued = pending.discard(store, dry_run=True)
    if not (spooled or queued or any(os.path.lexists(one) or folders.folders_of(one) for one in stores)):
        call.answer({"path": store, "erased": []}, [f"Nothing to erase: {store} does not exist, and has no copy."])
        return
    if not yes and not sys.stdin.isatty():
        raise HeimdallError("nothing was erased: there is no terminal to ask on. Add --yes")
    if not yes and not output.agrees(f"Erase {printable(store)} and its copy, for good? [y/N] "):
        raise HeimdallError("nothing was erased")
    spool.discard(spooled)
    queued = list(dict.fromkeys(pending.discard(store))) + pending.discard_trails(store)
    erased = [path for one in stores for path in erasing.erase(one)] + spooled + queued
    call.answer({"path": store, "erased": erased}, [f"Erased {path}" for path in erased])
    if left := folders.displaced(store):
        output.warn(
            f"warning: {left[0]} is the copy of an earlier repository at this path; erase again to delete it too"
        )

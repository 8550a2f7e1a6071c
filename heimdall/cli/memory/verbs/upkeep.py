"""`forget`, `prune` and `check`."""

import os
from collections import Counter
from collections.abc import Mapping

from heimdall.base.errors import HeimdallError, UsageError
from heimdall.base.text import plural
from heimdall.cli.memory import values
from heimdall.cli.memory.call import Call
from heimdall.cli.views import output
from heimdall.cli.views.progress import Progress
from heimdall.hosts.hook import trails
from heimdall.hosts.hook.memory import pending
from heimdall.memory.copies import erasing, status
from heimdall.memory.store import open_store
from heimdall.memory.upkeep import maintenance

_NOUNS = {"entity": ("entity", "entities"), "core": ("core note",)}


def counted(counts: Mapping[str, int]) -> str:
    """`2 insights, 1 entity`."""
    return ", ".join(plural(count, *_NOUNS.get(kind, (kind,))) for kind, count in counts.items() if count) or "nothing"


def warn_of_kept_preferences(keys: list[str]) -> None:
    if keys:
        output.warn(f"warning: kept this store's own value for the preferences {', '.join(keys[:10])}")


def forget(call: Call, what: str, key: str, is_global: bool) -> None:
    if is_global and what != "preference":
        raise UsageError("only a preference can be global")
    call = call.globally() if is_global else call
    waiting = pending.discard(call.path, lambda session, _: session == key) if what == "session" else []
    with open_store(call.path, create=os.path.exists(call.path)) as db, Progress("indexing") as advance:
        removed = erasing.forget(db, call.path, what, key, advance, missing_ok=bool(waiting))
    removed += Counter(interaction=len(waiting))
    # These may quote what is gone.
    kinds = (trails.TOLD, trails.CALLS) if what == "insight" else (trails.TOLD,)
    pending.discard_trails(None if is_global else call.path, kinds=kinds)
    if what == "session":
        pending.discard_trails(call.path, key)
    call.answer({"removed": dict(removed)}, [f"Forgot {counted(removed)}."])


def prune(call: Call, older_than: str, dry_run: bool) -> None:
    cutoff = values.moment(older_than, "--older-than")
    waiting = pending.discard(call.path, lambda _, time: time < cutoff, dry_run)
    with call.read() if dry_run else call.change() as db:
        count = maintenance.count_prunable(db, cutoff)
        if count and not dry_run:
            with Progress("pruning", count) as advance:
                count = maintenance.prune(db, cutoff, advance)
        try:
            in_the_copy = erasing.prune_copy(call.path, cutoff, dry_run)
        finally:
            if count and not dry_run:
                maintenance.scrub(db)
    count = max(count, in_the_copy) + len(waiting)
    if count and not dry_run:
        pending.discard_trails(call.path, kinds=(trails.TOLD,))
    line = f"{'Would prune' if dry_run else 'Pruned'} {plural(count, 'interaction')} from before {cutoff[:19]}."
    call.answer({"interactions": count, "before": cutoff, "dry_run": dry_run}, [line])


def check(call: Call, rebuild: bool) -> None:
    path = call.path
    if not os.path.lexists(path):
        next_step = "restore` brings it back from its copy" if status.files_of(path) else "init` makes one"
        raise HeimdallError(f"there is no store at {path}; `heimdall-memory {next_step}")
    with open_store(path, create=rebuild, verify=False) as db:
        findings = maintenance.check(db)
        rebuilt = rebuild and not findings.file
        if rebuilt:
            with Progress("indexing") as advance:
                maintenance.rebuild(db, advance)
            findings = maintenance.check(db)
        copy = None if findings.file else status.health(db, path)
        if copy:
            call.point_out_losses(db, path)
            output.warn(*(f"warning: {fault}" for fault in (copy.problem, copy.lag) if fault))
    faults = findings.file + findings.search_index
    lines = [*(["Rebuilt the search index."] if rebuilt else []), *(faults or [f"{path}: ok"])]
    call.answer(
        {"path": path, "ok": not faults, "problems": faults, "rebuilt": rebuilt, "copy": copy and copy._asdict()}, lines
    )
    if findings.file:
        raise HeimdallError(f"{path} is damaged and was left untouched; move it away and run `heimdall-memory restore`")
    if faults:
        raise HeimdallError(f"the search index of {path} is faulty; run `heimdall-memory check --rebuild`")

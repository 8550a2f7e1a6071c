"""Which holds `--undo` brings back, and what stands in the way of each."""

import os

from heimdall.base.errors import HeimdallError
from heimdall.base.files import nearest_folder, working_folder
from heimdall.base.record import Record
from heimdall.base.text import shell_join
from heimdall.logs.audit import read_entries
from heimdall.logs.debug import debug
from heimdall.reclaim.undo import holds
from heimdall.reclaim.undo.holds import Hold, is_path_taken
from heimdall.reclaim.worktrees.history import Branches, is_checked_out
from heimdall.reclaim.worktrees.listing import belongs_to


class Outcome(Record):
    path: str
    is_restored: bool
    reason: str
    branch: str | None = None
    commit: str | None = None
    notes: tuple[str, ...] = ()  # what is not as it was


def choose(paths: tuple[str, ...], repos: tuple[str, ...]) -> tuple[list[Hold], list[HeimdallError]]:
    """The newest hold of each path, or with no path those of the last run. Also what could not be found or read."""
    wanted = list(dict.fromkeys(map(_real, paths)))
    repositories = holds.known_repositories(repos, only_named=bool(repos))
    if wanted and not repos:
        repositories += holds.known_repositories(tuple(map(nearest_folder, wanted)))
    found, errors = [], []
    for repository in {one.git_dir: one for one in repositories}.values():
        readable, unreadable = holds.read_holds(repository)
        found += [hold for hold in readable if hold.state != holds.EMPTYING]
        errors += unreadable
    found.sort(key=lambda hold: hold.removed_at)
    if errors and not found and not wanted:
        return [], errors
    if not wanted:
        return _of_last_run(found, across_repositories=not repos), errors
    chosen = []
    for path in wanted:
        matches = [hold for hold in found if hold.path == path or (hold.is_missing and belongs_to(path, hold.worktree))]
        debug("reclaim.undo", path=path, decision="restore" if matches else "refuse", reason=f"{len(matches)} hold(s)")
        if matches:
            chosen.append(matches[-1]._replace(path=path))
        else:
            errors.append(HeimdallError(f"nothing is held for {path}; `heimdall-cleanup --verbose` lists what is"))
    return chosen, errors


def _of_last_run(found: list[Hold], across_repositories: bool) -> list[Hold]:
    if not found:
        raise HeimdallError("nothing is held for undo; `heimdall-cleanup --history` shows what was removed")
    run = max(hold.run for hold in found)
    if across_repositories and _last_undone_run() > run:
        earlier = shell_join("heimdall-cleanup", "--undo", found[-1].path)
        raise HeimdallError(f"the last run is already undone; name an earlier removal, as in `{earlier}`")
    debug("reclaim.undo", run=run, decision="restore", reason="it is the last run that removed a worktree")
    return [hold for hold in found if hold.run == run]


def _last_undone_run() -> str:
    try:
        return max((str(entry.get("undone_run") or "") for entry in read_entries()), default="")
    except OSError:
        return ""


def _real(path: str) -> str:
    if not path or (not os.path.isabs(path) and working_folder() is None):
        raise HeimdallError(f"--undo {path!r} names no folder; give the worktree's full path")
    return os.path.realpath(path)


def was_never_moved(hold: Hold) -> bool:
    """Its removal was interrupted after the record was written and before anything went."""
    return hold.state == holds.REMOVING and not hold.files and not os.path.lexists(hold.git_dir)


def foresee(hold: Hold) -> Outcome:
    """What restoring it would do now."""
    outcome = Outcome(hold.path, True, "it was held for undo", hold.branch, hold.commit)
    if hold.is_missing:
        if is_path_taken(hold):
            reason = "git lists another worktree at its path; name the folder that it is in now"
            return outcome._replace(is_restored=False, reason=reason)
        if belongs_to(hold.path, hold.worktree):
            return outcome._replace(reason="its folder is back")
        note = "its folder is still missing: move it back, or run `git worktree repair` where it is now"
        return outcome._replace(reason="git lists it again", notes=(note,))
    if was_never_moved(hold):
        return outcome._replace(reason="its removal was interrupted before anything went")
    if hold.state == holds.RESTORING and not hold.files:
        return outcome
    if obstacle := _obstacle(hold):
        return outcome._replace(is_restored=False, reason=obstacle)
    if objection := _objection_to_branch(hold):
        note = f"its branch {hold.branch} {objection}, so HEAD is detached at {(hold.commit or '')[:12]}"
        return outcome._replace(branch=None, notes=(note,))
    return outcome


def _obstacle(hold: Hold) -> str | None:
    if os.path.lexists(hold.path) and (not os.path.isdir(hold.path) or os.listdir(hold.path)):
        return "something else is there now; move that away and run this again"
    if is_path_taken(hold):
        return (
            "git lists another worktree there; run `git worktree repair` where that one is now, "
            "or `git worktree prune` if it is gone, and run this again"
        )
    if os.path.realpath(hold.path) != hold.path:
        return "its path now leads through a symlink; move that away and run this again"
    return None if hold.files else f"its files are not at {hold.beside}; is that drive mounted?"


def _objection_to_branch(hold: Hold) -> str | None:
    if hold.branch is None:
        return None
    if Branches(hold.repository).commit_of(hold.branch) not in (None, hold.commit):
        return "has moved since"
    # An interrupted removal may have left its own entry on git's list.
    own = hold.worktree.git_dir if hold.state == holds.REMOVING else None
    return "is checked out elsewhere" if is_checked_out(hold.repository, hold.branch, own) else None

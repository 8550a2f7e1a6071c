"""Holds as a kind of garbage: each waits, expires, or has unfinished business that the next run settles."""

from __future__ import annotations

import os

from heimdall.base.units import local_minute
from heimdall.reclaim.folders import objection_to_deleting
from heimdall.reclaim.plan import CHANGED, KEEP, REAP, WAITING, Item, Scope
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.undo import holds
from heimdall.reclaim.undo.holds import Hold, is_path_taken
from heimdall.reclaim.worktrees.listing import belongs_to, last_git_activity

EXPIRED, UNSETTLED = "hold", "unsettled"


def plan_holds(scope: Scope, survey: Survey) -> list[Item | Exception]:
    found: list[Item | Exception] = []
    for repository in holds.known_repositories(scope.repos, only_named=scope.empties_undo and bool(scope.repos)):
        readable, errors = holds.read_holds(repository)
        found += [*errors, *(_judge(hold, scope.empties_undo, survey) for hold in readable)]
    return found


def recheck_hold(planned: Item, survey: Survey) -> Item:
    hold, empties = planned.proof
    if holds.read_again(hold) != hold:
        return planned.kept(CHANGED)
    item = _judge(hold, empties, survey)
    return item if item.kind == planned.kind else planned.kept(CHANGED)


def _judge(hold: Hold, empties: bool, survey: Survey) -> Item:
    item = Item(EXPIRED, hold.part(holds.HELD), hold.held_bytes, REAP, "", (hold, empties))
    if business := _unfinished_business(hold):
        if hold.is_missing and hold.state == holds.HELD and is_path_taken(hold):
            return item.kept(f"{hold.path} is in use where it was moved to, and its old path is taken", cause=WAITING)
        item = item._replace(kind=UNSETTLED, size_bytes=0, reason=f"{hold.path} {business}")
        return item.kept(objection) if (objection := _objection_to_touching(hold, survey)) else item
    if not _is_due(hold, empties, survey.now):
        return item._replace(
            decision=KEEP, reason=f"it holds {hold.path} until {local_minute(hold.until)}", cause=WAITING
        )
    if objection := _objection_to_emptying(hold, survey):
        return item.kept(f"it holds {hold.path}, and {objection}", cause=None if empties else WAITING)
    return item._replace(reason=f"it held {hold.path} for undo " + ("until now" if empties else "and has expired"))


def _is_due(hold: Hold, empties: bool, now: float) -> bool:
    return empties or hold.state == holds.EMPTYING or now >= hold.until


def _unfinished_business(hold: Hold) -> str | None:
    if hold.state in (holds.REMOVING, holds.FREEING):
        return "was being removed by a run that was interrupted"
    if hold.state == holds.RESTORING:
        return "was being restored by a run that was interrupted"
    if hold.is_missing and hold.state == holds.HELD:
        git_dir = hold.worktree.git_dir
        if os.path.exists(f"{git_dir}/gitdir") or belongs_to(hold.path, hold.worktree):
            return "is back, so git lists it again"
        if last_git_activity(git_dir) > hold.removed_at:
            return "is in use where it was moved to, so git lists it again"
    return None


def _objection_to_touching(hold: Hold, survey: Survey) -> str | None:
    if survey.uid != os.lstat(holds.holds_folder(hold.repository)).st_uid:
        return "it is another user's"
    return survey.use_of(hold.git_dir, whole_tree=True)


def _objection_to_emptying(hold: Hold, survey: Survey) -> str | None:
    objection, files = _objection_to_touching(hold, survey) or survey.protect.objection(hold.path), hold.files
    if objection or not files:
        return objection
    return objection_to_deleting(files, survey) or _protected_by_old_path(hold, files, survey)


def _protected_by_old_path(hold: Hold, files: str, survey: Survey) -> str | None:
    """People know a held file by where it was."""
    walk = os.walk(files) if survey.protect else ()
    paths = (f"{hold.path}{parent[len(files) :]}/{name}" for parent, dirs, names in walk for name in (*dirs, *names))
    return next((f"{path} is on the protect list" for path in paths if survey.protect.objection(path)), None)

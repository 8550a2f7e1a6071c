"""Removing a worktree into a hold. After each step, the next run can finish the removal and `--undo` can reverse it."""

import os
import time
from contextlib import suppress

from heimdall.base.errors import HeimdallError
from heimdall.base.text import shell_join
from heimdall.base.units import format_size
from heimdall.logs.audit import AuditLog
from heimdall.logs.debug import debug
from heimdall.reclaim.act import thinning
from heimdall.reclaim.act.folders import move_across, rename_folder
from heimdall.reclaim.act.holds import close_hold, locked, move_on, open_hold, unlock, write_record
from heimdall.reclaim.folders import tree_bytes
from heimdall.reclaim.plan import CHANGED, PRUNE, Item
from heimdall.reclaim.undo.holds import FREEING, HELD, REMOVING, Hold
from heimdall.reclaim.worktrees import reachable
from heimdall.reclaim.worktrees.git import git
from heimdall.reclaim.worktrees.history import is_checked_out
from heimdall.reclaim.worktrees.listing import belongs_to, list_worktrees
from heimdall.reclaim.worktrees.rules import WorktreeProof


def take_worktree(item: Item, audit: AuditLog) -> Item:
    proof: WorktreeProof = item.proof
    hold = _new_hold(item, audit.run)
    tips = reachable.tips_to_pin(proof.repository.git_dir, proof.worktree.git_dir, proof.head)
    undo = shell_join("heimdall-cleanup", "--undo", item.path)
    with locked(hold.repository):
        if proof.worktree not in list_worktrees(proof.repository):
            return item.kept(CHANGED)
        freed_bytes = _open(hold, tips, audit)
        where = {"branch": hold.branch, "branch_deleted": hold.drops_branch, "commit": hold.commit}
        ways_back = {"restore": _restore_command(hold), "undo": undo, "held_bytes": item.held_bytes}
        audit.record("pruned" if hold.is_missing else "deleted", [{**item.audit_entry, **where, **ways_back}])
        try:
            _take_away(hold)
        except OSError:
            roll_back(hold, audit)
            raise
        if hold.is_missing:
            move_on(hold, HELD)
            return item._replace(next_step="nothing: if its folder was only moved, that is still a checkout")
        hold, finished_bytes = finish_removal(hold)
    if proof.drops_branch and (not hold.drops_branch or _has_branch(hold)):
        item = item._replace(reason=proof.reason("could not be deleted"))
    freed_bytes += finished_bytes
    return item._replace(size_bytes=freed_bytes, held_bytes=hold.held_bytes, next_step=f"`{undo}` brings it back")


def _new_hold(item: Item, run: str) -> Hold:
    proof: WorktreeProof = item.proof
    (branch, commit), common, git_dir = proof.head, proof.repository.git_dir, proof.worktree.git_dir
    return Hold(
        proof.repository,
        id=os.urandom(8).hex(),
        state=REMOVING,
        run=run,
        removed_at=time.time(),
        path=item.path,
        name=os.path.basename(git_dir),
        is_missing=item.decision == PRUNE,
        branch=branch,
        commit=commit,
        drops_branch=proof.drops_branch and not is_checked_out(proof.repository, branch or "", git_dir),
        branch_log=reachable.branch_log(common, branch),
        branch_config=reachable.branch_config(common, branch),
        outputs=list(proof.outputs),
        submodules=[list(pair) for pair in proof.submodules],
        held_bytes=item.held_bytes,
    )


def _open(hold: Hold, tips: list[str], audit: AuditLog) -> int:
    """The bytes that had to be freed first."""
    try:
        open_hold(hold, tips)
        return 0
    except (OSError, HeimdallError):
        if not any(shortage := thinning.shortage(hold)):
            raise
    reason = "the disk is too full for the undo record"
    debug("reclaim.undo", path=hold.path, decision="make room", reason=reason)
    freed_bytes = thinning.make_room(hold, *shortage)
    try:
        open_hold(hold, tips)
    except (OSError, HeimdallError):
        if not any(thinning.shortage(hold)):
            raise
        if freed_bytes:
            entry = {"kind": "build output", "path": hold.path, "bytes": freed_bytes, "reason": reason}
            audit.record("deleted", [entry])
            reason += f", even with {format_size(freed_bytes)} of its build output freed"
        raise HeimdallError(f"{reason}; `heimdall-cleanup --deep --apply` needs no room, so run that first") from None
    return freed_bytes


def _take_away(hold: Hold) -> None:
    """One rename, after which the worktree is either whole or gone."""
    if hold.is_missing:
        # git does not list an entry without this file, nor prune one that is locked. Its checkout works on.
        os.rename(f"{hold.worktree.git_dir}/gitdir", hold.hidden_pointer)
    elif not rename_folder(hold.path, hold.part("files")) and not rename_folder(hold.path, hold.beside):
        raise OSError("it cannot be renamed on this file system")


def roll_back(hold: Hold, audit: AuditLog) -> None:
    """For a removal that had moved nothing."""
    unlock(hold.worktree.git_dir)
    close_hold(hold)
    reason = "its removal stopped before anything went"
    audit.record("restored", [{"kind": "worktree", "path": hold.path, "bytes": None, "reason": reason}])


def finish_removal(hold: Hold) -> tuple[Hold, int]:
    """From wherever it stopped after the files had left. Also the bytes that this freed."""
    files, names = hold.files, thinning.saved_list(hold)
    if hold.state == REMOVING:
        if not os.path.lexists(hold.git_dir) and _is_still_listed(hold):
            os.rename(hold.worktree.git_dir, hold.git_dir)
        if hold.drops_branch:
            _drop_branch(hold)
        try:
            names = thinning.list_needless(hold, files) if files else []
        except (OSError, HeimdallError) as error:
            names = []
            debug("reclaim.undo", path=hold.path, decision="hold all", reason=str(error))
        thinning.save_list(hold, names)
        hold = move_on(hold, FREEING)
    freed_bytes = thinning.free(hold, files, names) if files else 0
    if os.path.lexists(hold.beside):
        with suppress(OSError, HeimdallError):  # With no room for a copy they are held where they are.
            move_across(hold.beside, hold.part("files"))
    held_bytes = sum(map(tree_bytes, filter(None, (hold.files, f"{hold.git_dir}/modules"))))
    with suppress(OSError):
        os.unlink(hold.part("list"))
    if held_bytes != hold.held_bytes:
        hold = hold._replace(held_bytes=held_bytes)
        with suppress(OSError):
            write_record(hold)
    return move_on(hold, HELD), freed_bytes


def _is_still_listed(hold: Hold) -> bool:
    """Its name may since have gone to another worktree."""
    listed = [(worktree.path, worktree.git_dir) for worktree in list_worktrees(hold.repository)]
    return (hold.path, hold.worktree.git_dir) in listed and not belongs_to(hold.path, hold.worktree)


def _has_branch(hold: Hold) -> bool:
    return bool(git(hold.repository.git_dir, "for-each-ref", f"refs/heads/{hold.branch}"))


def _drop_branch(hold: Hold) -> None:
    git_dir, branch = hold.repository.git_dir, hold.branch or ""
    with suppress(OSError, HeimdallError):
        if not is_checked_out(hold.repository, branch):
            # Naming the commit makes git refuse if the branch has moved since it was proved merged.
            git(git_dir, "update-ref", "--no-deref", "-d", f"refs/heads/{branch}", hold.commit or "")
            if hold.branch_config:
                git(git_dir, "config", "--local", "--remove-section", f"branch.{branch}")


def _restore_command(hold: Hold) -> str:
    """Checks its commit out again with git alone, also after the hold has expired."""
    if hold.branch is None:
        target = ["--detach", hold.path, hold.commit or ""]
    else:
        target = ["-b", hold.branch, hold.path, hold.commit or ""] if hold.drops_branch else [hold.path, hold.branch]
    return shell_join("git", "-C", hold.repository.primary, "worktree", "add", *target)

"""Bringing a held worktree back, and settling what an interrupted run left. Nothing is ever overwritten."""

import itertools
import os
from contextlib import suppress

from heimdall.base.errors import HeimdallError, describe
from heimdall.base.files import read_text_or_none, write_atomically
from heimdall.base.project import git_folder
from heimdall.logs.audit import AuditLog
from heimdall.logs.debug import debug
from heimdall.reclaim.act import thinning
from heimdall.reclaim.act.folders import delete_tree, move_across, rename_folder
from heimdall.reclaim.act.holds import close_hold, empty_hold, locked, move_on, unlock
from heimdall.reclaim.act.worktrees import finish_removal, roll_back
from heimdall.reclaim.folders import require_real
from heimdall.reclaim.plan import CHANGED, Item
from heimdall.reclaim.undo import holds
from heimdall.reclaim.undo.choice import Outcome, foresee, was_never_moved
from heimdall.reclaim.undo.expiry import EXPIRED
from heimdall.reclaim.undo.holds import Hold
from heimdall.reclaim.worktrees import reachable
from heimdall.reclaim.worktrees.git import git
from heimdall.reclaim.worktrees.history import Branches
from heimdall.reclaim.worktrees.listing import MOVED_MARK, RESTORED_MARK, belongs_to


def take_hold(item: Item, audit: AuditLog) -> Item:
    """Empty one that has expired, or settle one that has unfinished business."""
    hold: Hold = item.proof[0]
    with locked(hold.repository):
        if holds.read_again(hold) != hold:
            return item.kept(CHANGED)
        if item.kind == EXPIRED:
            empty_hold(hold)
            audit.record("deleted", [{**item.audit_entry, "worktree": hold.path}])
        elif hold.is_missing and hold.state == holds.REMOVING and os.path.exists(hold.hidden_pointer):
            move_on(hold, holds.HELD)
        elif hold.is_missing or hold.state == holds.RESTORING:
            if not (outcome := _restore(hold, audit, None)).is_restored:
                raise HeimdallError(f"{hold.path} could not be restored: {outcome.reason}")
        elif was_never_moved(hold):
            roll_back(hold, audit)
        else:
            return item._replace(size_bytes=finish_removal(hold)[1])
    return item


def restore(chosen: Hold, audit: AuditLog) -> Outcome:
    """If it fails, all is still held."""
    try:
        with locked(chosen.repository):
            hold = holds.read_again(chosen)
            if hold is None or hold.state == holds.EMPTYING:
                return Outcome(chosen.path, False, "another run has just restored or emptied it")
            return _restore(hold, audit, hold.run)
    except (OSError, HeimdallError) as error:
        return Outcome(chosen.path, False, f"{describe(error)}; it is still held")


def _restore(hold: Hold, audit: AuditLog, undone_run: str | None) -> Outcome:
    outcome = foresee(hold)
    debug("reclaim.undo", path=hold.path, decision="restore" if outcome.is_restored else "hold", reason=outcome.reason)
    if not outcome.is_restored:
        if hold.state == holds.RESTORING:
            move_on(hold, holds.HELD)
        return outcome
    if hold.is_missing:
        _list_again(hold)
    elif was_never_moved(hold):
        unlock(hold.worktree.git_dir)
    else:
        if hold.state in (holds.REMOVING, holds.FREEING):
            hold, _ = finish_removal(hold)
        if files := hold.files:
            outcome = _prepare(hold, files, outcome)
            hold = move_on(hold, holds.RESTORING)
            _put_files_back(hold, files)
        _put_git_folder_back(hold)
    where = {"branch": outcome.branch, "commit": hold.commit, "undone_run": undone_run}
    reason = "; ".join((outcome.reason, *outcome.notes))
    audit.record("restored", [{"kind": "worktree", "path": hold.path, "bytes": None, "reason": reason, **where}])
    close_hold(hold)
    return outcome


def _list_again(hold: Hold) -> None:
    git_dir = hold.worktree.git_dir
    if os.path.exists(hold.hidden_pointer):
        if not os.path.exists(f"{git_dir}/gitdir"):
            if not belongs_to(hold.path, hold.worktree):
                _write(f"{git_dir}/{MOVED_MARK}", "")
            _write(f"{git_dir}/gitdir", f"{hold.path}/.git\n")
        _revive_branch(hold)
        os.unlink(hold.hidden_pointer)
    unlock(git_dir)


def _prepare(hold: Hold, files: str, outcome: Outcome) -> Outcome:
    """All that needs free space is done inside the hold, where doing it twice does no harm."""
    if not os.path.isdir(hold.git_dir):
        raise HeimdallError(f"its git folder is lost, but its files are in {files}")
    thinning.refill(hold, files)
    if outcome.branch and not _revive_branch(hold):
        outcome = outcome._replace(branch=None, notes=(f"the branch {hold.branch} cannot be made; HEAD is detached",))
    if outcome.branch:
        if Branches(hold.repository).head(hold.git_dir).branch != outcome.branch:
            git(hold.git_dir, "symbolic-ref", "HEAD", f"refs/heads/{outcome.branch}")
    elif hold.branch:
        _detach(hold)
    git_dir = _free_git_folder(hold)
    _write(f"{hold.git_dir}/gitdir", f"{hold.path}/.git\n")
    _write(f"{files}/.git", f"gitdir: {git_dir}\n")
    for name, module in hold.submodules:
        _write(f"{files}/{name}/.git", f"gitdir: {os.path.relpath(f'{git_dir}/{module}', f'{hold.path}/{name}')}\n")
    return outcome


def _revive_branch(hold: Hold) -> bool:
    """Make the branch again if it is gone, with its reflog and settings. Whether it is there now."""
    common, branch = hold.repository.git_dir, hold.branch
    if not branch or not hold.commit or Branches(hold.repository).commit_of(branch):
        return True
    log = reachable.branch_log_path(common, branch)
    try:
        if hold.branch_log and not os.path.lexists(log):
            os.makedirs(os.path.dirname(log), exist_ok=True)
            write_atomically(log, os.fsencode(hold.branch_log), 0o666)
        present = {key for key, _ in reachable.branch_config(common, branch)}
        for key, value in (setting for setting in hold.branch_config if setting[0] not in present):
            git(common, "config", "--local", "--add", key, value)
        git(common, "update-ref", "-m", "heimdall: undo", f"refs/heads/{branch}", hold.commit, "")
    except (OSError, HeimdallError):
        return False
    return True


def _detach(hold: Hold) -> None:
    """The branch is another's now, so HEAD's reflog takes over what the branch's remembered."""
    log = f"{hold.git_dir}/logs/HEAD"
    if hold.branch_log and not (own := read_text_or_none(log, 1 << 30) or "").startswith(hold.branch_log):
        os.makedirs(os.path.dirname(log), exist_ok=True)
        _write(log, hold.branch_log + own)
    git(hold.git_dir, "update-ref", "--no-deref", "-m", "heimdall: undo", "HEAD", hold.commit or "")


def _free_git_folder(hold: Hold) -> str:
    """Its old name, unless another worktree has taken that."""
    old = hold.worktree.git_dir
    names = itertools.chain([old], (f"{old}-{number}" for number in itertools.count(1)))
    return next(name for name in names if not os.path.lexists(name))


def _put_files_back(hold: Hold, files: str) -> None:
    os.makedirs(os.path.dirname(hold.path), exist_ok=True)
    if files != hold.beside:
        if rename_folder(files, hold.path):
            return
        delete_tree(hold.beside)  # An earlier try's copy. While the hold has its own, that one counts.
        move_across(files, hold.beside)
    os.rename(hold.beside, hold.path)


def _put_git_folder_back(hold: Hold) -> None:
    if not os.path.lexists(hold.git_dir):
        return
    if not os.path.isfile(f"{hold.path}/.git"):
        raise HeimdallError(f"{hold.path} has gone since its files were put back")
    with suppress(FileNotFoundError):
        os.unlink(f"{hold.git_dir}/locked")
    # Also the activity that starts its idle time anew.
    _write(f"{hold.git_dir}/{RESTORED_MARK}", "")
    git_dir = git_folder(hold.path)
    if os.path.lexists(git_dir):  # Its name was taken while an interrupted run had it waiting.
        git_dir = _free_git_folder(hold)
        _write(f"{hold.path}/.git", f"gitdir: {git_dir}\n")
    os.makedirs(os.path.dirname(git_dir), exist_ok=True)
    os.rename(hold.git_dir, git_dir)


def _write(path: str, text: str) -> None:
    require_real(path)
    if not text or read_text_or_none(path) != text:
        write_atomically(path, os.fsencode(text), 0o666)

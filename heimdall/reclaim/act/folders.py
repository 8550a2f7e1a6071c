"""Removing the worktrees and other folders of a plan, in an order that is safe to interrupt at any point."""

import os
import shutil
import stat

from heimdall.base.errors import HeimdallError
from heimdall.base.text import shell_join
from heimdall.logs.audit import AuditLog
from heimdall.reclaim.folders import open_folder
from heimdall.reclaim.plan import PRUNE, Item
from heimdall.reclaim.worktrees.git import git
from heimdall.reclaim.worktrees.history import is_checked_out
from heimdall.reclaim.worktrees.listing import LEFTOVER_DIGITS, LEFTOVER_PREFIX
from heimdall.reclaim.worktrees.rules import WorktreeProof


def take_worktree(item: Item, audit: AuditLog) -> Item:
    proof: WorktreeProof = item.proof
    leftover = None if item.decision == PRUNE else _set_aside(item.path)
    try:
        # Without this file git no longer knows the worktree, whatever else of its folder is left.
        os.unlink(f"{proof.worktree.git_dir}/gitdir")
    except OSError:
        if leftover:
            os.rename(leftover, item.path)
        raise
    dropped = False
    try:
        _delete_tree(proof.worktree.git_dir)
        dropped = proof.drops_branch and _drop_branch(proof)
    finally:
        restore = _restore_command(proof, dropped)
        where = {"branch": proof.head.branch, "branch_deleted": dropped, "commit": proof.head.commit}
        audit.record("deleted" if leftover else "pruned", [{**item.audit_entry, **where, "restore": restore}])
    if leftover:
        _delete_tree(leftover)
    reason = proof.reason("could not be deleted") if proof.drops_branch and not dropped else item.reason
    return item._replace(reason=reason, next_step=f"`{restore}` brings it back")


def take_folder(item: Item, audit: AuditLog) -> Item:
    _delete_tree(item.path)
    audit.record("deleted", [item.audit_entry])
    return item


def _set_aside(path: str) -> str:
    """One rename, after which the worktree is either whole or gone."""
    parent, name = os.path.split(path)
    leftover = LEFTOVER_PREFIX + os.urandom(LEFTOVER_DIGITS // 2).hex()
    folder = open_folder(parent)
    try:
        os.rename(name, leftover, src_dir_fd=folder, dst_dir_fd=folder)
    finally:
        os.close(folder)
    return os.path.join(parent, leftover)


def _delete_tree(path: str) -> None:
    parent, name = os.path.split(path)
    folder = open_folder(parent)
    try:
        try:
            shutil.rmtree(name, dir_fd=folder)
        except PermissionError:
            # Some build tools make their output read-only.
            for _, _, _, descriptor in os.fwalk(name, dir_fd=folder):
                os.fchmod(descriptor, stat.S_IRWXU)
            shutil.rmtree(name, dir_fd=folder)
    except RecursionError:
        raise HeimdallError(f"{path} is nested too deeply; delete it by hand") from None
    finally:
        os.close(folder)


def _drop_branch(proof: WorktreeProof) -> bool:
    git_dir, branch = proof.repository.git_dir, proof.head.branch or ""
    try:
        if is_checked_out(proof.repository, branch):
            return False
        # Naming the commit makes git refuse if the branch has moved since it was proved merged.
        git(git_dir, "update-ref", "--no-deref", "-d", f"refs/heads/{branch}", proof.head.commit or "")
    except (OSError, HeimdallError):
        return False
    try:
        git(git_dir, "config", "--local", "--remove-section", f"branch.{branch}")
    except HeimdallError:
        pass  # Most branches have no settings.
    return True


def _restore_command(proof: WorktreeProof, branch_is_gone: bool) -> str:
    (branch, commit), path = proof.head, proof.worktree.path
    if branch is None:
        target = ["--detach", path, commit or ""]
    else:
        target = ["-b", branch, path, commit or ""] if branch_is_gone else [path, branch]
    return shell_join("git", "-C", proof.repository.primary, "worktree", "add", *target)

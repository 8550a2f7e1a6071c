"""Opening and emptying a hold: its record, its pins against `git gc`, and its line in the index."""

import os
from contextlib import suppress

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.files import read_text_or_none, write_atomically
from heimdall.base.locks import FolderLock, lock
from heimdall.logs.debug import debug
from heimdall.reclaim.act.folders import PARTIAL, delete_tree
from heimdall.reclaim.undo import holds
from heimdall.reclaim.undo.holds import Hold
from heimdall.reclaim.worktrees.git import git_lines
from heimdall.reclaim.worktrees.listing import Repository
from heimdall.system.mounts import answers

_LOCK_NOTE = "heimdall: see `heimdall-cleanup --history`"


def locked(repository: Repository) -> FolderLock:
    """`--undo`, and runs with another HEIMDALL_HOME, do not share the collector's lock."""
    return FolderLock(repository.git_dir)


def open_hold(hold: Hold, tips: list[str]) -> None:
    """All that needs free space. If it fails, nothing is left of it."""
    try:
        os.makedirs(holds.holds_folder(hold.repository), mode=0o700, exist_ok=True)
        write_record(hold)
        updates = [f"update {hold.pins}/{number} {tip}" for number, tip in enumerate(tips)]
        git_lines(hold.repository.git_dir, "update-ref", "--stdin", stdin=updates)
        # `git worktree prune` would delete a git folder whose files have left. The pid lets a later run pass.
        write_atomically(f"{hold.worktree.git_dir}/locked", f"{_LOCK_NOTE} (pid {os.getpid()})\n".encode(), 0o666)
    except Exception:
        with suppress(Exception):
            close_hold(hold)
        raise
    _update_index(hold.repository)


def write_record(hold: Hold) -> None:
    write_atomically(hold.part(hold.state), hold.encode())
    folder = os.open(holds.holds_folder(hold.repository), os.O_RDONLY)
    with suppress(OSError):
        os.fsync(folder)
    os.close(folder)


def move_on(hold: Hold, state: str) -> Hold:
    os.rename(hold.part(hold.state), hold.part(state))
    return hold._replace(state=state)


def unlock(git_dir: str) -> None:
    if (read_text_or_none(f"{git_dir}/locked") or "").startswith(_LOCK_NOTE):
        os.unlink(f"{git_dir}/locked")


def empty_hold(hold: Hold) -> None:
    hold = move_on(hold, holds.EMPTYING)
    if os.path.exists(hold.hidden_pointer) and not os.path.exists(f"{hold.worktree.git_dir}/gitdir"):
        os.rename(hold.worktree.git_dir, hold.git_dir)
    for folder in (hold.part("files"), hold.beside, hold.git_dir):
        delete_tree(folder)
    close_hold(hold)


def close_hold(hold: Hold) -> None:
    """Forget a hold that has nothing in it. The record goes last, so that the next run can finish this."""
    for folder in (hold.part("files"), hold.beside):
        delete_tree(folder + PARTIAL)
    with suppress(FileNotFoundError):
        os.unlink(hold.part("list"))
    common = hold.repository.git_dir
    if pins := git_lines(common, "for-each-ref", "--format=delete %(refname)", hold.pins):
        git_lines(common, "update-ref", "--stdin", stdin=pins)
    with suppress(FileNotFoundError):
        os.unlink(hold.part(hold.state))
    with suppress(OSError):
        folder = holds.holds_folder(hold.repository)
        # Every writer has the lock, so a draft is one that a killed run left.
        for draft in (name for name in os.listdir(folder) if name.endswith(".tmp")):
            os.unlink(f"{folder}/{draft}")
        os.rmdir(folder)
    _update_index(hold.repository)


def _update_index(changed: Repository) -> None:
    """A repository that cannot be seen stays listed, as its drive may come back. The oldest give way."""
    try:
        settings.make_private_folder()
        with open(f"{holds.index_path()}.lock", "ab") as file:
            lock(file.fileno())
            listed = [(one.primary, one.git_dir) for one in holds.read_index()]
            wanted = [row for row in listed if row[1] != changed.git_dir][-500:]
            if answers(changed.git_dir) and os.path.isdir(holds.holds_folder(changed)):
                wanted.append((changed.primary, changed.git_dir))
            if set(wanted) != set(listed):
                rows = [{"primary": primary, "git_dir": git_dir} for primary, git_dir in wanted]
                document = {"version": holds.FORMAT_VERSION, "repositories": rows}
                write_atomically(holds.index_path(), fastjson.dumps(document).encode())
    except OSError as error:
        debug("reclaim.undo", decision="no index", reason=f"{error}; its holds are found from inside the repository")

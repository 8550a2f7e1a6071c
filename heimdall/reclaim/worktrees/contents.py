"""Proving that a checkout holds nothing but its commit and output, and sizing what would be freed and held."""

import os
import stat
import time
from collections.abc import Iterator

from heimdall.base.files import is_within
from heimdall.base.project import git_folder
from heimdall.base.text import shell_join
from heimdall.known.hosts import ALL_HOSTS
from heimdall.reclaim import rebuildable
from heimdall.reclaim.folders import tree_bytes
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.tally import BLOCK_BYTES, Tally
from heimdall.reclaim.worktrees import tracked
from heimdall.reclaim.worktrees.git import git_lines
from heimdall.reclaim.worktrees.listing import Keep, restored_at

# These names let a worktree go, and prove nothing: what `rebuildable` cannot prove in them is held for undo.
# The first are ordinary words, which people also use for folders of their own.
_PLAIN_FOLDERS = {"target", "build", "dist", "coverage"}
_OUTPUT_FOLDERS = frozenset(
    {"node_modules", *rebuildable.CACHE_FOLDERS}
    | {".venv", "venv", "__pycache__", ".tox", ".nox", ".hypothesis", "htmlcov"}
    | _PLAIN_FOLDERS
)
_OUTPUT_ENDINGS = (
    *(".pyc", ".pyo", ".o", ".class", ".tsbuildinfo"),
    *("/.DS_Store", "/.coverage", "/.eslintcache", "/next-env.d.ts"),
    *(f"/{marker.name}" for host in ALL_HOSTS if (marker := host.folders.owner_marker)),
)
AGENT_MEMORY = tuple(root.removesuffix("/*") + "/" for host in ALL_HOSTS for root in host.notes.project_roots)
_OPERATIONS = {
    **dict.fromkeys(("rebase-merge", "rebase-apply"), "a rebase"),
    **dict.fromkeys(("MERGE_HEAD", "MERGE_AUTOSTASH"), "a merge"),
    **dict.fromkeys(("CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer"), "a cherry-pick or revert"),
    **dict.fromkeys(("index.lock", "HEAD.lock"), "a git command"),
    "BISECT_LOG": "a bisect",
}


class HoldsWork(Exception):
    def __init__(self, reason: str, next_step: str) -> None:
        self.keep = Keep(reason, next_step)


def check_no_operation(git_dir: str) -> None:
    for name in _OPERATIONS.keys() & os.listdir(git_dir):
        raise HoldsWork(f"{_OPERATIONS[name]} is under way", "finish or abort it")


def check_pushed(git_dir: str, name: str) -> None:
    """A submodule's repository goes with the worktree, so its remote must have every commit."""
    if git_lines(git_dir, "rev-list", "--max-count=1", "--all", "--not", "--remotes"):
        raise HoldsWork(f"the submodule {name} has commits or a stash that its remote lacks", "push them")


class Inspection:
    """One look through a worktree. Its methods raise HoldsWork at the first thing that would be lost."""

    def __init__(self, root: str, git_dir: str, survey: Survey) -> None:
        self._root, self._git_dir, self._survey = root, git_dir, survey
        info = os.lstat(root)
        self._device = info.st_dev
        self.outputs: list[str] = []
        self.submodules: list[tuple[str, str]] = []  # each one's folder, and its repository in the git folder
        self._freed: list[os.stat_result] = []
        self._folder_blocks = 0
        self.held_bytes = tree_bytes(f"{git_dir}/modules")
        self.newest_mtime = info.st_mtime

    @property
    def size_bytes(self) -> int:
        tally = Tally()
        tally.add(self._freed)
        return tally.size_bytes + self._folder_blocks * BLOCK_BYTES

    def check_checkout(self, top: str, git_dir: str, commit: str, trusted_tree: str | None = None) -> None:
        """Given the commit's tree, it trusts what the index has cached. Otherwise it reads every tracked file."""
        review = "review it with `" + shell_join("git", "-C", top, "status", "--ignored", "-uall") + "`"
        is_cached = trusted_tree and tracked.has_cached_tree(git_dir, trusted_tree)
        if not is_cached and (staged := tracked.first_staged(git_dir, top, commit)):
            raise HoldsWork(f"{self._name(f'{top}/{staged}')} is staged", f"commit it, or {review}")
        index = tracked.read_index(git_dir, top)
        for name in index.untracked:
            _check_not_memory(name)
            raise HoldsWork(f"{self._name(f'{top}/{name}')} is untracked", f"commit or delete it, or {review}")
        # On a Windows drive every file is executable.
        has_modes = not os.path.isfile(f"{top}/.git") or not os.lstat(f"{top}/.git").st_mode & stat.S_IXUSR
        missing = dict(index.entries)
        for name, info in self._files(top, index.entries):
            path, entry = f"{top}/{name}", missing.pop(name, None)
            self._count(info, is_freed=entry is not None)
            if entry is None:
                _check_not_memory(name)
                _check_is_output(self._name(path), info)
            elif entry.mode == tracked.SUBMODULE and stat.S_ISDIR(info.st_mode):
                self._check_submodule(path, entry.id)
            elif trusted_tree and tracked.is_untouched(info, entry, index):
                continue
            elif not tracked.has_same_content(path, info, entry, has_modes):
                raise HoldsWork(f"{self._name(path)} is modified", f"commit or discard the change, or {review}")
        for name, entry in missing.items():
            if not (entry.is_skipped and os.path.exists(f"{git_dir}/info/sparse-checkout")):
                raise HoldsWork(f"{self._name(f'{top}/{name}')} is modified (deleted)", review)

    def check_output(self, deadline: float | None = None) -> bool:
        """Size the output folders and look for what must not even be held. False if the time ran out."""
        since = restored_at(self._git_dir)
        for output in self.outputs:
            top, freed_before = f"{self._root}/{output}", len(self._freed)
            emptied = {top: os.lstat(top).st_blocks}
            for path, info, verdict in rebuildable.sort_out(top, since):
                if deadline is not None and time.monotonic() > deadline:
                    return False
                self._check_entry(path, info)
                _check_may_expire(self._name(path), verdict)
                self._count(info, is_freed=verdict == rebuildable.REBUILDABLE)
                if verdict == rebuildable.FOLDER:
                    emptied[path] = info.st_blocks
                elif verdict != rebuildable.REBUILDABLE:
                    while (path := os.path.dirname(path)) in emptied:
                        del emptied[path]
            if len(self._freed) > freed_before:
                self._folder_blocks += sum(emptied.values())
        return True

    def _count(self, info: os.stat_result, is_freed: bool) -> None:
        if stat.S_ISDIR(info.st_mode):
            return
        if is_freed:
            self._freed.append(info)
        else:
            self.held_bytes += info.st_size

    def _files(self, top: str, tree: dict[str, tracked.Entry]) -> Iterator[tuple[str, os.stat_result]]:
        """Every file and submodule outside the output folders, by its name in the checkout."""
        tracked_folders = {""}
        for name in tree:
            while (name := name.rpartition("/")[0]) not in tracked_folders:
                tracked_folders.add(name)
        folders = [top]
        while folders:
            for path, info in self._entries(folders.pop()):
                name = path[len(top) + 1 :]
                if name == ".git":
                    continue
                if name.endswith("/.git"):
                    raise HoldsWork(f"{self._name(path[:-5])} is a nested repository", "move it out or delete it")
                if name in tree or not stat.S_ISDIR(info.st_mode):
                    yield name, info
                elif name not in tracked_folders and (
                    _is_output(name, tracked_folders) or rebuildable.evidence_for(path)
                ):
                    _check_not_memory(name)
                    self.outputs.append(self._name(path))
                else:
                    folders.append(path)

    def _entries(self, folder: str) -> Iterator[tuple[str, os.stat_result]]:
        with os.scandir(folder) as entries:
            for entry in entries:
                path, info = entry.path, entry.stat(follow_symlinks=False)
                self._check_entry(path, info)
                yield path, info

    def _check_entry(self, path: str, info: os.stat_result) -> None:
        if info.st_uid != self._survey.uid:
            raise HoldsWork(f"{self._name(path)} is another user's", "have its owner remove it")
        if stat.S_ISDIR(info.st_mode) and info.st_dev != self._device:
            raise HoldsWork(f"{self._name(path)} is a mount", "unmount it")
        if objection := self._survey.protect.objection(path):
            raise HoldsWork(f"it holds {self._name(path)}, and {objection}", "edit the protect list")
        self.newest_mtime = max(self.newest_mtime, info.st_mtime)

    def _check_submodule(self, path: str, recorded: str) -> None:
        if not os.listdir(path):
            return
        git_dir = git_folder(path)
        if not os.path.isdir(git_dir) or git_lines(git_dir, "rev-parse", "HEAD") != [recorded]:
            raise HoldsWork(f"the submodule {self._name(path)} is modified", "commit and push its changes")
        check_no_operation(git_dir)
        check_pushed(git_dir, self._name(path))
        self.check_checkout(path, git_dir, recorded)
        if is_within(git_dir, self._git_dir):
            self.submodules.append((self._name(path), os.path.relpath(git_dir, self._git_dir)))

    def _name(self, path: str) -> str:
        return path[len(self._root) + 1 :]


def _is_output(name: str, tracked_folders: set[str]) -> bool:
    parent, _, last = name.rpartition("/")
    if last in _PLAIN_FOLDERS and parent not in tracked_folders:
        return False
    return _is_output_folder(last) or f"/{name}".endswith("/.husky/_")


def _is_output_folder(name: str) -> bool:
    return name in _OUTPUT_FOLDERS or name.endswith(".egg-info")


def _check_not_memory(name: str) -> None:
    if name.startswith(AGENT_MEMORY):
        raise HoldsWork(f"it has agent memory ({name})", "move the notes to the main checkout")


def _check_may_expire(name: str, verdict: str) -> None:
    """A hold ends by itself, which is too little for what cannot be made again at any price."""
    if verdict == rebuildable.REPOSITORY:
        raise HoldsWork(f"{name} is a nested repository", "move it out or delete it")
    if verdict == rebuildable.KEY:
        raise HoldsWork(f"the ignored file {name} looks like a key or a secret", "move or delete it")


def _check_is_output(name: str, info: os.stat_result) -> None:
    is_shared_output = stat.S_ISLNK(info.st_mode) and _is_output_folder(os.path.basename(name))
    if not is_shared_output and not f"/{name}".endswith(_OUTPUT_ENDINGS):
        raise HoldsWork(f"the ignored file {name} is not known to be rebuildable", "move or delete it")

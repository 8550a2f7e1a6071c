"""Where each worktree's HEAD is, and the commits that only its git folder remembers."""

import os
import re
from collections.abc import Iterator

from heimdall.base.errors import HeimdallError
from heimdall.base.files import read_bytes
from heimdall.base.record import Record
from heimdall.reclaim.worktrees.contents import HoldsWork, check_pushed
from heimdall.reclaim.worktrees.git import git_lines
from heimdall.reclaim.worktrees.listing import Repository, list_worktrees

MAX_REFLOG_BYTES = 64 << 20
_LEFT_DETACHED = re.compile(rb"^(\w+) \w+ [^\t\n]*\tcheckout: moving from [0-9a-f]{40,64} to ", re.MULTILINE)
_RESET_AWAY = re.compile(rb"^(\w+) (?!\1)\w+ [^\t\n]*\treset: ", re.MULTILINE)


class Head(Record):
    branch: str | None
    commit: str | None  # None on a branch that has no commit


class Branches:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        form = "--format=%(refname) %(objectname) %(upstream) %(tree)"
        rows = [
            row.split(" ") for row in git_lines(repository.git_dir, "for-each-ref", form, "refs/heads", "refs/remotes")
        ]
        self._commits = {row[0]: row[1] for row in rows}
        self.trees = {row[1]: row[3] for row in rows if row[3]}  # by commit
        self._upstreams = {row[0]: row[2] for row in rows if row[2].startswith("refs/remotes/")}

    def commit_of(self, branch: str) -> str | None:
        return self._commits.get(f"refs/heads/{branch}")

    def head(self, git_dir: str) -> Head:
        text = os.fsdecode(read_bytes(f"{git_dir}/HEAD", 4096)).strip()
        if text == "ref: refs/heads/.invalid":  # The references are in a reftable.
            commit, name = git_lines(git_dir, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
            text = commit if name == "HEAD" else f"ref: {name}"
        if text.startswith("ref: "):
            branch = text.removeprefix("ref: refs/heads/")
            return Head(branch, self.commit_of(branch))
        if not re.fullmatch(r"[0-9a-f]{40,64}", text):
            raise HeimdallError("its HEAD is damaged")
        git_lines(git_dir, "cat-file", "-e", f"{text}^{{commit}}")
        return Head(None, text)

    def base(self, named: str | None) -> tuple[str, list[str]]:
        """Its name and its commits: its own, and its upstream's, which has a forge's merges before a pull does."""
        for name in [named] if named else ["main", "master", self.head(self._repository.git_dir).branch]:
            for ref in (f"refs/heads/{name}", f"refs/remotes/{name}"):
                if name and ref in self._commits:
                    tips = (self._commits[ref], self._commits.get(self._upstreams.get(ref, "")))
                    return name, list(dict.fromkeys(filter(None, tips)))
        raise HeimdallError(f"there is no branch {named or 'main or master'}; name the base branch with --main")


def is_checked_out(repository: Repository, branch: str, apart_from: str | None = None) -> bool:
    """In the primary checkout or in any worktree, apart from the one with that git folder."""
    branches = Branches(repository)
    git_dirs = [repository.git_dir, *(worktree.git_dir for worktree in list_worktrees(repository))]
    return any(branches.head(git_dir).branch == branch for git_dir in git_dirs if git_dir != apart_from)


def check_nothing_only_here(git_dir: str, head: Head) -> None:
    """Raises HoldsWork for commits that would become unreachable when the worktree's git folder goes."""
    for _ in (name for _, _, names in os.walk(f"{git_dir}/refs") for name in names):
        raise HoldsWork("it has references of its own", "move them to branches")
    for module in _module_folders(f"{git_dir}/modules"):
        check_pushed(module, os.path.basename(module))
    lost = _unreachable(git_dir, head, _LEFT_DETACHED) or (None if head.branch else reset_away(git_dir, head))
    if lost:
        save = f"`git branch rescued {lost[:12]}` saves it"
        raise HoldsWork(f"commit {lost[:12]} was made there on a detached HEAD and is on no branch", save)


def reset_away(git_dir: str, head: Head) -> str | None:
    """A commit that `git reset` dropped, and that only reflogs still hold."""
    return _unreachable(git_dir, head, _RESET_AWAY)


def _unreachable(git_dir: str, head: Head, left_behind: re.Pattern[bytes]) -> str | None:
    try:
        reflog = read_bytes(f"{git_dir}/logs/HEAD", MAX_REFLOG_BYTES)
    except FileNotFoundError:
        return None
    left = sorted({commit.decode() for commit in left_behind.findall(reflog)} - {head.commit})
    reachable = ["--not", "--branches", "--tags", "--remotes", *filter(None, [head.commit])]
    found = git_lines(git_dir, "rev-list", "-1", "--ignore-missing", "--stdin", *reachable, stdin=left) if left else []
    return next(iter(found), None)


def _module_folders(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        if "HEAD" in files and "objects" in folders:
            folders[:] = [name for name in folders if name == "modules"]
            yield parent

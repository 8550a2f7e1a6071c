"""Everything that a worktree and its branch remember, which must outlive `git gc` while it is held."""

import os
import re

from heimdall.base.files import read_text_or_none
from heimdall.reclaim.worktrees.git import git, git_lines
from heimdall.reclaim.worktrees.history import MAX_REFLOG_BYTES, Head

_LEADING_IDS = re.compile(r"^([0-9a-f]{40,64})(?: ([0-9a-f]{40,64}))?\b", re.MULTILINE)


def branch_log_path(common: str, branch: str) -> str:
    return f"{common}/logs/refs/heads/{branch}"


def branch_log(common: str, branch: str | None) -> str:
    return _read(branch_log_path(common, branch)) if branch else ""


def branch_config(common: str, branch: str | None) -> list[list[str]]:
    rows = os.fsdecode(git(common, "config", "--local", "--list", "-z")).split("\0") if branch else []
    settings = [row.split("\n", 1) for row in rows if "\n" in row]
    return [[key, value] for key, value in settings if key.rpartition(".")[0] == f"branch.{branch}"]


def tips_to_pin(common: str, git_dir: str, head: Head) -> list[str]:
    """The fewest commits from which all can be reached that its HEADs, references, reflogs and stashes name."""
    files = [f"{git_dir}/{name}" for name in os.listdir(git_dir) if name.isupper()]
    files += [
        f"{top}/{name}" for part in ("logs", "refs") for top, _, all in os.walk(f"{git_dir}/{part}") for name in all
    ]
    made_here = (f"n {head.branch}: ", "n (no branch): ")
    stashes = [row for row in _read(f"{common}/logs/refs/stash").split("\n") if any(on in row for on in made_here)]
    texts = [*map(_read, files), branch_log(common, head.branch), *(row.partition(" ")[2] for row in stashes)]
    named = {found for pair in _LEADING_IDS.findall("\n".join(texts)) for found in pair if found.strip("0")}
    if os.path.isdir(f"{git_dir}/reftable") and head.commit:
        named |= set(git_lines(git_dir, "rev-list", "--walk-reflogs", "HEAD", *filter(None, [head.branch]), "--"))
    own = [head.commit] if head.commit else []
    request = [*named, *(f"^{commit}" for commit in own)]
    found = git_lines(common, "rev-list", "--ignore-missing", "--parents", "--stdin", stdin=request) if named else []
    rows = [row.split() for row in found]
    return own + sorted({row[0] for row in rows} - {parent for row in rows for parent in row[1:]})


def _read(path: str) -> str:
    return read_text_or_none(path, MAX_REFLOG_BYTES) or ""

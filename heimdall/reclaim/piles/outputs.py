"""Build output in the worktrees that the collector keeps. Only its provably rebuildable files count."""

from __future__ import annotations

import os

from heimdall.base.errors import HeimdallError
from heimdall.base.project import git_folder
from heimdall.base.units import format_duration
from heimdall.reclaim.piles.places import REBUILDS, SHOWN, Place
from heimdall.reclaim.rebuildable import REBUILDABLE, evidence_for, sort_out
from heimdall.reclaim.worktrees.contents import HoldsWork, check_no_operation
from heimdall.reclaim.worktrees.git import git
from heimdall.reclaim.worktrees.listing import Worktree, last_git_activity, least_idle_seconds, restored_at
from heimdall.reclaim.worktrees.rules import check_unlocked
from heimdall.system.mounts import answers, require_answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from heimdall.reclaim.survey import Survey

KIND = "build output"
# These names only say what is worth measuring.
_USUAL_OUTPUT = frozenset({"node_modules", "target", "build", "dist", "out", ".venv", "venv", "coverage"})


def output_in(worktree: str) -> Iterator[Place]:
    try:
        require_answer(worktree)
        ignored = _listed(worktree, "--others", "--ignored", "--exclude-standard", "--directory")
    except (OSError, HeimdallError):
        return  # The collector's own plan says why it could not be read.
    for path in (os.path.join(worktree, name.rstrip("/")) for name in ignored if name.endswith("/")):
        if answers(path) and (os.path.basename(path) in _USUAL_OUTPUT or evidence_for(path)):
            yield _place(path, worktree)


def objection_to_thinning(worktree: str, survey: Survey) -> str | None:
    """Why it is not idle, other than a process that uses it."""
    git_dir, least_seconds = git_folder(worktree), least_idle_seconds()
    try:
        check_unlocked(Worktree(worktree, git_dir, False, True))
        check_no_operation(git_dir)
        changed = _listed(worktree, "--cached", "--others", "--exclude-standard") if least_seconds else []
    except HoldsWork as work:
        return f"its worktree is busy: {work.keep.reason}"
    except (OSError, HeimdallError):
        return "its worktree could not be checked"
    paths = (path for name in changed if os.path.lexists(path := f"{worktree}/{name}"))
    idle_seconds = survey.now - max([last_git_activity(git_dir), *(os.lstat(path).st_mtime for path in paths)])
    if least_seconds and idle_seconds < least_seconds:
        return f"its worktree saw activity {format_duration(idle_seconds)} ago"
    return survey.session_in(worktree, git_dir)


def _listed(worktree: str, *options: str) -> list[str]:
    return os.fsdecode(git(git_folder(worktree), "ls-files", "-z", *options, work_tree=worktree)).split("\0")[:-1]


def _place(path: str, worktree: str) -> Place:
    try:
        since = restored_at(git_folder(worktree))
        proved = {found.path for found in sort_out(path, since) if found.verdict == REBUILDABLE}
    except OSError:
        proved = set()
    if not proved:
        return Place(KIND, path, SHOWN, "it may not be rebuildable", worktree=worktree)

    def select(folder: str, names: list[str]) -> list[str]:
        return [name for name in names if f"{folder}/{name}" in proved]

    return Place(KIND, path, REBUILDS, "an install or a build makes it again", select, worktree=worktree)

"""Rebuildable output inside the worktrees that gc keeps."""

from __future__ import annotations

import os
from collections.abc import Iterator

from heimdall.base.errors import HeimdallError
from heimdall.base.project import git_folder
from heimdall.reclaim.piles.places import REMOVE, Place
from heimdall.reclaim.worktrees.contents import REBUILDABLE_FOLDERS
from heimdall.reclaim.worktrees.git import git


def output_in(worktree: str) -> Iterator[Place]:
    try:
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = os.fsdecode(git(git_folder(worktree), "ls-files", *options, work_tree=worktree)).split("\0")
        for path in (os.path.join(worktree, name.rstrip("/")) for name in ignored if name.endswith("/")):
            is_output = os.path.basename(path) in REBUILDABLE_FOLDERS
            if is_output and not any(
                name.startswith((".env", ".git")) for name in set(os.listdir(path)) - {".gitignore"}
            ):
                yield Place("build output", path, REMOVE)
    except (OSError, HeimdallError):
        return  # gc's own plan says why it could not be read.

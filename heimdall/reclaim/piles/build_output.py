"""Rebuildable output inside the worktrees that gc keeps."""

from __future__ import annotations

import os
from collections.abc import Iterator

from heimdall.base.errors import HeimdallError
from heimdall.base.project import git_folder
from heimdall.reclaim.piles.places import REMOVE, Place
from heimdall.reclaim.worktrees.contents import REBUILDABLE_FOLDERS, is_precious
from heimdall.reclaim.worktrees.git import git


def output_in(worktree: str) -> Iterator[Place]:
    try:
        options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
        ignored = os.fsdecode(git(git_folder(worktree), "ls-files", *options, work_tree=worktree)).split("\0")
        for path in (os.path.join(worktree, name.rstrip("/")) for name in ignored if name.endswith("/")):
            if os.path.basename(path) in REBUILDABLE_FOLDERS:
                yield Place("build output", path, REMOVE, is_precious=is_precious)
    except (OSError, HeimdallError):
        return  # gc's own plan says why it could not be read.

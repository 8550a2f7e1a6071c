"""Finding the git project around a folder without starting git."""

import os

from heimdall.base.files import read_text_or_none


def checkout_root(folder: str) -> str | None:
    """The nearest folder at or above this one that has a `.git`; for a linked worktree, that worktree."""
    folder = os.path.abspath(folder)
    while not os.path.lexists(os.path.join(folder, ".git")):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def git_folder(checkout: str) -> str:
    """The checkout's own git folder, which a `.git` file may name."""
    dot_git = os.path.join(checkout, ".git")
    pointer = read_text_or_none(dot_git) or ""
    if not pointer.startswith("gitdir: "):
        return dot_git
    return os.path.normpath(os.path.join(checkout, pointer.removeprefix("gitdir: ").rstrip("\r\n")))


def common_git_folder(checkout: str) -> str:
    """The git folder that all worktrees of the repository share."""
    own = git_folder(checkout)
    common = read_text_or_none(os.path.join(own, "commondir"))
    return os.path.normpath(os.path.join(own, common.rstrip("\r\n"))) if common else own


def project_root(folder: str) -> str | None:
    """The primary checkout, which linked worktrees share. Worktrees of a bare repository share that folder."""
    checkout = checkout_root(folder)
    if checkout is None:
        return None
    common = common_git_folder(checkout)
    if common == git_folder(checkout):
        return checkout
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common

"""Finding the git project around a folder without starting git."""

import os

from heimdall.base.files import paths_in, read_text_or_none, upwards

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container


def checkout_root(folder: str) -> str | None:
    """The nearest folder at or above this one that has a real `.git`; for a linked worktree, that worktree."""
    return next(filter(is_checkout, upwards(os.path.abspath(folder))), None)


def is_checkout(folder: str) -> bool:
    """Agents' sandboxes leave an empty `.git` in sub-folders, which git passes over too."""
    if not os.path.lexists(os.path.join(folder, ".git")):
        return False
    own = git_folder(folder)
    try:
        os.lstat(os.path.join(own, "HEAD"))
    except PermissionError:
        return True  # A repository that we may not look into is still one.
    except OSError:
        return False
    return any(os.path.lexists(os.path.join(own, name)) for name in ("objects", "commondir"))


def is_repository(names: "Container[str]") -> bool:
    """By a folder's entries: a checkout, or a bare repository."""
    return ".git" in names or ("HEAD" in names and "objects" in names and "refs" in names)


def git_folder(checkout: str) -> str:
    """The checkout's own git folder, which a `.git` file may name."""
    dot_git = os.path.join(checkout, ".git")
    pointer = read_text_or_none(dot_git) or ""
    if not pointer.startswith("gitdir: ") or "\0" in pointer:
        return dot_git
    return os.path.normpath(os.path.join(checkout, pointer.removeprefix("gitdir: ").rstrip("\r\n")))


def common_git_folder(checkout: str) -> str:
    """The git folder that all worktrees of the repository share."""
    own = git_folder(checkout)
    common = read_text_or_none(os.path.join(own, "commondir"))
    return os.path.normpath(os.path.join(own, common.rstrip("\r\n"))) if common else own


def project_root(folder: str) -> str | None:
    """The primary checkout, which linked worktrees share. For a bare repository, the folder whose `.git` names it."""
    checkout = checkout_root(folder)
    if checkout is None:
        return None
    common = common_git_folder(checkout)
    if common == git_folder(checkout):
        return checkout
    parent = os.path.dirname(common)
    return parent if os.path.realpath(git_folder(parent)) == os.path.realpath(common) else common


def linked_worktrees(folder: str) -> list[str]:
    """Where the project's linked worktrees are said to be."""
    checkout = checkout_root(folder)
    if checkout is None:
        return []
    records = os.path.join(common_git_folder(checkout), "worktrees")
    return list(filter(None, map(worktree_of, paths_in(records))))


def worktree_of(own_git_folder: str) -> str | None:
    """Where the linked worktree with this git folder is said to be."""
    pointer = (read_text_or_none(os.path.join(own_git_folder, "gitdir")) or "").rstrip("\r\n")
    return os.path.dirname(os.path.normpath(os.path.join(own_git_folder, pointer))) if pointer else None

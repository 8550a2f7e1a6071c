"""Where a project's store is, and what git makes of it."""

import os

from heimdall import settings
from heimdall.base import project
from heimdall.base.files import SQLITE_SIDE_FILES, is_within, upwards
from heimdall.settings import STORE_NAME

# SQLite's files for one database.
SUFFIXES = ("", *SQLITE_SIDE_FILES)


def project_store(folder: str) -> str | None:
    """The store for work done in this folder, or None outside a project. The file may not exist yet."""
    if named := settings.MEMORY_DB.given():
        return os.path.join(folder, os.path.expanduser(named))
    local, shared = os.path.join(folder, STORE_NAME), shared_store(folder)
    if os.path.lexists(local) and (local == shared or not _came_with_the_worktree(local)):
        return local
    return next(filter(os.path.lexists, side_stores(folder)), shared)


def find_store(folder: str) -> str:
    """Like `project_store`, but a folder outside any project keeps a store of its own."""
    return project_store(folder) or os.path.join(folder, STORE_NAME)


def shared_store(folder: str) -> str | None:
    """The one store of the project's sub-folders, worktrees and submodules."""
    root = project.project_root(folder)
    while root and (outer := _superproject(root)):
        root = outer
    return root and os.path.join(root, STORE_NAME)


def side_stores(folder: str) -> list[str]:
    """Where earlier releases kept this folder's store, if elsewhere: beside any `.git`, or in a bare repository."""
    folders = upwards(os.path.abspath(folder))
    if not (marked := next((one for one in folders if os.path.lexists(os.path.join(one, ".git"))), None)):
        return []
    common = project.common_git_folder(marked)
    places = [marked] if common == project.git_folder(marked) else []
    if os.path.basename(common) != ".git":
        places.append(common)
    shared = shared_store(folder)
    return [store for place in places if (store := os.path.join(place, STORE_NAME)) != shared]


def is_tracked(store: str) -> bool:
    from heimdall.base import git_files

    return git_files.is_tracked(store, SUFFIXES)


def hide_from_git(store: str) -> None:
    from heimdall.base import git_files

    git_files.exclude(store, SUFFIXES)


def _superproject(root: str) -> str | None:
    """A submodule's repository lies inside its superproject's. A nested repository's does not."""
    own = project.common_git_folder(root) if os.path.lexists(os.path.join(root, ".git")) else root
    if "/modules/" not in own or not (outer := project.checkout_root(os.path.dirname(root))):
        return None
    return project.project_root(outer) if is_within(own, project.common_git_folder(outer)) else None


def _came_with_the_worktree(local: str) -> bool:
    """A tracked store is checked out in every worktree, and they still share the project's."""
    folder = os.path.dirname(local)
    return project.common_git_folder(folder) != project.git_folder(folder) and is_tracked(local)

"""A repository's linked worktrees, read from its git folder."""

import os

from heimdall.base.errors import HeimdallError
from heimdall.base.files import read_text_or_none, working_folder
from heimdall.base.project import checkout_root, common_git_folder, git_folder, project_root
from heimdall.base.record import Record
from heimdall.known.hosts import ALL_HOSTS
from heimdall.reclaim.plan import Scope
from heimdall.system.mounts import answers, require_answer

PEOPLES_FOLDER = ".worktrees"
# Each host's folder in a checkout, and how the names in it start.
_AGENT_PLACES = [os.path.split(start) for host in ALL_HOSTS if (start := host.folders.agent_worktrees)]
# A worktree is renamed to this before it is deleted, so that an interrupted deletion is not mistaken for edits.
LEFTOVER_PREFIX = ".heimdall-removing-"
LEFTOVER_DIGITS = 16


class Repository(Record):
    primary: str
    git_dir: str
    caller: str  # the checkout that the run was pointed at


class Worktree(Record):
    path: str
    git_dir: str
    is_agents: bool
    in_scope: bool


class Keep(Record):
    reason: str
    next_step: str | None = None


def find_repository(named: str | None) -> Repository | None:
    here = working_folder()
    if here is None and not (named or "").startswith("/"):
        return None
    folder = os.path.join(here or "/", named or "")
    require_answer(folder)
    if not os.path.isdir(folder):
        raise HeimdallError(f"--repo {named} is not a folder")
    checkout = checkout_root(os.path.realpath(folder))
    if checkout is None:
        return None
    primary = project_root(checkout) or checkout
    return Repository(os.path.realpath(primary), os.path.realpath(common_git_folder(checkout)), checkout)


def has_worktrees(scope: Scope) -> bool:
    repository = find_repository(scope.repo)
    return bool(repository and (list_worktrees(repository) or list_leftovers(repository)))


def list_worktrees(repository: Repository) -> list[Worktree]:
    worktrees = []
    for git_dir in _entries(os.path.join(repository.git_dir, "worktrees")):
        pointer = (read_text_or_none(f"{git_dir}/gitdir") or "").rstrip("\r\n")
        if pointer and not os.path.islink(git_dir):
            path = os.path.dirname(os.path.normpath(os.path.join(git_dir, pointer)))
            parent, name = os.path.split(path)
            is_agents = any(
                parent == os.path.join(repository.primary, folder) and name.startswith(start)
                for folder, start in _AGENT_PLACES
            )
            in_scope = is_agents or parent == os.path.join(repository.primary, PEOPLES_FOLDER)
            worktrees.append(Worktree(path, git_dir, is_agents, in_scope))
    return worktrees


def _scope_entries(repository: Repository) -> list[str]:
    names = (*dict(_AGENT_PLACES), PEOPLES_FOLDER)
    return [path for name in names for path in _entries(f"{repository.primary}/{name}")]


def list_leftovers(repository: Repository) -> list[str]:
    return [path for path in _scope_entries(repository) if _is_leftover(path)]


def _is_leftover(path: str) -> bool:
    before, _, digits = os.path.basename(path).partition(LEFTOVER_PREFIX)
    is_ours = not before and len(digits) == LEFTOVER_DIGITS and not digits.strip("0123456789abcdef")
    return is_ours and os.path.isdir(path) and os.path.realpath(path) == path


def belongs_to(path: str, worktree: Worktree) -> bool:
    """Whether the checkout at `path` keeps its HEAD and index in this worktree's git folder."""
    return os.path.realpath(git_folder(path)) == worktree.git_dir


def moved_to(repository: Repository, worktree: Worktree) -> str | None:
    """Where it went, if it was renamed without telling git."""
    neighbours = _scope_entries(repository) + _entries(os.path.dirname(repository.primary))
    candidates = (path for path in neighbours if not _is_leftover(path) and answers(path))
    return next((path for path in candidates if belongs_to(path, worktree)), None)


def _entries(folder: str) -> list[str]:
    try:
        return sorted(os.path.join(folder, name) for name in os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []

"""A repository's linked worktrees, read from its git folder."""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.files import is_within, nearest_folder, working_folder
from heimdall.base.project import checkout_root, common_git_folder, git_folder, project_root, worktree_of
from heimdall.base.record import Record
from heimdall.base.text import is_hex
from heimdall.known.hosts import ALL_HOSTS
from heimdall.reclaim.plan import Scope
from heimdall.system.mounts import answers, require_answer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

PEOPLES_FOLDER = ".worktrees"
_FOLDERS = (*(host.folders.worktrees for host in ALL_HOSTS if host.folders.worktrees), PEOPLES_FOLDER)
_AGENT_PLACES = [(host.folders.worktrees, start) for host in ALL_HOSTS if (start := host.folders.subagent_prefix)]
# Releases without undo rename a worktree to this before they delete it.
LEFTOVER_PREFIX = ".heimdall-removing-"
LEFTOVER_DIGITS = 16
# Files in a worktree's git folder: `--undo` brought it back; its folder is known to live on somewhere else.
RESTORED_MARK, MOVED_MARK = "heimdall-restored", "heimdall-moved"
OWN_WORKTREE_DEPTH = 3  # how far below a host's folder of worktrees one may lie
MISSING_DAYS = 90  # as long as git itself waits for a missing worktree


class Repository(Record):
    primary: str
    git_dir: str
    caller: str  # the checkout that the run was pointed at


class Worktree(Record):
    path: str
    git_dir: str
    is_agents: bool  # a sub-agent's, which nobody comes back to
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


def find_repositories(named: tuple[str, ...]) -> tuple[list[Repository], list[HeimdallError]]:
    """Each once, however it was named, and an error for each name that leads nowhere. By default the current one."""
    found: dict[str, Repository] = {}
    errors = []
    for name in named or (None,):
        try:
            if repository := find_repository(name):
                found.setdefault(repository.git_dir, repository)
        except HeimdallError as error:
            errors.append(error)
    return list(found.values()), errors


def callers(scope: Scope) -> set[str]:
    """The checkouts that the run was pointed at."""
    named = [()] if scope.is_every_repo or not scope.repos else [(name,) for name in scope.repos]
    return {repository.caller for one in named for repository in find_repositories(one)[0]}


def has_worktrees(scope: Scope) -> bool:
    repositories, errors = find_repositories(scope.repos)
    return bool(errors) or any(list_worktrees(one) or list_leftovers(one) for one in repositories)


def list_worktrees(repository: Repository) -> list[Worktree]:
    worktrees = []
    for git_dir in _entries(os.path.join(repository.git_dir, "worktrees")):
        if (path := worktree_of(git_dir)) and not os.path.islink(git_dir):
            worktrees.append(worktree_at(repository, path, git_dir))
    return worktrees


def worktree_at(repository: Repository, path: str, git_dir: str) -> Worktree:
    parent, name = os.path.split(path)
    is_agents = any(
        parent == os.path.join(repository.primary, folder) and name.startswith(start) for folder, start in _AGENT_PLACES
    )
    folders = [f"{repository.primary}/{name}" for name in _FOLDERS]
    in_scope = any(is_within(parent, folder) for folder in folders) or any(is_within(parent, f) for f in _hosts_own())
    return Worktree(path, git_dir, is_agents, in_scope)


def _hosts_own() -> Iterator[str]:
    """Where hosts keep the worktrees of all repositories."""
    for host in (host for host in ALL_HOSTS if host.folders.own_worktrees):
        for base in filter(answers, {host.folder(), host.usual_folder()}):
            yield os.path.join(os.path.realpath(base), host.folders.own_worktrees)


def _scope_entries(repository: Repository) -> list[str]:
    return [path for name in _FOLDERS for path in _entries(f"{repository.primary}/{name}")]


def list_leftovers(repository: Repository) -> list[str]:
    return [path for path in _scope_entries(repository) if _is_leftover(path)]


def _is_leftover(path: str) -> bool:
    before, _, digits = os.path.basename(path).partition(LEFTOVER_PREFIX)
    is_ours = not before and len(digits) == LEFTOVER_DIGITS and is_hex(digits)
    return is_ours and answers(path) and os.path.isdir(path) and os.path.realpath(path) == path


def belongs_to(path: str, worktree: Worktree) -> bool:
    """Whether the checkout at `path` keeps its HEAD and index in this worktree's git folder."""
    return os.path.realpath(git_folder(path)) == worktree.git_dir


def moved_to(repository: Repository, worktree: Worktree) -> str | None:
    """Where it went, if it was renamed without telling git."""
    beside = (os.path.dirname(worktree.path), os.path.dirname(repository.primary))
    neighbours = _scope_entries(repository) + [path for folder in beside for path in _entries(folder)]
    candidates = (path for path in neighbours if not _is_leftover(path) and answers(path))
    return next((path for path in candidates if belongs_to(path, worktree)), None)


def last_git_activity(git_dir: str) -> float:
    names = ("HEAD", "index", "logs/HEAD", RESTORED_MARK, MOVED_MARK)
    return max(_mtime(f"{git_dir}/{name}") for name in names)


def restored_at(git_dir: str) -> float:
    """0 if `--undo` never brought it back."""
    return _mtime(f"{git_dir}/{RESTORED_MARK}")


def least_idle_seconds() -> float:
    """0 if a worktree need not be idle at all."""
    return settings.WORKTREE_MIN_AGE_MIN.get() * 60


def is_on_an_absent_drive(worktree: Worktree) -> bool:
    """Taking a folder away changes the one above it. One that is older than the worktree never held it."""
    above = nearest_folder(os.path.dirname(worktree.path))
    return os.stat(above).st_ctime < _mtime(f"{worktree.git_dir}/commondir")


def _mtime(path: str) -> float:
    try:
        return os.lstat(path).st_mtime
    except (FileNotFoundError, NotADirectoryError):
        return 0


def _entries(folder: str) -> list[str]:
    try:
        return sorted(os.path.join(folder, name) for name in os.listdir(folder)) if answers(folder) else []
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []

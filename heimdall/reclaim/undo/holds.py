"""A hold: the record, files and git folder of one removed worktree, in its repository's git folder.

There a removal is two renames that need no free space, and neither `git clean` nor `git gc` reaches what is held.
"""

from __future__ import annotations

import os

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.errors import HeimdallError, describe
from heimdall.base.files import is_within, read_bytes, read_bytes_or_none
from heimdall.base.record import Record
from heimdall.base.text import is_hex
from heimdall.base.units import DAY_SECONDS, LAST_DATE_SECONDS
from heimdall.reclaim.worktrees.listing import (
    MISSING_DAYS,
    Repository,
    Worktree,
    find_repositories,
    list_worktrees,
    worktree_at,
)
from heimdall.system.mounts import answers

FORMAT_VERSION = 1
# The state is the ending of the record's name, as a rename works on a full disk.
REMOVING, FREEING, HELD, RESTORING, EMPTYING = STATES = ("removing", "freeing", "held", "restoring", "emptying")
_MAX_RECORD_BYTES = 128 << 20


class Hold(Record):
    repository: Repository
    id: str
    state: str
    run: str  # sorts by time
    removed_at: float
    path: str
    name: str  # of its folder in `.git/worktrees`
    is_missing: bool  # its folder had gone, so it was only taken off git's list
    branch: str | None
    commit: str | None
    drops_branch: bool
    branch_log: str
    branch_config: list[list[str]]
    outputs: list[str]  # ignored folders, in which what is rebuildable is freed
    submodules: list[list[str]]  # each one's folder in the worktree, and its repository in the git folder
    held_bytes: int

    def part(self, ending: str) -> str:
        return f"{holds_folder(self.repository)}/{self.id}.{ending}"

    @property
    def git_dir(self) -> str:
        """As deep as a worktree's own, so that its `commondir` still leads to the repository."""
        return self.part("git")

    @property
    def beside(self) -> str:
        """Where the files wait on their way to or from another file system."""
        return f"{os.path.dirname(self.path)}/.heimdall-held-{self.id}"

    @property
    def files(self) -> str | None:
        return next(filter(os.path.lexists, (self.part("files"), self.beside)), None)

    @property
    def worktree(self) -> Worktree:
        return Worktree(self.path, f"{self.repository.git_dir}/worktrees/{self.name}", False, True)

    @property
    def hidden_pointer(self) -> str:
        """A missing worktree's `gitdir` file, under a name that git does not read."""
        return f"{self.worktree.git_dir}/gitdir.{self.id}"

    @property
    def pins(self) -> str:
        return f"refs/heimdall/undo/{self.id}"

    @property
    def until(self) -> float:
        return self.removed_at + max(settings.UNDO_DAYS.get(), MISSING_DAYS if self.is_missing else 0) * DAY_SECONDS

    def encode(self) -> bytes:
        stored = {field: getattr(self, field) for field in _STORED}
        return fastjson.dumps({"version": FORMAT_VERSION, "primary": self.repository.primary, **stored}).encode()


_STORED = Hold._fields[3:]
_TYPES = (str, (int, float), str, str, bool, str | None, str | None, bool, str, list, list, list, int)


def holds_folder(repository: Repository) -> str:
    return f"{repository.git_dir}/heimdall-undo"


def read_holds(repository: Repository) -> tuple[list[Hold], list[HeimdallError]]:
    """Oldest first, and an error for each record that cannot be read. What that one holds is never touched."""
    folder, holds, errors = holds_folder(repository), [], []
    for name in os.listdir(folder) if answers(folder) and os.access(folder, os.R_OK) else ():
        hold_id, _, state = name.partition(".")
        if state in STATES and hold_id.isalnum():
            try:
                holds.append(_read(repository, hold_id, state))
            except FileNotFoundError:
                continue  # Another run has just moved it on.
            except (OSError, ValueError, LookupError, TypeError) as error:
                errors.append(HeimdallError(f"the undo record {folder}/{name} cannot be read ({describe(error)})"))
    return sorted(holds, key=lambda hold: hold.removed_at), errors


def read_again(hold: Hold) -> Hold | None:
    state = next((state for state in STATES if os.path.lexists(hold.part(state))), None)
    return hold._replace(state=state) if state else None


def is_path_taken(hold: Hold) -> bool:
    """Of two entries with one path, `git gc` deletes one, with its HEAD, index and reflog."""
    paths = {worktree.git_dir: worktree.path for worktree in list_worktrees(hold.repository)}
    if hold.is_missing and hold.worktree.git_dir in paths:
        return False  # It is listed already, so nothing is added.
    if hold.state == REMOVING and not os.path.lexists(hold.git_dir):
        paths.pop(hold.worktree.git_dir, None)
    return hold.path in paths.values()


def _read(repository: Repository, hold_id: str, state: str) -> Hold:
    stored = fastjson.loads(read_bytes(f"{holds_folder(repository)}/{hold_id}.{state}", _MAX_RECORD_BYTES))
    if stored["version"] != FORMAT_VERSION:
        raise ValueError("a later release wrote it")
    values = [stored[field] for field in _STORED]
    hold = Hold(repository, hold_id, state, *values)
    if not all(map(isinstance, values, _TYPES)):
        raise ValueError("it is damaged")
    if stored["primary"] != repository.primary and is_within(hold.path, stored["primary"]):
        hold = hold._replace(path=repository.primary + hold.path[len(stored["primary"]) :])  # The repository moved.
    if not _is_sound(hold):
        raise ValueError("it is damaged")
    return hold


def _is_sound(hold: Hold) -> bool:
    """Whether it names only what a removal could have: its own place, its own parts and its own branch."""
    pairs = [*hold.submodules, *hold.branch_config]
    if not all(isinstance(pair, list) and list(map(type, pair)) == [str, str] for pair in pairs):
        return False
    names = [hold.path[1:], hold.name, *hold.outputs, *(name for pair in hold.submodules for name in pair)]
    return (
        all(map(_leads_down, names if hold.branch is None else [*names, hold.branch]))
        and "/" not in hold.name
        and worktree_at(hold.repository, hold.path, hold.git_dir).in_scope
        and not any(map(os.path.islink, (hold.part("files"), hold.beside, hold.git_dir)))
        and is_hex(hold.commit or "")
        and all(key.rpartition(".")[0] == f"branch.{hold.branch}" for key, _ in hold.branch_config)
        and 0 < hold.removed_at < LAST_DATE_SECONDS
    )


def _leads_down(name: object) -> bool:
    return isinstance(name, str) and "\0" not in name and {"", ".", ".."}.isdisjoint(name.split("/"))


def index_path() -> str:
    return settings.home_path("undo.json")


def read_index() -> list[Repository]:
    """The repositories that have holds, so that those are found from any folder."""
    if not answers(index_path()):
        return []
    try:
        listed = fastjson.loads(read_bytes_or_none(index_path(), 1 << 22) or b"")["repositories"]
        return [Repository(str(row["primary"]), str(row["git_dir"]), str(row["primary"])) for row in listed]
    except (ValueError, LookupError, TypeError):
        return []  # Each repository's holds are still found from inside it.


def known_repositories(named: tuple[str, ...], only_named: bool = False) -> list[Repository]:
    """Those named, or the current one, and those in the index."""
    found, errors = find_repositories(named)
    if only_named and errors:
        raise errors[0]
    return list({one.git_dir: one for one in ([] if only_named else read_index()) + found}.values())

"""A plan: every candidate, kept or taken, with its reason. A receipt is the same list after the attempt."""

from __future__ import annotations

from heimdall.base.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

KEEP, REAP, SHORTEN, PRUNE, FAILED = "keep", "reap", "shorten", "prune", "failed"
_TAKEN = (REAP, SHORTEN, PRUNE)
CHANGED = "it changed after it was planned"
LIVE_OWNER = "live owner"
WAITING = "waiting"  # held for undo: the report lists it, and a receipt does not


class Item(Record):
    kind: str  # the name of its row in `kinds.py`
    path: str
    size_bytes: int | None  # what taking it frees
    decision: str
    reason: str
    proof: Any = None  # what its planner saw, to be checked again just before the action
    next_step: str | None = None
    is_lower_bound: bool = False
    cause: str | None = None  # for code to go by, as `reason` is for people
    held_bytes: int = 0  # what taking it holds for undo

    @property
    def is_taken(self) -> bool:
        return self.decision in _TAKEN

    @property
    def audit_entry(self) -> dict[str, object]:
        return {"kind": self.kind, "path": self.path, "bytes": self.size_bytes, "reason": self.reason}

    def kept(self, reason: str, cause: str | None = None) -> Item:
        return self._replace(decision=KEEP, reason=reason, cause=cause)


class Plan(Record):
    steps: tuple[str, ...]
    items: list[Item]
    problems: list[str]  # steps that failed or were skipped

    def taken(self) -> list[Item]:
        return [item for item in self.items if item.decision in _TAKEN]

    def taken_bytes(self) -> int:
        return sum([item.size_bytes or 0 for item in self.taken()])

    def held_bytes(self) -> int:
        return sum([item.held_bytes for item in self.taken()])


class Scope(Record):
    """What a run may look at."""

    steps: tuple[str, ...]
    repos: tuple[str, ...] = ()  # by default the current one
    base_branch: str | None = None
    unattended: bool = False
    empties_undo: bool = False
    is_every_repo: bool = False  # `repos` were found, and not named
    sizing_seconds: float = 0.5  # for each repository's worktrees; past it, a size is a lower bound
    advance: Callable[[int], None] | None = None  # called as each repository is done

"""The rules that a worktree must pass, all of them, before it may be removed."""

import os
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from heimdall import settings
from heimdall.base.errors import HeimdallError, describe
from heimdall.base.files import read_bytes
from heimdall.base.record import Record
from heimdall.base.text import shell_join
from heimdall.base.units import DAY_SECONDS, format_duration
from heimdall.reclaim.folders import objection_to_deleting, objection_to_folder
from heimdall.reclaim.plan import CHANGED, KEEP, PRUNE, REAP, Item, Scope
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.worktrees import listing
from heimdall.reclaim.worktrees.contents import HoldsWork, Inspection, check_no_operation
from heimdall.reclaim.worktrees.history import Branches, Head, check_nothing_only_here, reset_away
from heimdall.reclaim.worktrees.listing import Keep, Repository, Worktree, least_idle_seconds
from heimdall.reclaim.worktrees.merged import ANCESTRY, how_merged
from heimdall.reclaim.worktrees.tracked import first_staged, has_lossy_filters, trees_of
from heimdall.system.processes.table import is_proved_dead

T = TypeVar("T")

_THREADS = 4
_BASE_NAMES = frozenset({"main", "master", "develop", "trunk"})


class WorktreeProof(Record):
    repository: Repository
    worktree: Worktree
    head: Head
    scope: Scope
    drops_branch: bool = False
    merged: str = ""  # into what, and how
    outputs: tuple[str, ...] = ()
    submodules: tuple[tuple[str, str], ...] = ()

    def reason(self, fate_of_branch: str) -> str:
        branch = f"; its branch {self.head.branch} {fate_of_branch}" if self.head.branch else ""
        return f"it is clean, idle and in {self.merged}{branch}"


def plan_worktrees(scope: Scope, survey: Survey) -> list[Item | Exception]:
    repositories, errors = listing.find_repositories(scope.repos)

    def plan(repository: Repository) -> Sequence[Item | Exception]:
        try:
            return _plan_repository(repository, scope, survey)
        except (OSError, HeimdallError) as error:
            return [HeimdallError(f"{repository.primary}: {describe(error)}") if repositories[1:] else error]

    found: list[Item | Exception] = [*errors]
    survey.holders  # noqa: B018  (read once, before the threads ask)
    with ThreadPoolExecutor(_THREADS) as pool:
        for planned in (pool.map if repositories[1:] else map)(plan, repositories):
            found += planned
            if scope.advance:
                scope.advance(1)
    return found


def _plan_repository(repository: Repository, scope: Scope, survey: Survey) -> list[Item]:
    in_scope = [worktree for worktree in listing.list_worktrees(repository) if worktree.in_scope]
    leftovers = [_judge_leftover(path, survey) for path in listing.list_leftovers(repository)]
    return leftovers + (_Judge(repository, scope, survey).judge(in_scope) if in_scope else [])


def recheck_worktree(planned: Item, survey: Survey) -> Item:
    """The final judgement, with the quick rules once more after the slow ones."""
    proof: WorktreeProof = planned.proof
    judge = _Judge(proof.repository, proof.scope, survey)
    if proof.worktree not in listing.list_worktrees(proof.repository):
        return _kept(proof.worktree, Keep("it is no longer a worktree"))
    [item] = judge.judge([proof.worktree])
    if not item.is_taken:
        return item
    head = _or_keep(_Judge(proof.repository, proof.scope, Survey(is_final=True)).check_quick_rules, proof.worktree)
    if isinstance(head, Keep):
        return _kept(proof.worktree, head)
    is_as_planned = item.decision == planned.decision and item.proof.drops_branch == proof.drops_branch
    return item if is_as_planned and head == item.proof.head == proof.head else item.kept(CHANGED)


def recheck_leftover(planned: Item, survey: Survey) -> Item:
    return _judge_leftover(planned.path, survey)


def _judge_leftover(path: str, survey: Survey) -> Item:
    objection = objection_to_deleting(path, survey)
    reason = objection or "it is the rest of a removal that was interrupted"
    return Item("leftover", path, None, KEEP if objection else REAP, reason, is_lower_bound=True)


def _or_keep(check: Callable[..., T], *arguments: object) -> T | Keep:
    try:
        return check(*arguments)
    except HoldsWork as work:
        return work.keep
    except (OSError, HeimdallError) as error:
        return Keep(f"it could not be checked: {describe(error)}", "repair it, or remove it by hand")


def _kept(worktree: Worktree, keep: Keep) -> Item:
    return Item("worktree", worktree.path, None, KEEP, keep.reason, next_step=keep.next_step)


def _is_gone(worktree: Worktree) -> bool:
    try:
        os.lstat(worktree.path)
    except FileNotFoundError:
        return True
    return False


class _Judge:
    def __init__(self, repository: Repository, scope: Scope, survey: Survey) -> None:
        self._repository, self._scope, self._survey = repository, scope, survey
        self._branches = Branches(repository)
        self._base, self._base_commits = self._branches.base(scope.base_branch)
        self._callers = listing.callers(scope)
        self._merged: dict[str, str] = {}
        self._trusted_trees: dict[str, str] = {}

    def judge(self, worktrees: list[Worktree]) -> list[Item]:
        """A plan takes short cuts. The final judgement reads every tracked file and looks in every folder."""
        is_final = self._survey.is_final
        heads = {worktree: _or_keep(self.check_quick_rules, worktree) for worktree in worktrees}
        passed = {worktree: head for worktree, head in heads.items() if isinstance(head, Head)}
        if tips := {head.commit for head in passed.values() if head.commit}:
            self._merged |= dict.fromkeys(tips.intersection(self._base_commits), ANCESTRY)
            for base in self._base_commits:
                if unsettled := tips - self._merged.keys():
                    self._merged |= how_merged(self._repository.git_dir, base, unsettled)
            if not is_final and self._merged and not has_lossy_filters(self._repository.git_dir):
                known = self._branches.trees
                self._trusted_trees = known | trees_of(self._repository.git_dir, list(self._merged.keys() - known))
        with ThreadPoolExecutor(_THREADS) as pool:
            each = pool.map if len(passed) > _THREADS else map
            looks = each(lambda pair: _or_keep(self._check_slow_rules, *pair), passed.items())
            inspections = dict(zip(passed, looks, strict=True))
        deadline = None if is_final else time.monotonic() + self._scope.sizing_seconds
        items = []
        for worktree, head in heads.items():
            outcome = head if isinstance(head, Keep) else inspections[worktree]
            item = outcome if isinstance(outcome, Keep) else _or_keep(self._take, worktree, head, outcome, deadline)
            items.append(_kept(worktree, item) if isinstance(item, Keep) else item)
        return items

    def check_quick_rules(self, worktree: Worktree) -> Head:
        path, git_dir = worktree.path, worktree.git_dir
        if self._scope.unattended and not worktree.is_agents:
            raise HoldsWork("--auto leaves .worktrees and named worktrees alone", "`heimdall-gc worktrees` judges it")
        if path in self._callers:
            raise HoldsWork("it is the worktree that this run is in", "run from the main checkout")
        if objection := objection_to_folder(path, self._survey) or self._survey.use_of(git_dir, whole_tree=True):
            raise HoldsWork(objection, "run again when that is no longer so")
        if objection := self._survey.session_in(path, git_dir):
            raise HoldsWork(objection, "run again when that session has ended")
        if os.lstat(git_dir).st_uid != self._survey.uid:
            raise HoldsWork("it is another user's", "have its owner remove it")
        check_unlocked(worktree)
        _check_no_write_waits(path)
        check_no_operation(git_dir)
        head = self._branches.head(git_dir)
        if _is_gone(worktree):
            if moved := listing.moved_to(self._repository, worktree):
                raise HoldsWork(f"it was moved to {moved}", f"`{shell_join('git', 'worktree', 'repair', moved)}`")
            self._check_not_merely_away(worktree)
            return head
        if not listing.belongs_to(path, worktree):
            raise HoldsWork("its folder no longer points to this repository", "see `git worktree repair`")
        if head.branch == self._base or head.branch in _BASE_NAMES:
            raise HoldsWork(f"it is on the base branch {head.branch}", "remove it by hand if it is not wanted")
        self._check_idle(max(os.lstat(path).st_mtime, listing.last_git_activity(git_dir)))
        self._check_not_just_restored(git_dir)
        return head

    def _check_not_merely_away(self, worktree: Worktree) -> None:
        if self._survey.now - listing.last_git_activity(worktree.git_dir) > listing.MISSING_DAYS * DAY_SECONDS:
            return
        if listing.is_on_an_absent_drive(worktree):
            raise HoldsWork("its drive does not seem to be mounted", "mount it, or `git worktree prune`")
        if os.path.exists(f"{worktree.git_dir}/{listing.MOVED_MARK}"):
            raise HoldsWork("it was moved, and is still wanted", "`git worktree repair` where it is now")

    def _check_not_just_restored(self, git_dir: str) -> None:
        restored_seconds = self._survey.now - listing.restored_at(git_dir)
        if self._scope.unattended and restored_seconds < settings.UNDO_DAYS.get() * DAY_SECONDS:
            raise HoldsWork(
                "--auto leaves alone what --undo has just brought back", "`heimdall-gc worktrees` judges it"
            )

    def _check_slow_rules(self, worktree: Worktree, head: Head) -> Inspection | None:
        """None for an entry whose folder is gone."""
        is_gone = _is_gone(worktree)
        # Pruning leaves the branch, and with it the commits.
        if head.commit not in self._merged and not (is_gone and head.branch):
            what = f"its branch {head.branch}" if head.branch else "its detached HEAD"
            step = f"merge it into {self._base}" + ("" if head.branch else ", or put a branch on it")
            raise HoldsWork(f"{what} is unmerged: it has commits that are not in {self._base}", step)
        check_nothing_only_here(worktree.git_dir, head)
        if head.commit is None:
            return None
        if is_gone:
            if staged := first_staged(worktree.git_dir, worktree.git_dir, head.commit):
                raise HoldsWork(
                    f"its folder is gone, but {staged} is staged", "`git worktree prune` if it is not wanted"
                )
            return None
        inspection = Inspection(worktree.path, worktree.git_dir, self._survey)
        inspection.check_checkout(worktree.path, worktree.git_dir, head.commit, self._trusted_trees.get(head.commit))
        return inspection

    def _take(self, worktree: Worktree, head: Head, inspection: Inspection | None, deadline: float | None) -> Item:
        proof = WorktreeProof(self._repository, worktree, head, self._scope)
        if inspection is None:
            return Item("worktree", worktree.path, 0, PRUNE, "its folder is gone", proof)
        is_sized = inspection.check_output(deadline)
        self._check_idle(inspection.newest_mtime)
        how = self._merged[head.commit or ""]
        is_disposable = worktree.is_agents and how == ANCESTRY and head.branch is not None
        # The branch's reflog is then the last place that holds what was reset away.
        drops_branch = is_disposable and not reset_away(worktree.git_dir, head)
        proof = proof._replace(drops_branch=drops_branch, merged=f"{self._base} by {how}")
        proof = proof._replace(outputs=tuple(inspection.outputs), submodules=tuple(inspection.submodules))
        reason = proof.reason("goes too" if drops_branch else "stays")
        item = Item("worktree", worktree.path, inspection.size_bytes, REAP, reason, proof)
        return item._replace(is_lower_bound=not is_sized, held_bytes=inspection.held_bytes)

    def _check_idle(self, last_activity: float) -> None:
        least_seconds = least_idle_seconds()
        idle_seconds = self._survey.now - last_activity
        if least_seconds and idle_seconds < least_seconds:
            wait = f"it can go after {format_duration(least_seconds)} without activity (HMD_GC_WORKTREE_MIN_AGE_MIN)"
            raise HoldsWork(f"it saw activity too recently, {format_duration(idle_seconds)} ago", wait)


def _check_no_write_waits(path: str) -> None:
    spool = f"{path}/{settings.SPOOL_FOLDER}"
    if os.path.isdir(spool) and any(name.endswith(settings.SPOOL_ENDING) for name in os.listdir(spool)):
        raise HoldsWork(f"writes to the memory wait in {spool}", "an agent's next turn in this project stores them")


def check_unlocked(worktree: Worktree) -> None:
    lock = f"{worktree.git_dir}/locked"
    if not os.path.lexists(lock):
        return
    note = os.fsdecode(read_bytes(lock, 1 << 16)).strip()
    pids = [int(pid) for pid in re.findall(r"\bpid[ :=]+([0-9]{1,10})\b", note, re.IGNORECASE)]
    if not pids or not all(map(is_proved_dead, pids)):
        unlock = shell_join("git", "worktree", "unlock", worktree.path)
        raise HoldsWork(f"it is locked ({note[:200] or 'no reason given'})", f"`{unlock}` when it is finished with")

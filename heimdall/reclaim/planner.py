"""The whole collector's plan. One step failing does not stop the others."""

from __future__ import annotations

from heimdall.base.errors import HeimdallError, describe
from heimdall.logs.debug import debug
from heimdall.reclaim.files.pidfiles import live_sessions, plan_pidfiles
from heimdall.reclaim.files.stale import SESSION_KINDS, Sweep, plan_sweep, sweeps
from heimdall.reclaim.files.versions import plan_versions
from heimdall.reclaim.plan import Item, Plan, Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from heimdall.reclaim.survey import Survey

SETTING_PREFIXES = ("HMD_GC_", "HEIMDALL_KEEPER_DIR", "HEIMDALL_NO_CLEANUP")


def plan_collection(scope: Scope, survey: Survey) -> Plan:
    plan = Plan(scope.steps, [], [survey.protect.failure] if survey.protect.failure else [])
    swept: set[str] = set()

    def attempt(step: str, planner: Callable[..., Iterable[Item]], *arguments: object) -> None:
        if step not in scope.steps:
            return
        try:
            plan.items.extend(list(planner(*arguments)))
        except (OSError, HeimdallError) as error:
            if (problem := f"skipped part of {step}: {describe(error)}") not in plan.problems:
                plan.problems.append(problem)

    def sweep_files(sweep: Sweep) -> Iterable[Item]:
        return plan_sweep(sweep, survey, live_sessions(survey) if sweep.kind in SESSION_KINDS else (), swept)

    attempt("procs", plan_pidfiles, survey)
    for sweep in sweeps():
        attempt("temp", sweep_files, sweep)
    attempt("ccversions", plan_versions, survey)
    attempt("worktrees", _plan_worktrees, scope, survey)
    debug("planned", steps=scope.steps, items=len(plan.items), problems=plan.problems)
    return plan


def _plan_worktrees(scope: Scope, survey: Survey) -> Iterable[Item]:
    from heimdall.reclaim.worktrees.listing import find_repository, list_leftovers, list_worktrees

    repository = find_repository(scope.repo)
    if repository is None or not (list_worktrees(repository) or list_leftovers(repository)):
        return ()
    # Only now is it worth loading what runs git.
    from heimdall.reclaim.worktrees.rules import plan_worktrees

    return plan_worktrees(repository, scope, survey)

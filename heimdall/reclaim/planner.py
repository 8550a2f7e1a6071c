"""The whole collector's plan. One planner failing does not stop the others."""

from heimdall.base.errors import HeimdallError, describe
from heimdall.base.loading import load
from heimdall.logs.debug import debug, enabled
from heimdall.reclaim.kinds import Kind, in_running_order
from heimdall.reclaim.plan import Item, Plan, Scope
from heimdall.reclaim.survey import Survey

SETTING_PREFIXES = ("HMD_GC_", "HEIMDALL_KEEPER_DIR", "HEIMDALL_NO_CLEANUP")


def plan_collection(scope: Scope, survey: Survey) -> Plan:
    plan = Plan(scope.steps, [], [survey.protect.failure] if survey.protect.failure else [])
    for kind in {kind.plan: kind for kind in in_running_order()}.values():
        for found in _run_planner(kind, scope, survey):
            if isinstance(found, Item):
                plan.items.append(found)
            elif (problem := f"skipped part of {kind.step.name}: {describe(found)}") not in plan.problems:
                debug("reclaim.step", step=kind.step.name, decision="skip part", reason=describe(found))
                plan.problems.append(problem)
    for item in plan.items if enabled() else ():
        debug("reclaim.plan", kind=item.kind, path=item.path, decision=item.decision, reason=item.reason)
    return plan


def _run_planner(kind: Kind, scope: Scope, survey: Survey) -> list[Item | Exception]:
    try:
        if kind.step.name not in scope.steps and not (kind.step.joins_any and scope.steps):
            reason = f"this run's steps are: {', '.join(scope.steps) or 'none'}"
        elif kind.only_if and not load(kind.only_if)(scope):
            reason = f"there are no {kind.noun}s here"
        else:
            return list(load(kind.plan)(scope, survey))
    except (OSError, HeimdallError) as error:
        return [error]
    debug("reclaim.step", step=kind.step.name, decision="skip", reason=reason)
    return []

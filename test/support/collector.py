"""The collector in this process, for tests that step in between the plan and the action."""

from pathlib import Path

from heimdall.logs.audit import AuditLog
from heimdall.reclaim.act.collect import carry_out
from heimdall.reclaim.kinds import steps_to_run
from heimdall.reclaim.plan import Scope
from heimdall.reclaim.planner import plan_collection
from heimdall.reclaim.survey import Survey


def plan(repo=None, **scope):
    return plan_collection(Scope(steps_to_run(quick=False), (str(repo),) if repo else (), **scope), Survey())


def apply(planned):
    return carry_out(planned, AuditLog("test"))


def collect(repo=None, **scope):
    return apply(plan(repo, **scope))


def item_for(result, path):
    [item] = [item for item in result.items if Path(item.path) == path]
    return item

"""Making the collector's plan, with a progress bar where it covers every repository."""

from heimdall.reclaim.plan import Plan, Scope
from heimdall.reclaim.planner import plan_collection
from heimdall.reclaim.survey import Survey


def make_plan(scope: Scope, survey: Survey) -> Plan:
    if not scope.is_every_repo:
        return plan_collection(scope, survey)
    from heimdall.cli.views.progress import Progress

    with Progress("judging repositories", len(scope.repos)) as advance:
        return plan_collection(scope._replace(advance=advance), survey)

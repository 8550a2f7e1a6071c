"""The default mode: sysmon's grades and what can be reclaimed. It changes nothing."""

from __future__ import annotations

from heimdall.base.text import plural
from heimdall.base.units import MIB, format_size
from heimdall.cli.views import health_view, output, plan_view
from heimdall.cli.views.tables import Gauge, Section
from heimdall.health import checkup
from heimdall.reclaim import planner
from heimdall.reclaim.survey import Survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.cli.cleanup.request import Request
    from heimdall.reclaim.plan import Plan

_KINDS = (
    ("temp file", ("temp", "cache")),
    ("log", ("log",)),
    ("marker", ("marker",)),
    ("pidfile", ("pidfile",)),
    ("Claude version", ("version",)),
    ("worktree", ("worktree", "leftover")),
)


def run(request: Request) -> int:
    output.check_settings(*checkup.SETTING_PREFIXES, *planner.SETTING_PREFIXES)
    survey = Survey()
    health = checkup.check_health(survey.table, brief=request.quiet and not request.as_json)
    if request.quiet and not request.as_json:
        output.say(*(health_view.brief(health) if health.needs_action else ()))
        return health.exit_code
    plan = planner.plan_collection(request.scope, survey)
    output.warn(*plan.problems)
    if request.as_json:
        output.say_json(_document(health, plan))
        return health.exit_code
    health_view.show(health, [_reclaim_section(plan)])
    if request.verbose and plan.items:
        output.say("", *map(plan_view.decision_line, plan.items))
    return health.exit_code


def _document(health: checkup.Health, plan: Plan) -> dict[str, object]:
    sections = health_view.section_documents(health)
    counts = health.checkup.counts
    sections["memory"]["swap_pct"] = health.checkup.memory.swap_used_pct
    sections["procs"]["resident_mb"] = counts and counts.own_orphan_bytes // MIB
    return {**health_view.document(health), **sections, "reclaim": plan_view.totals(plan)}


def reclaimable(plan: Plan) -> str:
    at_least = "at least " if plan_view.is_lower_bound(plan) and plan.taken_bytes() else ""
    unmeasured = "" if "worktrees" in plan.steps else " (--quick: worktrees and Claude versions were not measured)"
    return f"{at_least}{format_size(plan.taken_bytes())} of disk{unmeasured}"


def _reclaim_section(plan: Plan) -> Section:
    gauges = [Gauge("now", reclaimable(plan))]
    for noun, kinds in _KINDS:
        if items := plan.taken(*kinds):
            gauges.append(Gauge("", f"{plural(len(items), noun)}, {format_size(plan.taken_bytes(*kinds))}"))
    if kept := sum(item.kind == "worktree" and not item.is_taken for item in plan.items):
        gauges.append(Gauge("kept", f"{plural(kept, 'worktree')}; --verbose says why"))
    if plan.taken():
        gauges.append(Gauge("next", "`heimdall-cleanup --apply` frees it"))
    return Section("reclaim", "", gauges)

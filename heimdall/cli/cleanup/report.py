"""The default mode: sysmon's grades and what can be reclaimed. It changes nothing."""

from heimdall.base.text import plural
from heimdall.base.units import MIB, format_size
from heimdall.cli.cleanup.request import Request
from heimdall.cli.views import health_view, output, plan_view
from heimdall.cli.views.tables import Gauge, Section
from heimdall.health import checkup
from heimdall.reclaim import kinds, planner
from heimdall.reclaim.plan import Plan
from heimdall.reclaim.survey import Survey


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
    health_view.show(health, _reclaim_section(plan))
    if request.verbose and plan.items:
        output.say("", *plan_view.decision_lines(plan.items))
    return health.exit_code


def _document(health: checkup.Health, plan: Plan) -> dict[str, object]:
    sections = health_view.section_documents(health)
    counts = health.checkup.counts
    sections["memory"]["swap_pct"] = health.checkup.memory.swap_used_pct
    sections["procs"]["resident_mb"] = counts and counts.own_orphan_bytes // MIB
    return {**health_view.document(health), **sections, "reclaim": plan_view.totals(plan)}


def reclaimable(plan: Plan) -> str:
    size_bytes = plan.taken_bytes()
    at_least = "at least " if plan_view.is_lower_bound(plan) and size_bytes else ""
    is_whole = plan.steps == kinds.steps_to_run(quick=False)
    unmeasured = "" if is_whole else f" (--quick: {kinds.skipped_by_quick()} were not measured)"
    return f"{at_least}{format_size(size_bytes)} of disk{unmeasured}"


def _reclaim_section(plan: Plan) -> Section:
    gauges = [Gauge("now", reclaimable(plan))]
    for noun, alike in plan_view.grouped(kinds.in_running_order(), lambda kind: kind.noun).items():
        if (found := plan_view.figures(plan, alike))["count"]:
            gauges.append(Gauge("", f"{plural(found['count'], noun)}, {format_size(found['bytes'])}"))
    for kind in kinds.KINDS:
        if kind.is_notable and (kept := plan_view.figures(plan, [kind])["kept"]):
            gauges.append(Gauge("kept", f"{plural(kept, kind.noun)}; --verbose says why"))
    if plan.taken():
        gauges.append(Gauge("next", "`heimdall-cleanup --apply` frees it"))
    return Section("reclaim", "", gauges)

"""The default mode: sysmon's grades and what can be reclaimed. It changes nothing."""

from heimdall.base.files import working_folder
from heimdall.base.project import checkout_root
from heimdall.base.text import plural
from heimdall.base.units import MIB, format_size, local_minute, utc_stamp
from heimdall.cli.cleanup.request import Request
from heimdall.cli.gc.planning import make_plan
from heimdall.cli.views import health_view, output, plan_view
from heimdall.cli.views.tables import Gauge, Section
from heimdall.health import checkup
from heimdall.reclaim import kinds, planner
from heimdall.reclaim.plan import WAITING, Plan
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.undo.holds import Hold
from heimdall.settings import home_as_tilde

_SHOWN_HOLDS = 3
_ELSEWHERE = "this is no repository; `heimdall-cleanup --all-repos` looks at the worktrees of all of yours"


def run(request: Request) -> int:
    output.check_settings(*checkup.SETTING_PREFIXES, *planner.SETTING_PREFIXES)
    survey = Survey()
    health = checkup.check_health(survey.table, brief=request.quiet and not request.as_json)
    if request.quiet and not request.as_json:
        output.say(*(health_view.brief(health) if health.needs_action else ()))
        return health.exit_code
    scope = request.scope
    plan = make_plan(scope, survey)
    output.warn(*plan.problems)
    is_outside = not (request.repos or request.all_repos or checkout_root(working_folder() or "/"))
    repositories = None
    if request.all_repos:
        from heimdall.cli.views import repos_view

        repositories = repos_view.by_repository(plan, scope)
    if request.as_json:
        table = {} if repositories is None else {"repositories": repos_view.document(repositories)}
        output.say_json(_document(health, plan) | table | ({"hint": _ELSEWHERE} if is_outside else {}))
        return health.exit_code
    section = _reclaim_section(plan, "--all-repos --apply" if request.all_repos else "--apply")
    health_view.show(health, section._replace(gauges=section.gauges + [Gauge("more", _ELSEWHERE)] * is_outside))
    if repositories is not None:
        repos_view.show(repositories)
    if request.verbose and plan.items:
        output.say("", *plan_view.decision_lines(plan.items))
    return health.exit_code


def _document(health: checkup.Health, plan: Plan) -> dict[str, object]:
    sections = health_view.section_documents(health)
    counts = health.checkup.counts
    sections["memory"]["swap_pct"] = health.checkup.memory.swap_used_pct
    sections["procs"]["resident_mb"] = counts and counts.own_orphan_bytes // MIB
    held = [_hold_document(hold) for hold in _waiting(plan)]
    return {**health_view.document(health), **sections, "reclaim": plan_view.totals(plan), "held": held}


def _waiting(plan: Plan) -> list[Hold]:
    return [item.proof[0] for item in plan.items if item.cause == WAITING]


def _hold_document(hold: Hold) -> dict[str, object]:
    return {
        "path": hold.path,
        "repository": hold.repository.primary,
        "branch": hold.branch,
        "commit": hold.commit,
        "bytes": hold.held_bytes,
        "missing": hold.is_missing,
        "until": utc_stamp(hold.until),
    }


def _held_gauges(waiting: list[Hold]) -> list[Gauge]:
    total = format_size(sum(hold.held_bytes for hold in waiting))
    gauges = [Gauge("held", f"{plural(len(waiting), 'worktree')} for `heimdall-cleanup --undo`, {total}")]
    for hold in sorted(waiting, key=lambda hold: -hold.held_bytes)[:_SHOWN_HOLDS]:
        gauges.append(
            Gauge("", f"{home_as_tilde(hold.path)}, {format_size(hold.held_bytes)}, until {local_minute(hold.until)}")
        )
    more = "--verbose lists all; " if len(waiting) > _SHOWN_HOLDS else ""
    return [*gauges, Gauge("", f"{more}`heimdall-cleanup --empty-undo` frees it now")]


def reclaimable(plan: Plan) -> str:
    size_bytes = plan.taken_bytes()
    at_least = "at least " if plan_view.is_lower_bound(plan) and size_bytes else ""
    is_whole = plan.steps == kinds.steps_to_run(quick=False)
    unmeasured = "" if is_whole else f" (--quick: {kinds.skipped_by_quick()} were not measured)"
    return f"{at_least}{format_size(size_bytes)} of disk{unmeasured}"


def _reclaim_section(plan: Plan, flags: str) -> Section:
    gauges = [Gauge("now", reclaimable(plan))]
    for noun, alike in plan_view.grouped(kinds.in_running_order(), lambda kind: kind.noun).items():
        if (found := plan_view.figures(plan, alike))["count"]:
            gauges.append(Gauge("", f"{plural(found['count'], noun)}, {format_size(found['bytes'])}"))
    if held_bytes := plan.held_bytes():
        gauges.append(Gauge("", f"{format_size(held_bytes)} more would be held for undo"))
    for kind in kinds.KINDS:
        if kind.is_notable and (kept := plan_view.figures(plan, [kind])["kept"]):
            gauges.append(Gauge("kept", f"{plural(kept, kind.noun)}; --verbose says why"))
    if plan.taken():
        gauges.append(Gauge("next", f"`heimdall-cleanup {flags}` frees it"))
    if waiting := _waiting(plan):
        gauges += _held_gauges(waiting)
    return Section("reclaim", "", gauges)

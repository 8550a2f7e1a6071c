"""`--empty-undo`: free what is held for undo now."""

from heimdall.base.text import plural
from heimdall.base.units import format_size
from heimdall.cli.cleanup.request import Request
from heimdall.cli.gc.collect import collect, reason_to_skip
from heimdall.cli.views import output, plan_view
from heimdall.reclaim.kinds import HOLD
from heimdall.reclaim.plan import FAILED, Plan, Scope
from heimdall.reclaim.planner import SETTING_PREFIXES, plan_collection
from heimdall.reclaim.survey import Survey


def run(request: Request) -> int:
    dry_run = request.dry_run
    output.check_settings(*SETTING_PREFIXES, mutating=not dry_run)
    skipped = None if dry_run else reason_to_skip(obeys_opt_out=False, quiet=False)
    plan = Plan((), [], []) if skipped else _empty(request)
    if not dry_run and any(item.kind != HOLD.name for item in plan.taken()):
        # An interrupted removal has only now become a hold.
        plan = (again := _empty(request))._replace(items=plan.taken() + again.items)
    if request.as_json:
        output.say_json({"dry_run": dry_run, **plan_view.document(plan, skipped)})
    elif not skipped:
        shown = [item for item in plan.items if not request.quiet or item.decision == FAILED]
        output.warn(*plan_view.decision_lines(shown), *plan.problems)
        found = plan_view.figures(plan, [HOLD])
        emptied = f"{plural(found['count'], 'worktree')} held for undo, {format_size(found['bytes'])}"
        output.say(*([] if request.quiet else [f"{'Would empty' if dry_run else 'Emptied'} {emptied}"]))
    return 1 if skipped or plan.problems or any(item.decision == FAILED for item in plan.items) else 0


def _empty(request: Request) -> Plan:
    plan = plan_collection(Scope((HOLD.step.name,), request.repos, empties_undo=True), Survey())
    return plan if request.dry_run else collect(plan)

"""`--apply` and `--auto`: the self-reap, then the disk collector."""

from heimdall.base.errors import HeimdallError, describe
from heimdall.cli.cleanup.request import Request
from heimdall.cli.gc.collect import collect, reason_to_skip
from heimdall.cli.sysmon.reap import self_reap
from heimdall.cli.views import output, plan_view, targets_view
from heimdall.health import checkup
from heimdall.reclaim import planner
from heimdall.reclaim.plan import Plan
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.targets import Target


def run(request: Request) -> int:
    dry_run, unattended = request.dry_run, request.mode == "auto"
    output.check_settings(*checkup.SETTING_PREFIXES, *planner.SETTING_PREFIXES, mutating=not dry_run)
    skipped = None if dry_run else reason_to_skip(obeys_opt_out=unattended, quiet=not request.verbose)
    targets: list[Target] = []
    plan = Plan((), [], [])
    if not skipped:
        survey = Survey()
        # Both plans come from one look, as in a dry run: a file that an orphan holds waits for the next run.
        plan = planner.plan_collection(request.scope, survey)
        try:
            targets = self_reap(survey, dry_run, unattended)
        except (OSError, HeimdallError) as error:
            plan.problems.append(f"skipped the self-reap: {describe(error)}")
        plan = plan if dry_run else collect(plan)
    if request.as_json:
        output.say_json(
            {"dry_run": dry_run, "reap": targets_view.document(targets), **plan_view.document(plan, skipped)}
        )
    elif not skipped:
        each = dry_run or request.verbose
        if not request.quiet and (targets or not unattended):
            targets_view.show(targets, dry_run, each)
        plan_view.show(plan, dry_run, request.quiet, each)
    return 0

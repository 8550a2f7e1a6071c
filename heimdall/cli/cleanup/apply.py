"""`--apply` and `--auto`: the self-reap, then the disk collector."""

import time

from heimdall import settings
from heimdall.base.errors import HeimdallError, describe
from heimdall.cli.cleanup.request import Request
from heimdall.cli.gc.collect import collect, reason_to_skip
from heimdall.cli.gc.planning import make_plan
from heimdall.cli.sysmon.reap import self_reap
from heimdall.cli.views import output, plan_view, targets_view
from heimdall.health import checkup
from heimdall.health.suggestions import WSL_DISK
from heimdall.reclaim import planner
from heimdall.reclaim.plan import FAILED, Plan
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.targets import Target
from heimdall.system.mounts import answers
from heimdall.system.processes.source import is_running, platform_source
from heimdall.system.wsl import is_wsl

# A host is still there when it says that its session ends, and most servers then leave by themselves.
_EXIT_SECONDS, _GRACE_SECONDS, _POLL_SECONDS = 15, 1, 0.1


def run(request: Request) -> int:
    dry_run, unattended = request.dry_run, request.mode == "auto"
    output.check_settings(*checkup.SETTING_PREFIXES, *planner.SETTING_PREFIXES, mutating=not dry_run)
    has_consent = unattended and answers(settings.HOME.get()) and settings.ends_strays_unasked()
    strays = _end_strays(request) if has_consent else []
    skipped = None if dry_run else reason_to_skip(obeys_opt_out=unattended, quiet=not request.verbose)
    targets: list[Target] = []
    plan = Plan((), [], [])
    if not skipped:
        survey = Survey()
        # Both plans come from one look, as in a dry run: a file that an orphan holds waits for the next run.
        plan = make_plan(request.scope, survey)
        try:
            targets = self_reap(survey, dry_run, unattended)
        except (OSError, HeimdallError) as error:
            plan.problems.append(f"skipped the self-reap: {describe(error)}")
        plan = plan if dry_run else collect(plan)
    if request.as_json:
        output.say_json(
            {"dry_run": dry_run, "reap": targets_view.document(targets + strays), **plan_view.document(plan, skipped)}
        )
    elif not skipped:
        each = dry_run or request.verbose
        if not request.quiet and (targets or not unattended):
            targets_view.show(targets, dry_run, each)
        plan_view.show(plan, dry_run, request.quiet, each)
        if request.all_repos and plan.taken_bytes() and not request.quiet and is_wsl():
            output.warn(WSL_DISK)
    if strays and not (request.as_json or request.quiet):
        targets_view.show_strays(strays, dry_run, each=dry_run or request.verbose)
    return int(request.all_repos and any(item.decision == FAILED for item in plan.items))


def _end_strays(request: Request) -> list[Target]:
    """Before the lock is taken: the wait must not turn another session's run away."""
    from heimdall.cli.cleanup.end_strays import end_the_proven
    from heimdall.health.advice import is_opted_out

    if is_opted_out():
        return []
    if request.after and (host := platform_source().read(request.after)):
        deadline = time.monotonic() + _EXIT_SECONDS
        while is_running(host) and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
    time.sleep(_GRACE_SECONDS if request.after else 0)
    return end_the_proven(request.dry_run)

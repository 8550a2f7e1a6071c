"""What `heimdall-gc` does once its arguments are known."""

import os

from heimdall import settings
from heimdall.base.errors import UsageError, only_one
from heimdall.cli.gc.collect import collect, reason_to_skip
from heimdall.cli.gc.planning import make_plan
from heimdall.cli.views import output, plan_view
from heimdall.reclaim.kinds import step_words, steps_to_run
from heimdall.reclaim.plan import Plan, Scope
from heimdall.reclaim.planner import SETTING_PREFIXES
from heimdall.reclaim.survey import Survey


def run(
    step: str,
    repos: list[str] | None,
    all_repos: bool,
    home: str | None,
    base_branch: str | None,
    quick: bool,
    dry_run: bool,
    quiet: bool,
    as_json: bool,
) -> int:
    step = step_words()[step]
    only_one({"--all-repos": all_repos, "--repo": bool(repos)})
    if home is not None:
        _use_home(home)
    output.check_settings(*SETTING_PREFIXES, mutating=not dry_run)
    steps = steps_to_run(quick, step)
    if not steps and not quiet:
        output.warn(f"--quick skips {step}, so there is nothing to do")
    skipped = None if dry_run else reason_to_skip(obeys_opt_out=True, quiet=quiet)
    scope = Scope(steps, tuple(repos or ()), base_branch)
    if all_repos:
        from heimdall.reclaim.all_repos import over_every_repository

        scope = over_every_repository(scope)
    plan = Plan((), [], []) if skipped else make_plan(scope, Survey())
    if not dry_run:
        plan = collect(plan)
    if as_json:
        output.say_json({"dry_run": dry_run, **plan_view.document(plan, skipped)})
    else:
        plan_view.show(plan, dry_run, quiet)
    return 0


def _use_home(folder: str) -> None:
    try:
        os.environ[settings.HOME.name] = settings.checked_path(folder and os.path.abspath(folder))
    except ValueError:
        raise UsageError(f"--home {folder!r} must name a folder other than /") from None
    settings.read_config_again()

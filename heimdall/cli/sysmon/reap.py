"""`--reap`, and ending planned processes for `heimdall-cleanup`."""

from __future__ import annotations

from heimdall import cli
from heimdall.cli.views import output, targets_view
from heimdall.health.checkup import SETTING_PREFIXES
from heimdall.logs.debug import debug, enabled
from heimdall.reclaim.plan import REAP
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.targets import Target, plan_self_reap
from heimdall.system.processes.table import ProcessTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def run_self_reap(dry_run: bool, quiet: bool, as_json: bool) -> int:
    output.check_settings(*SETTING_PREFIXES, mutating=not dry_run)
    targets = self_reap(Survey(), dry_run)
    if as_json:
        output.say_json({"dry_run": dry_run, **targets_view.document(targets)})
    elif not quiet or targets:
        targets_view.show(targets, dry_run, each=dry_run and not quiet)
    return 0


def self_reap(survey: Survey, dry_run: bool, unattended: bool = False) -> list[Target]:
    if not survey.table.is_visible:
        output.warn(f"{survey.table.why_unknown}, so no orphan can be found")
    return end_unless_dry_run(survey.table, plan_self_reap(survey, unattended), dry_run)


def end_unless_dry_run(
    table: ProcessTable, targets: list[Target], dry_run: bool, warn: Callable[[str], None] = output.warn
) -> list[Target]:
    for target in targets if enabled() else ():
        debug("reap.plan", kind=target.kind, pid=target.process.pid, decision=target.decision, reason=target.reason)
    if dry_run or all(target.decision != REAP for target in targets):
        return targets
    from heimdall.logs.audit import AuditLog
    from heimdall.reclaim.act.processes import end_targets

    audit = AuditLog(cli.program)
    outcomes = end_targets(table, targets, audit)
    if audit.failure:
        warn(audit.failure)
    return outcomes

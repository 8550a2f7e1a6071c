"""Running the self-reap and saying what happened to each process."""

from __future__ import annotations

from heimdall.base.text import plural, shorten
from heimdall.base.units import format_size
from heimdall.cli.views import output
from heimdall.health.checkup import SETTING_PREFIXES
from heimdall.reclaim.plan import REAP
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.targets import Target, plan_self_reap
from heimdall.system.processes.table import ProcessTable

_SHOWN_COMMAND = 160


def run_self_reap(dry_run: bool, quiet: bool, as_json: bool) -> int:
    output.check_settings(*SETTING_PREFIXES, mutating=not dry_run)
    targets = self_reap(Survey(), dry_run)
    if as_json:
        output.say_json({"dry_run": dry_run, **document(targets)})
    elif not quiet or targets:
        show(targets, dry_run, each=dry_run and not quiet)
    return 0


def self_reap(survey: Survey, dry_run: bool, unattended: bool = False) -> list[Target]:
    if not survey.table.is_visible:
        output.warn("the process table cannot be seen, so no orphan can be found")
    targets = plan_self_reap(survey, unattended)
    return targets if dry_run else end(survey.table, targets)


def end(table: ProcessTable, targets: list[Target]) -> list[Target]:
    if all(target.decision != REAP for target in targets):
        return targets
    from heimdall.logs.audit import AuditLog
    from heimdall.reclaim.act.processes import end_targets

    audit = AuditLog(output.program)
    outcomes = end_targets(table, targets, audit)
    if audit.failure:
        output.warn(audit.failure)
    return outcomes


def _taken(targets: list[Target], *kinds: str) -> list[Target]:
    return [target for target in targets if target.decision == REAP and (not kinds or target.kind in kinds)]


def freed_bytes(targets: list[Target]) -> int:
    return sum(target.size_bytes or 0 for target in _taken(targets))


def document(targets: list[Target]) -> dict[str, object]:
    return {
        "orphans": len(_taken(targets, "orphan")),
        "spawners": len(_taken(targets, "spawner")),
        "ram_bytes": freed_bytes(targets),
        "processes": [target_document(target) for target in targets],
    }


def target_document(target: Target) -> dict[str, object]:
    return {
        "pid": target.process.pid,
        "kind": target.kind,
        "command": target.command_line,
        "bytes": target.size_bytes,
        "decision": target.decision,
        "reason": target.reason,
        "signal": target.signal,
    }


def target_line(target: Target) -> str:
    return (
        f"{target.decision} pid {target.process.pid} ({shorten(target.command_line, _SHOWN_COMMAND)}): {target.reason}"
    )


def show(targets: list[Target], dry_run: bool, each: bool) -> None:
    """Those that were not ended are always listed."""
    output.say(*(target_line(target) for target in targets if each or target.decision != REAP))
    orphans, spawners = (plural(len(_taken(targets, kind)), kind) for kind in ("orphan", "spawner"))
    verb = " (dry-run): would end" if dry_run else ": ended"
    output.say(f"{output.program}{verb} {orphans} and {spawners}, freeing {format_size(freed_bytes(targets))} of RAM")

"""`--undo`: bring removed worktrees back."""

from heimdall import cli
from heimdall.base.errors import HeimdallError, describe
from heimdall.cli.cleanup.request import Request
from heimdall.cli.views import output
from heimdall.logs.audit import AuditLog
from heimdall.reclaim.act.interrupts import HeldInterrupts
from heimdall.reclaim.act.restore import restore
from heimdall.reclaim.undo.choice import Outcome, choose, foresee


def run(request: Request) -> int:
    output.check_settings(mutating=not request.dry_run)
    try:
        chosen, errors = choose(request.paths, request.repos)
    except HeimdallError as error:
        chosen, errors = [], [error]
    audit, outcomes = AuditLog(cli.program), []
    for hold in chosen:
        with HeldInterrupts():
            outcomes.append(foresee(hold) if request.dry_run else restore(hold, audit))
    problems = [*map(describe, errors), *filter(None, [audit.failure])]
    output.warn(*problems, *(f"{one.path} was not restored: {one.reason}" for one in outcomes if not one.is_restored))
    if request.as_json:
        output.say_json({"dry_run": request.dry_run, "items": list(map(_document, outcomes)), "problems": problems})
    else:
        restored = [one for one in outcomes if one.is_restored]
        output.warn(*(f"{one.path}: {note}" for one in restored for note in one.notes))
        output.say(*(_line(one, request.dry_run) for one in restored if not request.quiet))
    is_complete = len(chosen) >= len(set(request.paths)) or not errors
    return 0 if outcomes and is_complete and all(one.is_restored for one in outcomes) else 1


def _line(outcome: Outcome, dry_run: bool) -> str:
    where = f"on {outcome.branch}" if outcome.branch else f"at {(outcome.commit or '')[:12]}"
    return f"{'Would restore' if dry_run else 'Restored'} {outcome.path} {where}"


def _document(outcome: Outcome) -> dict[str, object]:
    return {
        "path": outcome.path,
        "decision": "restore" if outcome.is_restored else "failed",
        "reason": outcome.reason,
        "branch": outcome.branch,
        "commit": outcome.commit,
        "notes": list(outcome.notes),
    }

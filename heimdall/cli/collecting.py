"""Running the disk collector: whether this run may, and with a progress bar."""

from __future__ import annotations

from heimdall import settings
from heimdall.cli.views import output
from heimdall.reclaim.plan import Plan
from heimdall.system.mounts import require_answer

OPTED_OUT = "cleanup is turned off by HEIMDALL_NO_CLEANUP or the no-cleanup file; nothing was changed"


def collect(plan: Plan) -> Plan:
    """Carry the plan out and return the receipt."""
    if not (count := len(plan.taken())):
        return plan
    from heimdall.cli.views.progress import Progress
    from heimdall.logs.audit import AuditLog
    from heimdall.reclaim.act.collect import carry_out

    audit = AuditLog(output.program)
    with Progress("reclaiming", count) as advance:
        receipt = carry_out(plan, audit, advance)
    return receipt._replace(problems=[*receipt.problems, audit.failure]) if audit.failure else receipt


def reason_to_skip(obeys_opt_out: bool, quiet: bool) -> str | None:
    """Take the lock for a mutating run, or say why this one must not happen."""
    from heimdall.reclaim.act.lock import BUSY, take_lock

    require_answer(settings.HOME.get())
    if obeys_opt_out and settings.opted_out(settings.NO_CLEANUP):
        if not quiet:
            output.warn(OPTED_OUT)
        return OPTED_OUT
    if take_lock():
        return None
    output.warn(BUSY)
    return BUSY

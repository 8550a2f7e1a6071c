"""Running the disk collector: whether this run may, and with a progress bar."""

from heimdall import cli
from heimdall.cli.views import output
from heimdall.reclaim.plan import Plan


def collect(plan: Plan) -> Plan:
    """Carry the plan out and return the receipt."""
    if not (count := len(plan.taken())):
        return plan
    from heimdall.cli.views.progress import Progress
    from heimdall.logs.audit import AuditLog
    from heimdall.reclaim.act.collect import carry_out

    with Progress("reclaiming", count) as advance:
        return carry_out(plan, AuditLog(cli.program), advance)


def reason_to_skip(obeys_opt_out: bool, quiet: bool) -> str | None:
    """Take the lock for a mutating run, or say why this one must not happen."""
    from heimdall.reclaim.act.permission import OPTED_OUT, objection_to_running

    objection = objection_to_running(obeys_opt_out)
    if objection and not (quiet and objection is OPTED_OUT):
        output.warn(objection)
    return objection

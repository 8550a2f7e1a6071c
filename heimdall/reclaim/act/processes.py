"""Ending the processes of a plan."""

from heimdall.health.protect import read_protect_list
from heimdall.known.commands import parse_command
from heimdall.logs.audit import COMMAND_WIDTH, AuditLog
from heimdall.logs.debug import debug
from heimdall.reclaim.act.interrupts import HeldInterrupts
from heimdall.reclaim.plan import FAILED, KEEP, REAP
from heimdall.reclaim.targets import Target
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import ProcessTable
from heimdall.system.processes.terminate import end_processes


def end_targets(table: ProcessTable, targets: list[Target], audit: AuditLog) -> list[Target]:
    """The same targets, with what happened to each. `table` is the one that they were planned from."""
    protect = read_protect_list()

    def objection(process: Process) -> str | None:
        now = table.source.argv(process.pid)
        # A process that is already exiting has no command line left.
        if now and parse_command(now) != table.command(process):
            return "it has become another program"
        return protect.objection_to_ending(table, process)

    wanted = [target.process for target in targets if target.decision == REAP]
    with HeldInterrupts():
        endings = {ending.process: ending for ending in end_processes(table, wanted, objection)}
        outcomes = []
        for target in targets:
            if ending := endings.get(target.process):
                unended = target._replace(decision=FAILED if ending.has_failed else KEEP, reason=ending.detail)
                target = target._replace(signal=ending.detail) if ending.ended else unended
                debug("reap.outcome", pid=target.process.pid, decision=target.decision, reason=ending.detail)
            outcomes.append(target)
        audit.record("killed", [_audit_entry(target) for target in outcomes if target.signal])
    return outcomes


def _audit_entry(target: Target) -> dict[str, object]:
    return {
        "kind": target.kind,
        "pid": target.process.pid,
        "command_line": target.command_line[:COMMAND_WIDTH],
        "bytes": target.size_bytes,
        "signal": target.signal,
        "reason": target.reason,
    }

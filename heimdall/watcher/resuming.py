"""Continuing paused jobs from outside their watcher, which then leaves them alone."""

from heimdall.gate.queue.paused import AUDIT_KIND, BY_HAND, PausedJob, paused_jobs
from heimdall.logs.audit import AuditLog
from heimdall.system.processes.pausing import continue_processes
from heimdall.watcher.channel import dismiss_all


def resume(job: PausedJob, command: str, reason: str) -> bool:
    """False if none of it is there."""
    pids = [process.pid for process in reversed(continue_processes(job.processes()))]
    if pids:
        kind = BY_HAND if job.is_by_hand else AUDIT_KIND
        facts = {"kind": kind, "command_line": job.command, "bytes": job.size_bytes, "reason": reason}
        AuditLog(command).record("resumed", [{"pid": pids[0], **facts, "pids": pids}])
    return bool(pids)


def release_the_brake(hosts: list[str] | None, command: str, reason: str) -> list[PausedJob]:
    """Continue the jobs of these hosts; with None, all jobs, and end the watchers too. Returns those jobs."""

    def paused() -> list[PausedJob]:
        return [j for j in paused_jobs() if j.is_local and (hosts is None or j.session.partition(" ")[0] in hosts)]

    before = paused()
    if hosts is None:
        dismiss_all()
    for job in paused():
        resume(job, command, reason)
    return before

"""Continuing paused jobs from outside their watcher, which then leaves them alone."""

from heimdall.gate.queue.paused import PausedJob, paused_jobs
from heimdall.logs.audit import AuditLog
from heimdall.system.processes.pausing import continue_processes
from heimdall.system.session_records import host_and_session
from heimdall.watcher.channel import dismiss_all

ASKED = "the user asked for it"


def resume(job: PausedJob, command: str, reason: str) -> bool:
    """False if none of it is there."""
    pids = [process.pid for process in reversed(continue_processes(job.processes()))]
    if pids:
        AuditLog(command).record("resumed", [job.audit_entry(reason, pids)])
    return bool(pids)


def release_the_brake(hosts: list[str] | None, command: str, reason: str) -> list[PausedJob]:
    """Continue the jobs of these hosts; with None, all jobs, and end the watchers too. Returns those jobs."""

    def paused() -> list[PausedJob]:
        return [j for j in paused_jobs() if j.is_local and (hosts is None or host_and_session(j.session)[0] in hosts)]

    before = paused()
    if hosts is None:
        dismiss_all()
    for job in paused():
        resume(job, command, reason)
    return before

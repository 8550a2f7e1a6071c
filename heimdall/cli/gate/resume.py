"""`heimdall-gate resume`: continue what the brake has paused."""

from heimdall.base.errors import HeimdallError, UsageError
from heimdall.base.text import quoted, shorten, whole_number
from heimdall.base.units import format_size
from heimdall.cli.views import output
from heimdall.gate.queue.paused import paused_jobs
from heimdall.watcher import resuming


def resume(pid: str | None) -> int:
    number = None if pid is None else whole_number(pid)
    if pid is not None and not number:
        raise UsageError(f"{shorten(pid, 40)!r} is not a pid; `heimdall-gate status` lists the paused jobs")
    output.check_settings(mutating=True, is_a_way_out=True)
    paused = paused_jobs()
    chosen = [job for job in paused if job.is_local and (number is None or number in (job.wrapper_pid, *job.pids))]
    for job in chosen:
        if resuming.resume(job, "heimdall-gate", resuming.ASKED):
            what = f"{quoted(job.command)} (pid {job.pids[0]}, {format_size(job.size_bytes)})"
            risk = "" if job.is_by_hand else " It will not be paused again, and may run out of memory."
            output.say(f"Continued {what}.{risk}")
    if number and not chosen:
        raise HeimdallError(f"pid {number} is not part of a paused job; `heimdall-gate status` lists those")
    if not number and not all(job.is_local for job in paused):
        raise HeimdallError("a job is paused in another container or sandbox; run this there")
    if not chosen:
        output.say("Nothing is paused.")
    return 0

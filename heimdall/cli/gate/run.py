"""`heimdall-gate run`: wait for room, then run the command. Standard output belongs to the job alone."""

import os
import time

from heimdall.base.errors import HeimdallError, UsageError, describe
from heimdall.base.files import working_folder
from heimdall.base.secrets import mask_command
from heimdall.base.text import plural
from heimdall.base.units import format_size, format_wait
from heimdall.cli.gate import render, values
from heimdall.cli.views import output
from heimdall.gate.job.program import find_program
from heimdall.gate.pools import Pool, read_pools, smallest
from heimdall.gate.queue.admission import TimedOut, join_queue, new_ticket, wait_for_turn
from heimdall.gate.queue.ledger import TicketFile
from heimdall.gate.queue.order import Turn
from heimdall.gate.workload import Part, parts_of, work_in
from heimdall.system.processes.space import pid_space

OUTGREW = 137  # as if the kernel had killed it for memory

_REPEAT_SECONDS = 30.0
_AFTER_THE_WAIT = ("gate.peaks", "gate.job.supervise", "gate.job.hogs", "watcher.escort")


def run(command: list[str], need: str | None, timeout: str | None, most: str | None) -> int:
    need_bytes = None if need is None else values.size("--need", need)
    max_bytes = None if most is None else values.size("--max", most)
    timeout_seconds = None if timeout is None else values.seconds("--timeout", timeout)
    output.check_settings("HMD_GATE_", mutating=True)
    path = find_program(command[0])
    if max_bytes and not pid_space():
        raise UsageError("--max cannot be enforced, as /proc does not show this pid namespace; mount it, or drop --max")
    pool = smallest(read_pools())
    origin = ""
    if need_bytes is None:
        need_bytes, origin = _estimate(command, pool, max_bytes)
    _refuse_the_impossible(need_bytes, origin, pool)
    own = join_queue(new_ticket(need_bytes, mask_command(command), working_folder() or ""))
    try:
        if own.failure:
            output.warn(f"cannot share a reservation ({describe(own.failure)}); other callers will not see this job")
        if not own.ticket.is_running:
            _wait(own, timeout_seconds, format_size(need_bytes) + origin)
        return _run_admitted(path, command, max_bytes, own, pool, wants_peak=need is None)
    except TimedOut as timed_out:
        _explain_timeout(timed_out, format_size(need_bytes) + origin)
        return timed_out.exit_code
    finally:
        own.release()


def _estimate(command: list[str], pool: Pool | None, max_bytes: int | None) -> tuple[int, str]:
    """The need, and a few words on where it came from."""
    from heimdall.gate import peaks

    try:
        peak = peaks.measured_peak(_keys_and_work(command)[0])
    except HeimdallError:
        peak = None  # Said once, when the new peak cannot be stored either.
    need_bytes = peaks.estimated_need(peak, pool and pool.total_bytes)
    if max_bytes and max_bytes < need_bytes:
        return max_bytes, " (its --max)"
    return need_bytes, " (from its measured peak)" if peak else " (the default; --need sets it)"


def _keys_and_work(command: list[str]) -> tuple[dict[str, int], list[Part]]:
    """Its very arguments come first; then the work in them, which the hook knows it by."""
    from heimdall.gate import peaks

    folder, work = working_folder() or "", work_in(parts_of(command))
    keys = {peaks.command_key(folder, command): peaks.RUNS_REMEMBERED}
    return keys | peaks.keys_of(folder, work) if work else keys, work


def _wait(own: TicketFile, timeout_seconds: float | None, need_text: str) -> None:
    from heimdall.watcher.channel import start_apart
    from heimdall.watcher.reviving import Reviver

    _note_the_agent(own)
    _load_the_rest()
    announcer, reviver = _Announcer(need_text), Reviver(start_apart)

    def on_wait(turn: Turn) -> None:
        announcer.announce(turn)
        reviver.mind(turn.paused)

    wait_for_turn(own, timeout_seconds, on_wait)


def _note_the_agent(own: TicketFile) -> None:
    """A wait ends with the agent that asked for it: nobody would read the result."""
    from heimdall.system.processes.source import lineage, platform_source
    from heimdall.system.processes.table import ProcessTable

    source, parent = platform_source(), os.getppid()
    table = ProcessTable(lineage(parent, source.read), source, os.getpid())
    if agent := table.nearest_agent(parent):
        own.update(own.ticket._replace(owner_pid=agent.pid, owner_start=agent.start))


def _load_the_rest() -> None:
    """Heimdall may be upgraded during the wait, and two releases do not mix."""
    for name in _AFTER_THE_WAIT:
        __import__(f"heimdall.{name}")


def _refuse_the_impossible(need_bytes: int, origin: str, pool: Pool | None) -> None:
    if pool and need_bytes > pool.total_bytes - pool.margin_bytes:
        whole = "the cgroup's limit is" if pool.cgroups else "the machine has"
        raise UsageError(
            f"{format_size(need_bytes)}{origin} can never fit: {whole} {format_size(pool.total_bytes)}, "
            f"and {format_size(pool.margin_bytes)} of it is kept as a margin; ask for less with --need"
        )


def _run_admitted(
    path: str, command: list[str], max_bytes: int | None, own: TicketFile, pool: Pool | None, wants_peak: bool
) -> int:
    from heimdall.gate import peaks
    from heimdall.gate.job.relay import exit_code_like
    from heimdall.gate.job.supervise import Job, run_job
    from heimdall.watcher.escort import Escort

    keys, work = _keys_and_work(command)
    escort = Escort(own.ticket, work, output.warn)
    outcome = run_job(Job(path, command, max_bytes, output.warn, escort.announce, escort.pass_on_notices), own)
    escort.see_off(was_killed=os.waitstatus_to_exitcode(outcome.status) in (-9, OUTGREW) and not outcome.outgrew)
    try:
        has_failed = outcome.status != 0 or outcome.outgrew
        peaks.remember_run(keys, work, outcome.peak_bytes, pool and pool.total_bytes, has_failed)
    except HeimdallError as error:
        if wants_peak and not own.failure:
            output.warn(f"{error}; this job's peak is not stored")
    return OUTGREW if outcome.outgrew else exit_code_like(outcome.status)


class _Announcer:
    """Says at once what the wait is for, and again now and then if that has changed."""

    def __init__(self, need_text: str) -> None:
        self._need_text = need_text
        self._said: tuple[int, int] | None = None
        self._due = 0.0

    def announce(self, turn: Turn) -> None:
        ahead = (len(turn.running), len(turn.waiting))
        if ahead != self._said and time.monotonic() >= self._due:
            self._said, self._due = ahead, time.monotonic() + _REPEAT_SECONDS
            output.warn(f"waiting for {self._need_text}: {_situation(turn)}")


def _situation(turn: Turn) -> str:
    ahead = [f"{plural(len(turn.running), 'gated job')} running"] if turn.running else []
    ahead += [f"{len(turn.paused)} paused for lack of memory"] if turn.paused else []
    ahead += [f"{len(turn.waiting)} waiting ahead"] if turn.waiting else []
    return f"{render.room_text(turn.room)}; {', '.join(ahead) or 'no gated job is ahead'}"


def _explain_timeout(timed_out: TimedOut, need_text: str) -> None:
    from heimdall.gate.job.hogs import largest_processes
    from heimdall.system.processes.table import scan_processes

    waited = format_wait(timed_out.waited_seconds)
    output.warn(f"timed out after {waited} waiting for {need_text}: {_situation(timed_out.turn)}")
    output.warn("the command was not started; free some memory, lower --need or raise --timeout")
    output.warn(*render.hog_lines(largest_processes(scan_processes())))

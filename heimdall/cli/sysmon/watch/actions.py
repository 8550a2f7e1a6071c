"""What the keys do to processes. Each takes a fresh look, may block, and returns what happened."""

from collections import Counter
from collections.abc import Iterable

from heimdall import cli
from heimdall.base.text import plural, quoted
from heimdall.base.units import format_size
from heimdall.cli.sysmon.reap import end_unless_dry_run
from heimdall.cli.sysmon.watch.items import Item
from heimdall.cli.sysmon.watch.state import Message
from heimdall.cli.views import output
from heimdall.cli.views.targets_view import freed_bytes
from heimdall.gate.queue.paused import paused_jobs
from heimdall.health.checkup import SETTING_PREFIXES
from heimdall.reclaim.chosen import plan_chosen
from heimdall.reclaim.plan import FAILED, REAP
from heimdall.reclaim.targets import plan_strays
from heimdall.system.processes.record import Process
from heimdall.system.processes.table import scan_processes
from heimdall.watcher.by_hand.pauses import Pauses
from heimdall.watcher.resuming import ASKED, resume


class Actions:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._pauses = Pauses(cli.program)

    def end(self, item: Item) -> Message:
        output.check_settings(*SETTING_PREFIXES, mutating=True)
        table, warnings = scan_processes(), list[str]()
        plan = plan_strays(list(item.strays), table) if item.strays else plan_chosen(item.roots, table)
        targets = end_unless_dry_run(table, plan, False, warnings.append)
        ended = {target.process.pid for target in targets if target.decision == REAP}
        summary = f"Ended {_processes(len(ended))}, freeing {format_size(freed_bytes(targets))}."
        aftermaths = {stray.aftermath: None for stray in item.strays if stray.aftermath and stray.root.pid in ended}
        left = _left_alone((target.process, target.reason) for target in targets if target.decision != REAP)
        has_failed = any(target.decision == FAILED for target in targets)
        lines = [summary if ended else "Nothing was ended.", *warnings, *aftermaths, *left]
        return Message(lines, "red" if has_failed else "green" if ended else "yellow")

    def pause(self, item: Item) -> Message:
        output.check_settings(*SETTING_PREFIXES, mutating=True)
        jobs, spared, audit_failure = self._pauses.pause(item.roots)
        count = _processes(sum(len(job.members) for job in jobs))
        summary = f"Paused {count} in {plural(len(jobs), 'job')}, until you press r or leave this view."
        summary = summary if jobs else "Nothing was paused: no tool call or job that may be paused is running there."
        return Message([summary, *filter(None, [audit_failure]), *_left_alone(spared)], "green" if jobs else "yellow")

    def resume(self, item: Item) -> Message:
        """Whole jobs, whoever paused them."""
        output.check_settings(*SETTING_PREFIXES, mutating=True)
        below = [item]
        for each in below:
            below += each.children
        chosen = {(root.pid, root.start) for each in below for root in each.roots}
        jobs = [job for job in paused_jobs() if job.is_local and not chosen.isdisjoint(map(tuple, job.members))]
        jobs = [job for job in jobs if resume(job, cli.program, ASKED)]
        self._pauses.tend()
        lines = [f"Resumed {quoted(job.command, 50)} (pid {job.pids[0]})." for job in jobs]
        if not all(job.is_by_hand for job in jobs):
            lines.insert(1, "The brake will not pause it again, and it may run out of memory.")
        return Message(lines, "green") if jobs else Message(["Nothing there was paused by Heimdall."])

    def tend(self) -> Message | None:
        lines = [f"Resumed {quoted(job.command, 40)}: {reason}." for job, reason in self._pauses.tend()]
        return Message(lines) if lines else None

    def close(self) -> list[str]:
        return [f"resumed {quoted(job.command)} (pid {job.pids[0]})" for job in self._pauses.close()]


def _processes(count: int) -> str:
    return plural(count, "process", "processes")


def _left_alone(refusals: Iterable[tuple[Process, str]]) -> list[str]:
    """A line for each reason."""
    firsts: dict[str, Process] = {}
    counts: Counter[str] = Counter()
    for process, reason in refusals:
        firsts.setdefault(reason, process)
        counts[reason] += 1
    more = {reason: f" and {count - 1} more" if count > 1 else "" for reason, count in counts.items()}
    return [f"Left pid {first.pid} ({first.name}){more[reason]}: {reason}." for reason, first in firsts.items()]

"""Sorting new processes into the tool calls that they belong to."""

import os
import time
from itertools import takewhile

from heimdall.known.commands import SHELLS
from heimdall.known.hosts import HOSTS
from heimdall.logs.debug import debug
from heimdall.system.processes.procfs import PIPE, Procfs
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import lineage, platform_source
from heimdall.watcher.arrivals import Arrivals
from heimdall.watcher.calls import Call, holder_of
from heimdall.watcher.matching import (
    SAME_PROGRAM,
    SAME_WORDS,
    UNRELATED,
    holds_line,
    likeness,
    reads_a_pipe,
    says_what_runs,
)

# The user may take this long to approve a call.
_PENDING_SECONDS = 600
# A child is looked at again for this long: at first it is still a copy of its host.
_UNDECIDED_SECONDS = 1.5
# A call gets a process that does not look like it only after this long without one that does.
_GUESS_AFTER_SECONDS = 0.2
_CLOCK_SLACK_SECONDS = 0.03
_MOST_PENDING = 256


class Tracker:
    def __init__(self) -> None:
        self.pending: list[Call] = []
        self.running: list[Call] = []
        self.strangers: list[Process] = []  # new at the latest look, and in no call
        self._arrivals = Arrivals()
        self._undecided: dict[int, float] = {}  # by pid, when it began

    def expect(self, call: Call) -> None:
        if call.told.members:
            self._adopt(call)
        else:
            self.pending = [*self.pending, call][-_MOST_PENDING:]

    def look(self) -> list[Call]:
        """Returns the calls whose last process has ended."""
        now, self.strangers = time.monotonic(), []
        self.pending = [call for call in self.pending if now - call.told.time < _PENDING_SECONDS]
        for call in self.running:
            call.drop_the_ended()
        # After that, so that a process which a member left behind as it ended is found in this same look.
        if self.pending or self.running:
            self._sort_in(now)
        else:
            self._arrivals.skip()
        ended = [call for call in self.running if not call.members]
        self.running = [call for call in self.running if call.members]
        for call in self.running:
            call.measure()
        return ended

    def _adopt(self, call: Call) -> None:
        found = ((platform_source().read(pid), start) for pid, start in call.told.members)
        members = [process for process, start in found if process and process.start == start]
        if not members:
            return
        for other in self.running:
            other.give_up(members[0])
        self.running.append(call)
        call.begin(members[0], is_sure=True)
        for process in members[1:]:
            call.add(process)
        self._arrivals.rewind(members[0].pid)

    def _sort_in(self, now: float) -> None:
        pids = self._arrivals.pids() | set(self._undecided)
        source, read_at = platform_source(), time.monotonic()

        def began_at(process: Process) -> float:
            return read_at - (source.age_seconds(process) or 0)

        pids = pids.difference([os.getpid()], *(call.members for call in self.running))
        earliest = min(call.told.time for call in self.pending + self.running) - _CLOCK_SLACK_SECONDS
        seen_before, self._undecided = self._undecided, {}
        found = filter(None, map(source.read, pids))
        dated = ((seen_before.get(p.pid) or began_at(p), p) for p in found if not p.is_zombie)
        recent = (pair for pair in dated if pair[0] >= earliest)
        for began, process in sorted(recent, key=lambda pair: (pair[1].start, pair[1].pid)):
            if self._place(process, began):
                continue
            self.strangers.append(process)
            # Its call may have been announced during this look, so each gets a second one.
            if process.pid not in seen_before or (self.pending and now - began < _UNDECIDED_SECONDS):
                self._undecided[process.pid] = began

    def _place(self, process: Process, began: float) -> bool:
        due = [call for call in reversed(self.pending) if call.told.time - _CLOCK_SLACK_SECONDS <= began]
        holder = holder_of(process, self.running)
        top = _topmost_shell(process) if due and not holder else process
        if expected := [call for call in due if any(host.pid in (top.ppid, process.ppid) for host in call.hosts)]:
            # Even inside another call: that is an agent which a tool call started.
            call = _call_run_by(process, began, expected)
            is_sure = call is not None and _is_surely_run_by(process, top, began, call)
        elif holder:
            holder.add(process)
            return True
        else:
            call = self._call_that_left(process, began, due)
            is_sure = call is not None and _is_surely_left_by(process, began, call)
        if call in self.running:
            if call.is_sure and not (is_sure or process.sid == call.session_id):
                return False
            call.add(process)
        elif call:
            self._begin(call, process, is_sure)
        return call is not None

    def _call_that_left(self, process: Process, began: float, due: list[Call]) -> Call | None:
        """`server &` leaves an orphan behind, and its shell may be gone before anyone has looked."""
        settled = due if time.monotonic() - began >= _GUESS_AFTER_SECONDS else []
        tool_calls = (call for call in self.running if not call.told.token)
        calls = [call for call in tool_calls if 0 <= began - call.told.time + _CLOCK_SLACK_SECONDS < 1] + settled
        source = platform_source()
        if not calls or process.has_terminal or (process.ppid != 1 and source.read(process.sid)):
            return None
        argv = source.argv(process.pid) or ()
        for call in calls:
            if likeness(call.told.parts, argv) == SAME_WORDS and source.is_mine(process.pid):
                adopters = {above.pid for host in call.hosts for above in lineage(host.pid, source.read)}
                if process.ppid in adopters | {1}:
                    return call
        return None

    def _begin(self, call: Call, root: Process, is_sure: bool) -> None:
        debug("watcher.call", decision="began", pid=root.pid, is_reserved=call.is_reserved)
        # An earlier call of the same host that has no process by now was refused, or was too quick to see.
        self.pending = [
            other
            for other in self.pending
            if other is not call
            and (other.hosts != call.hosts or other.is_reserved or call.told.time - other.told.time < 120)
        ]
        self.running.append(call)
        call.begin(root, is_sure)


def _call_run_by(process: Process, began: float, calls: list[Call]) -> Call | None:
    """`calls` are newest first."""
    source = platform_source()
    argv = source.argv(process.pid) or ()
    if not argv or any(argv == source.argv(host.pid) for call in calls for host in call.hosts):
        return None
    best = max(calls, key=lambda call: likeness(call.told.parts, argv))
    match = likeness(best.told.parts, argv)
    if match == SAME_WORDS:
        return best
    # A wrapper script may have become another program. Hooks and MCP servers read from their host, and a call does not.
    is_prompt = time.monotonic() - began >= _GUESS_AFTER_SECONDS and began - best.told.time < _UNDECIDED_SECONDS
    is_call = match == SAME_PROGRAM or (match == UNRELATED and not reads_a_pipe(process))
    return best if is_prompt and is_call else None


def _is_surely_run_by(process: Process, top: Process, began: float, call: Call) -> bool:
    """Two signs of three. A guess will do for a reservation, but a pause must never reach a host's own helper."""
    argv = platform_source().argv(process.pid) or ()
    # A call that was too quick to be seen stays expected, and a later process may share a word or two with it.
    is_prompt = began - call.told.time < _UNDECIDED_SECONDS
    has_words = likeness(call.told.parts, argv) == SAME_WORDS
    if top is not process and not is_prompt:
        return False  # The shell above it did not look like the call, so that may be a hook.
    if not reads_a_pipe(process):
        return has_words or process.sid == process.pid
    return has_words and process.sid == process.pid and (is_prompt or holds_line(argv, call.told.command))


def _is_surely_left_by(orphan: Process, began: float, call: Call) -> bool:
    """Two signs of three, likewise. A server whose launcher has exited is an orphan too, but still reads its host."""
    source, host = platform_source(), HOSTS.get(call.told.host)
    if reads_a_pipe(orphan) and not _reads_its_pipeline(orphan, call):
        return False
    has_words = likeness(list(filter(says_what_runs, call.told.parts)), source.argv(orphan.pid) or ()) == SAME_WORDS
    is_marked = bool(host and source.environment(orphan.pid, host.signature.variables))
    return sum((has_words, is_marked, began - call.told.time < _UNDECIDED_SECONDS)) >= 2


def _reads_its_pipeline(orphan: Process, call: Call) -> bool:
    stdin = (Procfs().link(orphan.pid, "fd/0") or "") if "|" in call.told.command else ""
    return stdin.startswith(PIPE) and not Procfs().writer_to(stdin, (host.pid for host in call.hosts))


def _topmost_shell(process: Process) -> Process:
    """Of those that it runs under with nothing in between; or else itself."""
    return [process, *takewhile(lambda above: above.name in SHELLS, lineage(process.ppid, platform_source().read))][-1]

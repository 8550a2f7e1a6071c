"""Running a job that holds a reservation. The only part of the gate that ends processes.

The wrapper is the job's parent. Beside the job it starts a *standby*, which sleeps unless the wrapper is killed, and
then holds the reservation and the size limit until the job ends.
"""

from __future__ import annotations

import os
import signal
import sys
import time

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.base.secrets import mask_command
from heimdall.base.text import shorten
from heimdall.base.units import MIB, format_size
from heimdall.gate.job import program
from heimdall.gate.job.relay import CAUGHT, Relay
from heimdall.gate.queue.ledger import Ledger, TicketFile
from heimdall.gate.queue.usage import JobTree
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import platform_source
from heimdall.system.processes.table import ProcessTable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

_PR_SET_CHILD_SUBREAPER = 36
_LEAST_PAUSE_SECONDS, _MOST_PAUSE_SECONDS = 0.05, 2.0
# The share of one CPU that measuring may take.
_CPU_SHARE, _CPU_SHARE_WITH_LIMIT = 0.02, 0.1
# Short, because the job goes on growing meanwhile.
_GRACE_SECONDS = 0.5
_MOST_ROUNDS = 20
_TO_END_A_JOB = ("heimdall.logs.audit", "heimdall.system.processes.terminate")


class Job(Record):
    path: str
    argv: Sequence[str]
    max_bytes: int | None
    warn: Callable[[str], None]
    on_start: Callable[[Process], None]  # just before it runs
    on_look: Callable[[], None]


class Outcome(Record):
    status: int  # as `wait` gives it
    peak_bytes: int
    outgrew: bool


def run_job(job: Job, own: TicketFile) -> Outcome:
    """Run the job to its end. That leaves this process with its streams closed and signals blocked: it should exit."""
    for name in _TO_END_A_JOB if job.max_bytes else ():
        __import__(name)  # Heimdall may be upgraded while the job runs.
    adopts = _adopt_orphans()
    pid, start = _fork_job(job, own.ticket.token)
    # The far end of a pipe must see the job close it, so the wrapper keeps no copy.
    _close_all_but(start, own.descriptor)
    root = platform_source().read(pid) if own.ticket.is_local else None
    if root:
        own.update(own.ticket._replace(job_pid=root.pid, job_start=root.start))
    standby = root and _Standby(job, own, root)
    relay = Relay(pid)

    def is_adopted(process: Process) -> bool:
        return process.ppid == os.getpid() and process.pid not in (standby and standby.pid, relay.witness.pid)

    tree = root and JobTree(root, own.ticket.token, is_adopted if adopts else None)
    if tree:
        tree.rule_out_existing()
    watch = _Watch(job, own, tree)
    if root:
        job.on_start(root)
    _nudge(start)
    while (status := relay.serve(watch.pause_seconds)) is None:
        watch.look()
        job.on_look()
    relay.close()
    own.release()
    if standby:
        standby.dismiss()
    # The kernel's figure catches a peak that came and went between two looks, but may be that of a nested call.
    return Outcome(status, max(watch.peak_bytes, 0 if watch.has_calls else relay.largest_process_bytes), watch.outgrew)


class _Watch:
    """Measures the job, publishes what it uses, and holds it to its limit."""

    def __init__(self, job: Job, own: TicketFile, tree: JobTree | None) -> None:
        self._job, self._own, self._tree = job, own, tree
        self.pause_seconds = _LEAST_PAUSE_SECONDS
        self.peak_bytes = 0
        self.outgrew = False
        self.has_calls = False
        self._is_agent = False

    def look(self) -> None:
        if self._tree is None or self.outgrew:
            return
        limit = self._job.max_bytes
        began = time.process_time()
        sizes = self._tree.sizes()
        used, lent = sum(sizes.values()), self._lent_bytes(sizes)
        pause = (time.process_time() - began) / (_CPU_SHARE_WITH_LIMIT if limit else _CPU_SHARE)
        self.pause_seconds = min(max(pause, _LEAST_PAUSE_SECONDS), _MOST_PAUSE_SECONDS)
        if limit and used > limit:
            # Processes that fork or end during a look can have their shared pages counted twice.
            used = min(used, sum(self._tree.sizes().values()))
        self.peak_bytes = max(self.peak_bytes, used - lent)
        if abs(used - self._own.ticket.used_bytes) >= MIB:
            self._own.update(self._own.ticket.measured(used, time.time()))
        if limit and used > limit:
            self.outgrew = True
            reason = f"the job grew to {format_size(used)}, over its --max of {format_size(limit)}"
            self._job.warn("; ".join([reason, *_end_tree(self._tree, reason)]))

    def _lent_bytes(self, sizes: dict[Process, int]) -> int:
        """What its nested calls and an agent's tool calls hold. They have peaks of their own."""
        if len(sizes) < 2:
            return 0
        with Ledger() as ledger:
            nested = [ticket for ticket in ledger.tickets() if ticket.parent == self._own.ticket.token]
        table = ProcessTable(sizes, platform_source(), os.getpid())
        first = min(sizes, key=lambda process: (process.start, process.pid))
        family = [first, *table.children.get(first.pid, ())[:1]]
        self._is_agent = self._is_agent or any(ticket.session for ticket in nested) or any(map(table.agent, family))
        roots = {pid for ticket in nested for pid in (ticket.job_pid, ticket.wrapper_pid)}
        # On every host, a tool call leads a session of its own.
        lent = {process for process in sizes if self._is_agent and process.sid != first.sid}
        lent.update(member for pid in roots & table.by_pid.keys() for member in table.tree(table.by_pid[pid]))
        self.has_calls = self.has_calls or self._is_agent or bool(lent)
        return sum(sizes[process] for process in lent)


def _end_tree(tree: JobTree, reason: str) -> list[str]:
    """End every member, and any that they start meanwhile. Returns what there is to say about it."""
    from heimdall.logs.audit import COMMAND_WIDTH, AuditLog
    from heimdall.system.processes.terminate import end_processes

    killed: list[dict[str, object]] = []
    spared: dict[int, str] = {}
    for attempt in range(_MOST_ROUNDS):
        sizes = tree.sizes()
        targets = [process for process in tree.members() if process.pid not in spared]
        if not targets:
            break
        table = ProcessTable(targets, platform_source(), os.getpid())
        commands = {process: table.command(process).argv or (process.name,) for process in targets}
        size_by_pid = {process.pid: size for process, size in sizes.items()}
        for ending in end_processes(table, targets, grace_seconds=0 if attempt else _GRACE_SECONDS):
            process = ending.process
            if ending.ended:
                line = shorten(mask_command(commands[process]), COMMAND_WIDTH)
                facts = {"command_line": line, "bytes": size_by_pid.get(process.pid), "signal": ending.detail}
                killed.append({"pid": process.pid, "kind": "gated-job", **facts, "reason": reason})
            elif table.is_running(process):
                spared[process.pid] = ending.detail
    audit = AuditLog("heimdall-gate")
    audit.record("killed", killed)
    left = [f"pid {p.pid} was not ended: {spared.get(p.pid, 'the job keeps forking')}" for p in tree.members()]
    return [f"ended {len(killed)} of its processes", *left[:3], *filter(None, [audit.failure])]


class _Standby:
    def __init__(self, job: Job, own: TicketFile, root: Process) -> None:
        reader, self._writer = os.pipe()
        try:
            self.pid: int | None = os.fork()
        except OSError:
            self.pid = None  # Callers in our pid namespace can still look the job up.
        if self.pid == 0:
            try:
                os.setsid()
                _close_all_but(reader, own.descriptor)
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                signal.pthread_sigmask(signal.SIG_SETMASK, ())
                if not os.read(reader, 1):
                    self._take_over(job, own, root)
            finally:
                os._exit(0)
        os.close(reader)

    @staticmethod
    def _take_over(job: Job, own: TicketFile, root: Process) -> None:
        watch = _Watch(job, own, JobTree(root, own.ticket.token, None))
        while own.ticket.job():
            watch.look()
            time.sleep(watch.pause_seconds)
        own.release()

    def dismiss(self) -> None:
        """Collect it, since a container's first process may never do so."""
        if _nudge(self._writer) and self.pid:
            try:
                os.waitpid(self.pid, os.WUNTRACED)
            except ChildProcessError:
                pass


def _fork_job(job: Job, token: str) -> tuple[int, int]:
    """The job's pid, and a pipe to nudge: it starts only once its ticket names it. Leaves signals blocked."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, CAUGHT)
    on_child = signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    reader, writer = os.pipe()
    if pid := os.fork():
        return pid, writer
    os.close(writer)
    signal.signal(signal.SIGCHLD, on_child)
    code = program.NOT_EXECUTABLE
    try:
        if os.read(reader, 1):
            # Undo what Python did at start-up. It leaves an ignored SIGINT alone, but hides the other two.
            if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
                signal.signal(signal.SIGINT, signal.SIG_DFL)
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
            program.become(job.path, job.argv, {settings.GATE_HOLDER.name: token})
    except HeimdallError as error:
        job.warn(str(error))
        code = error.exit_code
    finally:
        os._exit(code)


def _nudge(pipe: int) -> bool:
    """Whether anyone was still listening."""
    try:
        return bool(os.write(pipe, b"!"))
    except BrokenPipeError:
        return False
    finally:
        os.close(pipe)


def _adopt_orphans() -> bool:
    """Become the parent of whatever the job abandons. True if every child that turns up will then be the job's."""
    if sys.platform != "linux" or os.getpid() == 1 or _has_children():
        return False
    try:
        import ctypes

        return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0)
    except (ImportError, OSError, AttributeError):
        return False


def _has_children() -> bool:
    """As after `server & exec heimdall-gate run ...`."""
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _close_all_but(*kept: int | None) -> None:
    """Standard error stays too."""
    try:
        descriptors = set(map(int, os.listdir("/dev/fd")))
        nowhere = os.open(os.devnull, os.O_RDWR)
    except OSError:
        descriptors = set(range(1024))
    else:
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        descriptors.add(nowhere)
    for descriptor in descriptors - {0, 1, 2, *kept}:
        os.closerange(descriptor, descriptor + 1)

"""Standing between a job and its caller without either noticing: signals, stops and the exit status.

The job stays in the caller's process group, so the terminal and `kill -- -GROUP` reach it directly. Only a signal
that was sent to the wrapper alone is passed on.
"""

import os
import resource
import select
import signal
import time

from heimdall.gate.job.program import find_program
from heimdall.gate.queue.paused import is_listed
from heimdall.system import IS_MACOS

_STOPS = {signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU}
# Faults and file-size limits are the wrapper's own business.
_OWN = {signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGTRAP, signal.SIGSYS, signal.SIGXFSZ}
CAUGHT = {int(number) for number in signal.valid_signals()} - _OWN - {signal.SIGKILL, signal.SIGSTOP}
_STOP_REQUEST_SECONDS = 2.0


class Witness:
    """An idle `cat` in our process group. No system call says whether a signal went to the group; its fate does.

    It is another program, not a fork, so that `pkill heimdall-gate` does not look like a signal to the group.
    """

    def __init__(self) -> None:
        self.status: int | None = None
        reader, self._writer = os.pipe()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, CAUGHT)
        try:
            # Not posix_spawn: a stop that caught the child before its exec would freeze the wrapper too.
            self.pid: int | None = os.fork()
        except OSError:
            self.pid = None  # With no witness every signal is passed on: twice is better than never.
        if self.pid == 0:
            self._become_cat(reader)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        os.close(reader)

    @staticmethod
    def _become_cat(reader: int) -> None:
        try:
            os.dup2(reader, 0)
            for number in CAUGHT:
                signal.signal(number, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_SETMASK, ())
            os.execve("/bin/cat" if os.path.exists("/bin/cat") else find_program("cat"), ["cat"], {})
        finally:
            os._exit(0)

    def dismiss(self) -> int | None:
        """The signal that ended or stopped it, if any. One that is on its way is acted on before the end of input."""
        os.close(self._writer)
        if self.pid is None:
            return None
        status = os.waitpid(self.pid, os.WUNTRACED)[1] if self.status is None else self.status
        if os.WIFSTOPPED(status):
            os.kill(self.pid, signal.SIGKILL)
            os.waitpid(self.pid, 0)
            return os.WSTOPSIG(status)
        return os.WTERMSIG(status) if os.WIFSIGNALED(status) else None


class Relay:
    """Make it with `CAUGHT` blocked, after the job was forked, so that no signal is lost and the job inherits none."""

    def __init__(self, job_pid: int) -> None:
        self._job_pid = job_pid
        self._status: int | None = None
        self.largest_process_bytes = 0
        self._stopped_by: int | None = None
        self._has_just_stopped = False
        self._stop_asked_until = 0.0
        self._has_sent_stop = False
        self._heard_early: int | None = None
        # A core file of the wrapper or the witness would overwrite the job's.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self._inbox, outbox = os.pipe()
        os.set_blocking(self._inbox, False)
        os.set_blocking(outbox, False)
        signal.set_wakeup_fd(outbox, warn_on_full_buffer=False)
        for number in CAUGHT:
            signal.signal(number, _wake)
        self.witness = Witness()
        signal.pthread_sigmask(signal.SIG_SETMASK, ())

    def serve(self, seconds: float) -> int | None:
        """Relay until the time is up, or until the job ends: then give its wait status."""
        deadline = time.monotonic() + seconds
        while self._status is None and (left := deadline - time.monotonic()) > 0:
            select.select([self._inbox], [], [], left)
            self._reap()
            if self._status is None:
                self._pass_on()
                self._follow_stop()
        return self._status

    def close(self) -> None:
        """From here on signals wait: nothing may come between the job's end and its exit status."""
        signal.pthread_sigmask(signal.SIG_BLOCK, CAUGHT)
        self.witness.dismiss()

    def _reap(self) -> None:
        """Adopted orphans are collected here too."""
        while self._status is None:
            pid, status, usage = os.wait4(-1, os.WNOHANG | os.WUNTRACED | os.WCONTINUED)
            if pid == 0:
                return
            if pid == self.witness.pid and not os.WIFCONTINUED(status):
                self.witness.status = status
            elif pid == self._job_pid:
                self._stopped_by = os.WSTOPSIG(status) if os.WIFSTOPPED(status) else None
                self._has_just_stopped = self._stopped_by is not None
                if os.WIFEXITED(status) or os.WIFSIGNALED(status):
                    self._status = status
                    self.largest_process_bytes = usage.ru_maxrss * (1 if IS_MACOS else 1024)

    def _pass_on(self) -> None:
        try:
            received = os.read(self._inbox, 4096)
        except BlockingIOError:
            received = b""
        numbers = [number for number in received if number != signal.SIGCHLD]
        is_witness_lost = self.witness.status is not None and not os.WIFEXITED(self.witness.status)
        # One that the last witness heard just after the last read is in this one.
        sent_to_group, self._heard_early = [self._heard_early], None
        if is_witness_lost or set(numbers) - {signal.SIGCONT}:
            sent_to_group.append(self._question_witness(numbers))
        for number in numbers:
            if number == signal.SIGCONT:
                self._continue_job()
            elif number in _STOPS:
                self._stop_asked_until = time.monotonic() + _STOP_REQUEST_SECONDS
                self._has_sent_stop |= not self._stopped_by and self._send(number, number in sent_to_group)
            else:
                self._send(number, number in sent_to_group)

    def _question_witness(self, numbers: list[int]) -> int | None:
        """The signal that went to the whole group, if any. A witness can tell only once, so it is replaced first."""
        old, self.witness = self.witness, Witness()
        heard = old.dismiss()
        self._heard_early = None if heard in numbers else heard
        return heard

    def _continue_job(self) -> None:
        """The witness cannot hear this one. A second CONT could undo a stop that the job has made since the first."""
        is_owed = self._has_sent_stop or (self._stopped_by and not self._has_just_stopped)
        # A group of the job's own was stopped as a whole.
        if is_owed and not self._send(signal.SIGCONT, was_for_group=True):
            self._send(signal.SIGCONT, was_for_group=False)
        self._stop_asked_until, self._has_sent_stop = 0.0, False

    def _send(self, number: int, was_for_group: bool) -> bool:
        """False if the job has had it already, or cannot be signalled."""
        try:
            group = os.getpgid(self._job_pid)
            if was_for_group and group == os.getpgrp():
                return False
            # Like `timeout`, a job may have left for a group of its own. Run directly, it would have led ours.
            os.kill(-group if was_for_group and group == self._job_pid else self._job_pid, number)
        except (PermissionError, ProcessLookupError):
            return False
        return True

    def _follow_stop(self) -> None:
        """Stop when the job does, but only where somebody will continue the wrapper and not just the job."""
        # In this order: a job stays on the brake's list until it has been continued.
        is_paused = self._stopped_by == signal.SIGSTOP and is_listed(self._job_pid)
        self._reap()
        has_just_stopped, self._has_just_stopped = self._has_just_stopped, False
        if self._stopped_by is None:
            return
        has_just_stopped &= not (is_paused or is_listed(self._job_pid))
        wants_terminal = self._stopped_by in (signal.SIGTTIN, signal.SIGTTOU)
        if time.monotonic() < self._stop_asked_until or (has_just_stopped and (wants_terminal or _is_foreground_job())):
            self._stop_asked_until, self._has_sent_stop = 0.0, False
            _raise_plainly(self._stopped_by)
            if self._stopped_by in CAUGHT:
                signal.signal(self._stopped_by, _wake)


def exit_code_like(status: int) -> int:
    """The job's exit code. If a signal ended it, the same one ends this process: a shell treats the two apart."""
    if not os.WIFSIGNALED(status):
        return os.WEXITSTATUS(status)
    _raise_plainly(os.WTERMSIG(status))
    return 128 + os.WTERMSIG(status)  # Pid 1 is immune to its own signals.


def _raise_plainly(number: int) -> None:
    if number in CAUGHT | _OWN:
        signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [number])
    os.kill(os.getpid(), number)


def _wake(number: int, frame: object) -> None:
    """Python has already written the number to the inbox."""


def _is_foreground_job() -> bool:
    """Whether a shell with job control started us and is waiting."""
    try:
        terminal = os.open("/dev/tty", os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.tcgetpgrp(terminal) == os.getpid() != os.getsid(0)
        finally:
            os.close(terminal)
    except OSError:
        return False

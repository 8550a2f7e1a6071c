"""The watcher's life: it reads announcements on stdin, keeps its lookout going, and ends after the last session."""

import os
import select
import signal
import stat
import sys
import time
from contextlib import suppress

from heimdall import settings
from heimdall.base.errors import HeimdallError
from heimdall.system.processes import oom_score
from heimdall.system.processes.source import is_running
from heimdall.watcher import channel
from heimdall.watcher.brake.jobs import Job
from heimdall.watcher.code import Code, load_everything
from heimdall.watcher.lookout import Lookout

_BEAT_SECONDS = 1.0
# Starting a watcher costs more than keeping one for the next job of a script.
_LINGER_SECONDS = 5.0
# An installer removes the old files a moment before it writes the new ones.
_MISSING_SECONDS = 3.0
_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGHUP, signal.SIGINT)


class _Dismissed(BaseException):
    pass


def watch() -> None:
    if not stat.S_ISFIFO(os.fstat(0).st_mode):
        raise HeimdallError("the hook starts the watcher by itself")
    signal.alarm(0)  # Other detached work has a deadline.
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.chdir("/")  # A working folder counts as in use.
    sys.setswitchinterval(0.001)  # A worker must not keep a pause waiting.
    if (score := oom_score.read(os.getpid()) or 0) > 0:
        oom_score.lower(os.getpid(), score, 0)  # A tool call may have started it.
    os.environ[settings.LOG.name] = "off"  # Whatever the file says: nobody reads this stderr.
    load_everything()
    _Life().run()


class _Life:
    def __init__(self) -> None:
        self._path, self._code, self._lookout = channel.pipe_path(), Code(), Lookout()
        self._unread = b""
        self._needed_at = self._whole_at = time.monotonic()

    def run(self) -> None:
        hands_over = False
        try:
            for number in _ENDING_SIGNALS:
                signal.signal(number, _dismiss)
            hands_over = self._serve()
        except _Dismissed:
            pass
        finally:
            for number in _ENDING_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
            self._give_up_the_pipe()
            news = self._lookout.close(hands_over)
        # With what came in as the pipe was given up.
        with suppress(_Dismissed):
            for told in news + self._read() if hands_over else ():
                channel.tell(told)

    def _serve(self) -> bool:
        """Returns whether a new watcher is to carry on."""
        lookout, seconds, beat_due = self._lookout, 0.0, 0.0
        while True:
            for told in self._read(seconds):
                lookout.hear(told)
                self._needed_at = time.monotonic()
            seconds = lookout.tick()
            if time.monotonic() >= beat_due:
                beat_due = time.monotonic() + _BEAT_SECONDS
                settings.read_config_again()
                lookout.records = self._has_the_pipe()
                lookout.beat()
                if self._is_outdated():
                    return True
                if self._is_done():
                    return False
            seconds = max(min(seconds, beat_due - time.monotonic()), 0)

    def _read(self, seconds: float = 0) -> list[channel.Announcement]:
        if not select.select([0], [], [], seconds)[0]:
            return []
        *lines, self._unread = (self._unread + os.read(0, 1 << 16)).split(b"\n")
        if channel.LEAVE in lines:
            raise _Dismissed
        return [told for line in lines if line and (told := channel.decode(line))]

    def _is_outdated(self) -> bool:
        """The next watcher could not take over a pause, or know how a job has grown, so that is waited out."""
        is_calm = self._lookout.records and not self._lookout.brake.growing
        return self._code.has_changed() and is_calm and self._code.is_there()

    def _is_done(self) -> bool:
        lookout, now = self._lookout, time.monotonic()
        self._whole_at = now if self._code.is_there() else self._whole_at
        has_work = any(_is_work(job) for job in lookout.brake.jobs.values())
        if lookout.brake.paused or has_work or (lookout.sessions.by_name and lookout.records):
            self._needed_at = now
        if now - self._whole_at >= _MISSING_SECONDS:
            return True
        if now - self._needed_at < (_LINGER_SECONDS if lookout.records else _BEAT_SECONDS):
            return False
        if not lookout.records:
            return True
        # From here the next hook starts a new watcher. This one waits a beat for a hook that had the pipe open.
        self._give_up_the_pipe()
        return False

    def _has_the_pipe(self) -> bool:
        try:
            return os.path.samestat(os.lstat(self._path), os.fstat(0))
        except OSError:
            return False

    def _give_up_the_pipe(self) -> None:
        if self._has_the_pipe():
            self._lookout.end_record()
            try:
                os.unlink(self._path)
            except OSError:
                pass  # With no reader, it is replaced.


def _is_work(job: Job) -> bool:
    """What a job leaves behind is not, nor is a server at rest."""
    return bool(job.wrapper and is_running(job.wrapper)) if job.call.told.token else not job.call.is_idle


def _dismiss(*_: object) -> None:
    raise _Dismissed

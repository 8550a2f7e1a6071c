"""The watcher's life: it reads announcements on stdin, looks at the calls, and ends after the last session."""

import os
import select
import signal
import stat
import time

from heimdall.base import fastjson
from heimdall.base.errors import HeimdallError
from heimdall.gate.queue.tickets import decode
from heimdall.gate.workload import Part
from heimdall.system.live_sessions import hosts_of
from heimdall.watcher.calls import Call
from heimdall.watcher.channel import pipe_path
from heimdall.watcher.tracker import Tracker

_LEAST_PAUSE_SECONDS, _RUNNING_PAUSE_SECONDS, _MOST_PAUSE_SECONDS = 0.01, 0.25, 1.0
# The share of one CPU that looking may take: while a call is new, and afterwards.
_FIRST_CPU_SHARE, _CPU_SHARE = 0.2, 0.015
_NEW_SECONDS = 0.5


def watch() -> None:
    if not stat.S_ISFIFO(os.fstat(0).st_mode):
        raise HeimdallError("the hook starts the watcher by itself")
    signal.alarm(0)  # Other detached work has a deadline.
    path = pipe_path()
    os.chdir("/")  # A working folder counts as in use.
    code = _code_stamp()
    tracker = Tracker()
    sessions: set[tuple[str, str]] = set()
    unread, pause, checked = b"", 0.0, time.monotonic()
    while True:
        if select.select([0], [], [], pause)[0]:
            *lines, unread = (unread + os.read(0, 1 << 16)).split(b"\n")
            sessions.update(filter(None, (_take(line, tracker) for line in lines if line)))
        began = time.process_time()
        tracker.look()
        pause = _pause_seconds(tracker, time.process_time() - began)
        if time.monotonic() - checked < _MOST_PAUSE_SECONDS:
            continue
        checked = time.monotonic()
        sessions = {session for session in sessions if hosts_of(*session)}
        is_needed = any(sessions or not call.is_idle for call in tracker.running)
        if _is_ours(path):
            # From here the next hook starts a new watcher, and this one sees its own calls through.
            if not (sessions or is_needed) or _code_stamp() != code:
                os.unlink(path)
        elif all(call.is_idle for call in tracker.running) and not _expects_soon(tracker, sessions):
            return


def _take(line: bytes, tracker: Tracker) -> tuple[str, str] | None:
    """The session that has spoken. One at its start names no call."""
    try:
        message = fastjson.loads(line)
        session = message["host"], message["session"]
        if "parts" in message:
            parts, ticket = [Part(*part) for part in message["parts"]], decode(message["ticket"].encode())
            tracker.expect(Call(hosts_of(*session), message["time"], message["folder"], parts, ticket))
    except (ValueError, LookupError, TypeError):
        return None
    return session


def _pause_seconds(tracker: Tracker, cost_seconds: float) -> float:
    """A call is looked at often while it is young, when most calls end and the others grow."""
    now = time.monotonic()
    ages = [(now - call.announced, _MOST_PAUSE_SECONDS) for call in tracker.pending]
    ages += [
        (now - call.began, _MOST_PAUSE_SECONDS if call.is_idle else _RUNNING_PAUSE_SECONDS) for call in tracker.running
    ]
    wanted = min((min(age / 20, most) for age, most in ages), default=_MOST_PAUSE_SECONDS)
    share = _FIRST_CPU_SHARE if any(age < _NEW_SECONDS for age, _ in ages) else _CPU_SHARE
    return min(max(wanted, cost_seconds / share, _LEAST_PAUSE_SECONDS), _MOST_PAUSE_SECONDS)


def _expects_soon(tracker: Tracker, sessions: set[tuple[str, str]]) -> bool:
    is_recent = any(time.monotonic() - call.announced < 2 * _MOST_PAUSE_SECONDS for call in tracker.pending)
    return bool(sessions and is_recent) or bool(select.select([0], [], [], 0)[0])


def _is_ours(path: str) -> bool:
    try:
        return os.path.samestat(os.lstat(path), os.fstat(0))
    except OSError:
        return False


def _code_stamp() -> int | None:
    """It changes with an upgrade."""
    try:
        return os.stat(__file__).st_ctime_ns
    except OSError:
        return None

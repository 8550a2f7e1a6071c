"""The pipe on which the watcher is told of each session, shell call and gated job. With no reader, there is no watcher.

A command may hold secrets, and a pipe keeps it off the disk.
"""

from __future__ import annotations

import os
import time

from heimdall import settings
from heimdall.base import fastjson
from heimdall.base.record import Record
from heimdall.system import IS_MACOS
from heimdall.system.session_records import session_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from heimdall.gate.workload import Part

# Inside a named pipe's buffer. On macOS that is a local socket's, of 8 KB.
MAX_MESSAGE_BYTES = 8_000 if IS_MACOS else 12_000
MAX_COMMAND_CHARS = 600
LEAVE = b"leave"
WATCHER_COMMAND = ("heimdall-hook", "--watcher")
_LEAVING_SECONDS, _POLL_SECONDS = 3.0, 0.01
_FLAGS = os.O_NONBLOCK | os.O_NOFOLLOW


class Announcement(Record):
    host: str = ""
    session: str = ""
    brake: str = ""  # the mode that its sender has set
    time: float = 0.0  # on the monotonic clock; 0 for a session's start, which names no call
    folder: str = ""
    command: str = ""
    parts: Sequence[Part] = ()
    subagent: str = ""
    ticket: str = ""  # a reservation for the watcher to hold
    learns: bool = False  # whether the watcher stores its peak
    members: Sequence[Sequence[int]] = ()  # each pid and start, parents first, where the sender knows them
    wrapper_pid: int = 0  # these two are of `heimdall-gate run`
    token: str = ""
    spared: Sequence[int] = ()  # the pids that the last watcher would not pause

    @property
    def session_name(self) -> str:
        return session_name(self.host, self.session)


def pipe_path() -> str:
    """Each pid namespace needs a watcher of its own. The dot keeps `cat watcher/*` from blocking on it."""
    try:
        namespace = os.stat("/proc/self/ns/pid").st_ino
    except OSError:
        namespace = 0
    return settings.home_path(settings.WATCHER_FOLDER, f".{namespace}.pipe")


def pipe_paths(home: str = "") -> list[str]:
    """Those of every pid namespace, in Heimdall's folder or in this one."""
    folder = f"{home or settings.HOME.get()}/{settings.WATCHER_FOLDER}"
    try:
        return [f"{folder}/{name}" for name in os.listdir(folder) if name.endswith(".pipe")]
    except OSError:
        return []


def tell(told: Announcement, may_start: bool = True) -> None:
    """Starts the watcher if there is none. Raises OSError where it cannot run, or has stopped reading."""
    fields = told._asdict()
    if len(told.command) > MAX_COMMAND_CHARS:
        # Half a secret might not be known for one.
        fields["command"] = told.command[:MAX_COMMAND_CHARS].rpartition(" ")[0] + " ..."
    line = fastjson.dumps(fields)
    if len(line) > MAX_MESSAGE_BYTES:
        line = fastjson.dumps(fields | {"parts": []})
    if pipe := _open_pipe(pipe_path()) or (may_start and _start_watcher()):
        try:
            os.write(pipe, f"\n{line}\n".encode())  # The first newline closes a message that a full pipe cut short.
        finally:
            os.close(pipe)


def start_apart() -> None:
    """For a caller that must not become the watcher's parent."""
    if is_watched(pipe_path()):
        return
    if pid := os.fork():
        try:
            os.waitpid(pid, 0)
        except ChildProcessError:
            pass  # The caller ignores SIGCHLD.
        return
    try:
        tell(Announcement())
    finally:
        os._exit(0)


def is_watched(path: str) -> bool:
    if pipe := _open_pipe(path):
        os.close(pipe)
    return bool(pipe)


def dismiss_all(home: str = "") -> None:
    """Ask each watcher to continue what it has paused and end, and wait a while for that."""
    for pipe in filter(None, map(_open_pipe, pipe_paths(home))):
        try:
            os.write(pipe, b"\n%b\n" % LEAVE)
            deadline = time.monotonic() + _LEAVING_SECONDS
            # Only a write shows that the last reader has gone: on macOS, poll says nothing of it.
            while time.monotonic() < deadline and os.write(pipe, b"\n"):
                time.sleep(_POLL_SECONDS)
        except OSError:
            pass  # It has ended, or has stopped reading.
        finally:
            os.close(pipe)


def decode(line: bytes) -> Announcement | None:
    """A hook may be newer than its watcher, so fields that are not known here are passed over."""
    from heimdall.gate.workload import Part

    try:
        fields = fastjson.loads(line)
        told = Announcement(**{name: fields[name] for name in Announcement._fields if name in fields})
        told = told._replace(
            parts=tuple(Part(*part) for part in told.parts),
            members=tuple((int(pid), int(start)) for pid, start in told.members),
            spared=tuple(map(int, told.spared)),
        )
    except (ValueError, LookupError, TypeError):
        return None
    return told if all(map(isinstance, told, map(type, Announcement()))) else None


def _open_pipe(path: str) -> int | None:
    try:
        return os.open(path, os.O_WRONLY | _FLAGS)
    except OSError:
        return None


def _start_watcher() -> int:
    from heimdall.base.locks import FolderLock
    from heimdall.known.hosts import ALL_HOSTS
    from heimdall.system.detach import detach

    path = pipe_path()
    settings.make_private_folder(os.path.dirname(path))
    with FolderLock(os.path.dirname(path), follows_link=False) as is_locked:
        if not is_locked:
            raise OSError("its folder cannot be locked")  # Others could not read its list of paused jobs.
        if pipe := _open_pipe(path):
            return pipe  # Another hook has just started one.
        if os.path.lexists(path):
            os.unlink(path)
        os.mkfifo(path, 0o600)
        pipe = os.open(path, os.O_RDWR | _FLAGS)
        # It serves every session, so it must not pass for a stray of this one or part of a job, or take their settings.
        marks = [name for host in ALL_HOSTS for name in host.signature.variables]
        own = (settings.GATE_HOLDER, settings.BRAKE, settings.NO_BRAKE)
        detach(*WATCHER_COMMAND, stdin=pipe, without=(*marks, *(variable.name for variable in own)))
        return pipe

"""The pipe on which hooks tell the watcher of each shell call. With no reader on it, there is no watcher.

A command may hold secrets, and a pipe keeps it off the disk.
"""

import os

from heimdall import settings
from heimdall.base import fastjson

# Well inside a pipe's buffer, which on macOS is 16 KB.
MAX_MESSAGE_BYTES = 12_000
_FLAGS = os.O_NONBLOCK | os.O_NOFOLLOW


def pipe_path() -> str:
    """Each pid namespace needs a watcher of its own."""
    try:
        namespace = os.stat("/proc/self/ns/pid").st_ino
    except OSError:
        namespace = 0
    return settings.home_path("watcher", f"{namespace}.pipe")


def tell(message: dict[str, object]) -> None:
    """Starts the watcher if there is none. Raises OSError where it cannot run, or has stopped reading."""
    line = fastjson.dumps(message)
    if len(line) > MAX_MESSAGE_BYTES:
        line = fastjson.dumps(message | {"parts": []})
    try:
        pipe = os.open(pipe_path(), os.O_WRONLY | _FLAGS)
    except OSError:
        pipe = _start_watcher()
    try:
        # The first newline closes a message that a full pipe cut short.
        os.write(pipe, f"\n{line}\n".encode())
    finally:
        os.close(pipe)


def _start_watcher() -> int:
    import fcntl

    from heimdall.known.hosts import ALL_HOSTS
    from heimdall.system.detach import detach

    path = pipe_path()
    for folder in (settings.HOME.get(), os.path.dirname(path)):
        os.makedirs(folder, mode=0o700, exist_ok=True)
    lock = os.open(os.path.dirname(path), os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            return os.open(path, os.O_WRONLY | _FLAGS)  # Another hook has just started one.
        except OSError:
            if os.path.lexists(path):
                os.unlink(path)
        os.mkfifo(path, 0o600)
        pipe = os.open(path, os.O_RDWR | _FLAGS)
        # It serves every session, so it must not pass for a stray of this one, or for part of a gated job.
        marks = (settings.GATE_HOLDER.name, *(name for host in ALL_HOSTS for name in host.signature.variables))
        detach("heimdall-hook", "--watcher", stdin=pipe, without=marks)
        return pipe
    finally:
        os.close(lock)

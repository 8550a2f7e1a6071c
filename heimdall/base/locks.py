"""Locks between processes. The kernel drops one however its holder dies, and a folder's needs no free space."""

from __future__ import annotations

import fcntl
import os
import time

_POLL_SECONDS = 0.004


def lock(descriptor: int, seconds: float | None = None) -> bool:
    """False where the file system has no such lock. Raises BlockingIOError if another still has it after `seconds`."""
    deadline = time.monotonic() + (seconds or 0)
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if seconds is None else fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                raise
            time.sleep(_POLL_SECONDS)
        except OSError:
            return False
        else:
            return True


def is_locked(descriptor: int) -> bool:
    """By another. Close the descriptor soon: until then it holds up whoever asks for the lock. Raises OSError."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


class FolderLock:
    """`lock`, on a folder and for a `with` block. Raises OSError if the folder cannot be opened."""

    def __init__(self, folder: str, seconds: float | None = None, follows_link: bool = True) -> None:
        self._folder, self._seconds, self._flags = folder, seconds, 0 if follows_link else os.O_NOFOLLOW

    def __enter__(self) -> bool:
        self._descriptor = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY | self._flags)
        try:
            return lock(self._descriptor, self._seconds)
        except BaseException:
            os.close(self._descriptor)
            raise

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)

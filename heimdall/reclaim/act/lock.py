"""One mutating run at a time."""

from __future__ import annotations

import fcntl
import os

from heimdall import settings

BUSY = "another cleanup is already running; leaving the work to it"


def take_lock() -> bool:
    """Held until this process ends, however it ends. Locking a folder needs no free space."""
    home = settings.HOME.get()
    try:
        os.makedirs(home, mode=0o700, exist_ok=True)
    except OSError:
        pass
    for folder in (home, settings.user_home(), "/"):
        try:
            fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError:
            continue
        break
    return True

"""Whether a mutating run may happen: one at a time, and none that the user has turned off."""

import os

from heimdall import settings
from heimdall.base.locks import lock
from heimdall.logs.debug import debug
from heimdall.system.mounts import require_answer

OPTED_OUT = (
    "cleanup is turned off by HEIMDALL_NO_CLEANUP (a variable or in config.toml) or the no-cleanup file; "
    "nothing was changed"
)
BUSY = "another cleanup is already running; leaving the work to it"


def objection_to_running(obeys_opt_out: bool) -> str | None:
    """With no objection, this run has the lock."""
    require_answer(settings.HOME.get())
    objection = (_opt_out() if obeys_opt_out else None) or _take_lock()
    debug("reclaim.run", decision="skip" if objection else "run", reason=objection or "no other run has the lock")
    return objection


def _opt_out() -> str | None:
    return OPTED_OUT if settings.opted_out(settings.NO_CLEANUP) else None


def _take_lock() -> str | None:
    """Held until this process ends, however it ends."""
    home = settings.HOME.get()
    try:
        settings.make_private_folder()
    except OSError:
        pass
    for folder in (home, settings.user_home(), "/"):
        try:
            if lock(os.open(folder, os.O_RDONLY), 0):
                break
        except BlockingIOError:
            return BUSY
        except OSError:
            continue
    return None

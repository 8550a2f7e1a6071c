"""The user's word that a held command may run although there is no room for it."""

import os
import time

from heimdall import settings

VALID_SECONDS = 3600
NEXT = "next"


def grant(call: str) -> None:
    """`call` is the id in a denial, or NEXT. Raises OSError."""
    settings.make_private_folder(_folder())
    descriptor = os.open(f"{_folder()}/{call}", os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600)
    os.utime(descriptor)
    os.close(descriptor)


def use(call: str) -> bool:
    """Each serves once."""
    for path in (f"{_folder()}/{call}", f"{_folder()}/{NEXT}"):
        try:
            age_seconds = time.time() - os.lstat(path).st_mtime
            os.unlink(path)
        except OSError:
            continue
        if abs(age_seconds) < VALID_SECONDS:
            return True
    return False


def _folder() -> str:
    return settings.home_path("gate-allowed")

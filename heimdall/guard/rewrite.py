"""Carries a fix out: the only place where the guard writes."""

import errno
import os
import stat

from heimdall.base.errors import HeimdallError
from heimdall.base.files import read_bytes_or_none, write_draft
from heimdall.guard.fixes import Fix
from heimdall.guard.notes.folder import MAX_FILE_BYTES

_MOST_BYTES = 2 * MAX_FILE_BYTES
_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EMLINK, errno.ENOSYS)


class ChangedMeanwhile(HeimdallError):
    def __init__(self) -> None:
        super().__init__("it changed after it was read; run the command again")


def apply(fix: Fix) -> None:
    """Replace the file, or the one that it links to, in one step, unless someone else has written to it.

    `write_atomically` would sync the disk between the last look and the rename, which is long enough to lose a write.
    """
    target = os.path.realpath(fix.path)
    hidden = os.path.join(os.path.dirname(target), f".heimdall-{os.urandom(6).hex()}")
    draft, original = f"{hidden}.new", f"{hidden}.old"
    if fix.before is not None and not os.stat(target).st_mode & stat.S_IWUSR:
        raise HeimdallError("it is read-only")
    try:
        write_draft(draft, fix.after, target, 0o666)
        if fix.before is None:
            _create(draft, target)
        else:
            _swap(draft, target, original, fix.before)
    except ChangedMeanwhile:
        if read_bytes_or_none(target, _MOST_BYTES) != fix.after:  # Otherwise another run made the same fix first.
            raise
    finally:
        for leftover in (draft, original):
            if os.path.lexists(leftover):
                os.unlink(leftover)


def _create(draft: str, target: str) -> None:
    try:
        if _hard_link(draft, target):
            return
    except FileExistsError:
        raise ChangedMeanwhile from None
    if os.path.lexists(target):
        raise ChangedMeanwhile
    os.replace(draft, target)


def _swap(draft: str, target: str, original: str, expected: bytes) -> None:
    """A second name keeps the old file, so that it can go back if a write reaches it during the rename."""
    kept = _hard_link(target, original)
    if read_bytes_or_none(target, _MOST_BYTES) != expected:
        raise ChangedMeanwhile
    try:
        os.replace(draft, target)
    finally:  # Also on Ctrl-C, after which the old file is deleted.
        overtaken = kept and not os.path.lexists(draft) and read_bytes_or_none(original, _MOST_BYTES) != expected
        if overtaken:
            os.replace(original, target)
    if overtaken:
        raise ChangedMeanwhile


def _hard_link(source: str, name: str) -> bool:
    """False where the file system has no hard links."""
    try:
        os.link(source, name)
    except OSError as error:
        if error.errno not in _NO_HARD_LINKS:
            raise
        return False
    return True

"""Sending a signal to one very process, never to another that has taken its pid."""

import errno
import os
import signal

from heimdall.base.errors import describe
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import is_running


def send_signal(process: Process, number: signal.Signals) -> str | None:
    """Returns why the signal was not sent. The handle is taken before the identity check, so no reuse slips between."""
    handle = None
    try:
        handle = _open_pidfd(process.pid)
        if handle is None:
            return _send_with_psutil(process, number)
        if not is_running(process):
            raise ProcessLookupError
        signal.pidfd_send_signal(handle, number)
    except ProcessLookupError:
        return "it had already ended"
    except OSError as error:
        return f"it could not be signalled ({describe(error)})"
    finally:
        if handle is not None:
            os.close(handle)
    return None


def has_pidfd() -> bool:
    """Without it, sending a signal loads psutil."""
    if (handle := _open_pidfd(os.getpid())) is not None:
        os.close(handle)
    return handle is not None


def _open_pidfd(pid: int) -> int | None:
    """None on macOS, before Linux 5.3, and where a sandbox filters the call."""
    try:
        return os.pidfd_open(pid)
    except AttributeError:
        return None
    except OSError as error:
        if error.errno in (errno.ENOSYS, errno.EPERM, errno.ENODEV):
            return None
        raise


def _send_with_psutil(process: Process, number: signal.Signals) -> str | None:
    import psutil

    try:
        handle = psutil.Process(process.pid)
        if not is_running(process):
            raise ProcessLookupError
        handle.send_signal(number)
    except psutil.NoSuchProcess:
        raise ProcessLookupError from None
    except psutil.AccessDenied:
        return "it could not be signalled (Operation not permitted)"
    except RuntimeError as error:
        return f"it could not be signalled ({error})"
    return None

"""Fails any test that could kill or delete for real: one that reaches a dangerous part outside the namespaces."""

import os
import re
import signal
import sys

from support import CHECKOUT

_COMMANDS = re.compile(r"heimdall(-|\.cli\.)(cleanup|sysmon|gc|hook|setup)\b|heimdall(-|\.cli\.)gate\b.*\brun\b")
_SPAWNS = {"subprocess.Popen": 1, "os.exec": 1, "os.posix_spawn": 1, "os.system": 0}
_SIGNALS = {"os.kill", "os.killpg", "pidfd_send_signal"}
_CHANGES = {"os.remove", "os.rmdir", "os.rename", "os.truncate", "shutil.rmtree"}
_PACKAGE = f"{CHECKOUT}/heimdall/"
_DELETING_CODE = (f"{_PACKAGE}reclaim/", f"{_PACKAGE}hosts/")

armed = False


class Tripped(BaseException):
    """Not an Exception, so that the product's own handlers cannot swallow it."""


def install():
    sys.addaudithook(_watch)
    if send := getattr(signal, "pidfd_send_signal", None):

        def audited_send(*arguments):
            sys.audit("pidfd_send_signal", *arguments)
            return send(*arguments)

        signal.pidfd_send_signal = audited_send


def _watch(event, arguments):
    if not armed:
        return
    if event in _SPAWNS:
        command = arguments[_SPAWNS[event]]
        words = [command] if isinstance(command, str | bytes) else command
        tripped = _COMMANDS.search(" ".join(map(os.fsdecode, words)))
    elif event in _SIGNALS:
        tripped = arguments[1] != 0 and _called_from(_PACKAGE)
    else:
        tripped = event in _CHANGES and _called_from(_DELETING_CODE)
    if tripped:
        raise Tripped(f"{event}{arguments[:2]} outside a private namespace: mark the test `isolated`")


def _called_from(prefixes):
    frame = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith(prefixes):
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return False  # Writing bytecode renames a file.
        frame = frame.f_back
    return frame is not None

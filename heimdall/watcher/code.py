"""The watcher's own code: all of it is loaded at the start, and an upgrade or removal of it is noticed."""

import os
import sys

from heimdall.base import secrets
from heimdall.known.commands import parse_command
from heimdall.known.roles import role_of
from heimdall.system.processes.signals import has_pidfd

# Other modules import these only when they first need them.
_LATE = ("fnmatch", "re", "heimdall.health.gitignore", "heimdall.gate.workload")
_LATE_FOR_SETTINGS = ("heimdall.base.config_file", "heimdall.base.units")
_FILES_A_LOOK = 8


def load_everything() -> None:
    """When memory has run out an import can take seconds, and after an upgrade it would mix two releases."""
    finders = (name.removesuffix(".py") for name in os.listdir(secrets.__path__[0]) if name.endswith(".py"))
    for name in (
        *_LATE,
        *_LATE_FOR_SETTINGS,
        *(f"{secrets.__name__}.{name}" for name in finders if name != "__init__"),
    ):
        __import__(name)
    if not has_pidfd():
        __import__("psutil")
    role_of(parse_command(("sh",)))  # This compiles the patterns.


class Code:
    def __init__(self) -> None:
        own = (module for name, module in sys.modules.items() if name.startswith("heimdall."))
        self._stamps = [(path, _stamp(path)) for module in own if (path := module.__file__)]
        self._stamp = _stamp(__file__)
        self._has_changed = False

    def is_there(self) -> bool:
        return _stamp(__file__) is not None

    def has_changed(self) -> bool:
        """An installer replaces every file, but a `git pull` only some; a few of those are checked each time."""
        due, self._stamps = self._stamps[:_FILES_A_LOOK], self._stamps[_FILES_A_LOOK:] + self._stamps[:_FILES_A_LOOK]
        self._has_changed |= any(_stamp(path) != stamp for path, stamp in [(__file__, self._stamp), *due])
        return self._has_changed


def _stamp(path: str) -> int | None:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return None

"""Where this installation's commands are."""

import os
import sys

from heimdall.base.files import is_program

_NEEDED = ("heimdall-hook", "heimdall-gate", "heimdall-memory", "heimdall-sysmon")


def commands_folder() -> str:
    """Beside the running command, or else beside Python. A link comes first, as its target may move on upgrade."""
    folders = (os.path.dirname(resolve(sys.argv[0])) for resolve in (os.path.abspath, os.path.realpath))
    holding = (folder for folder in folders if all(is_program(os.path.join(folder, name)) for name in _NEEDED))
    return next(holding, os.path.dirname(sys.executable))


def command_path(name: str) -> str:
    return os.path.join(commands_folder(), name)

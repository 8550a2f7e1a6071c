"""Where this installation's commands are."""

import os
import sys

_NEEDED = ("heimdall-hook", "heimdall-gate", "heimdall-memory", "heimdall-sysmon")


def commands_folder() -> str:
    """Beside the running command, or else beside Python. A link comes first, as its target may move on upgrade."""
    folders = (os.path.dirname(resolve(sys.argv[0])) for resolve in (os.path.abspath, os.path.realpath))
    holding = (folder for folder in folders if all(_is_program(os.path.join(folder, name)) for name in _NEEDED))
    return next(holding, os.path.dirname(sys.executable))


def command_path(name: str) -> str:
    return os.path.join(commands_folder(), name)


def on_path(name: str) -> bool:
    """Relative entries do not count: the folder in which a command will run is not known."""
    return any(os.path.isabs(folder) and _is_program(os.path.join(folder, name)) for folder in os.get_exec_path())


def _is_program(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)

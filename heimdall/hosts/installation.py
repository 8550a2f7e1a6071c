"""Where this installation's commands are."""

import os
import sys

from heimdall.base.files import is_program
from heimdall.base.text import shell_join

HOOK = "heimdall-hook"
MCP_SDK = "mcp>=2.1"  # as in the `mcp` extra
_NEEDED = (HOOK, "heimdall-gate", "heimdall-memory", "heimdall-sysmon")


def commands_folder() -> str:
    """Beside the running command, or else beside Python. A link comes first, as its target may move on upgrade."""
    folders = (os.path.dirname(resolve(sys.argv[0])) for resolve in (os.path.abspath, os.path.realpath))
    holding = (folder for folder in folders if all(is_program(os.path.join(folder, name)) for name in _NEEDED))
    return next(holding, os.path.dirname(sys.executable))


def command_path(name: str) -> str:
    return os.path.join(commands_folder(), name)


def sdk_install_command() -> str:
    return shell_join(sys.executable, "-m", "pip", "install", MCP_SDK)

"""`heimdall-sysmon --line` as a host's status line. The setting holds one command, so a user's own stays."""

import os
import shlex

from heimdall.hosts.setup.files.hook_entries import SAFETY_NET
from heimdall.hosts.setup.files.settings_file import SettingsFile

_PROGRAM = "heimdall-sysmon"


def add_status_line(file: SettingsFile, keys: tuple[str, ...], commands_folder: str) -> None:
    setting, holder = _setting(os.path.join(commands_folder, _PROGRAM)), file.get(keys[:-1])
    if is_ours(file.get(keys)):
        file.replace((*keys, "command"), setting["command"])
    elif not (isinstance(holder, dict) and keys[-1] in holder):
        file.put(keys[:-1], setting, keys[-1])


def remove_status_line(file: SettingsFile, keys: tuple[str, ...]) -> None:
    if is_ours(file.get(keys)):
        file.take(keys)


def is_ours(setting: object) -> bool:
    try:
        program, *_ = shlex.split(str(setting.get("command"))) if isinstance(setting, dict) else [""]
    except ValueError:
        return False
    # A key such as `padding` may have been added. The command is still ours, and does nothing once Heimdall is gone.
    return (
        isinstance(setting, dict) and program.endswith(f"/{_PROGRAM}") and setting.items() >= _setting(program).items()
    )


def _setting(program: str) -> dict[str, str]:
    return {"type": "command", "command": f"{shlex.quote(program)} --line{SAFETY_NET}"}

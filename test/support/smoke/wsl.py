"""What only WSL has."""

from functools import partial
from unittest.mock import patch

from heimdall.system.mounts import mounts
from heimdall.system.wsl import is_wsl, windows_drive
from heimdall.system.wslconfig import read_wslconfig
from support.smoke import formats
from support.smoke.outcomes import Differs, Skipped, near, same


def checks(stage):
    if "WSL_DISTRO_NAME" in stage.callers_environment:
        yield "WSL", lambda: same(is_wsl(), True, "WSL_DISTRO_NAME", "WSL: {}".format)
    if is_wsl():
        yield "Windows drive", lambda: same(windows_drive(mounts()), _drive(stage), "wslpath")
        yield ".wslconfig", partial(_memory_setting, stage)


def _drive(stage):
    return stage.tool("wslpath", "-u", "C:\\").strip().rstrip("/")


def _memory_setting(stage):
    _drive(stage)
    # Windows' profile is told by the name of the real home folder.
    with patch.dict("os.environ", HOME=stage.real_folders[0]):
        config = read_wslconfig(mounts())
    if not config.memory_bytes:
        raise Skipped("no memory setting was found")

    def ram_bytes():
        return formats.free(stage.tool("free", "-b"))["Mem total"]

    try:
        # The kernel keeps some for itself.
        return near(stage, lambda: config.memory_bytes, ram_bytes, "free", config.memory_bytes // 8)
    except Differs as error:
        raise Differs(f"{error}; a change applies only after `wsl --shutdown`") from None

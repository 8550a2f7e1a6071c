"""The lines at the top of the output. They go into bug reports, so they name no user, host or other process."""

import os
import platform
from contextlib import suppress
from pathlib import Path

import psutil

import heimdall
from heimdall.system import IS_MACOS
from heimdall.system.wsl import is_wsl
from support import CHECKOUT
from support.smoke.outcomes import Skipped


def facts(stage):
    commit = ""
    if (CHECKOUT / ".git").exists():
        with suppress(Skipped):
            commit = stage.tool("git", "-C", CHECKOUT, "rev-parse", "--short", "HEAD").strip()
    system = os.uname()
    yield "heimdall", f"{heimdall.__version__} {commit}"
    yield "system", f"{_distribution()}, {system.sysname} {system.release}, {system.machine}, {os.cpu_count()} CPUs"
    yield "python", f"{platform.python_version()}, psutil {psutil.__version__}, {'not ' if os.geteuid() else ''}root"
    if not IS_MACOS:
        rows = _text("/proc/swaps").splitlines()[1:]
        swap = ", ".join(sorted({"zram" if "zram" in row else row.split()[1] for row in rows})) or "none"
        init = _text("/proc/1/comm").strip() or "hidden"
        yield "linux", f"pid 1 is {init}; cgroup {_cgroups()}; swap: {swap}{'; WSL' if is_wsl() else ''}"


def _distribution():
    if IS_MACOS:
        return f"macOS {platform.mac_ver()[0]}"
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return "unknown"


def _cgroups():
    if os.path.exists("/sys/fs/cgroup/cgroup.controllers"):
        return "v2"
    return "v1" if os.path.isdir("/sys/fs/cgroup/memory") else "not mounted"


def _text(path):
    with suppress(OSError):
        return Path(path).read_text(errors="replace")
    return ""

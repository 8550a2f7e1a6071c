"""Recognising WSL and its Windows drive."""

import os

from heimdall.base.files import read_text_or_none
from heimdall.system.mounts import Mount


def is_wsl(root: str = "") -> bool:
    """A kernel of the user's own may have any name, but WSL's init always makes its folder."""
    release = read_text_or_none(f"{root}/proc/sys/kernel/osrelease") or ""
    return "microsoft" in release.lower() or os.path.isdir(f"{root}/run/WSL")


def windows_drive(table: list[Mount]) -> str | None:
    """Where C: is mounted, which `/etc/wsl.conf` can move. It normally holds the file that `/` lives in."""
    for mount in table:
        named = mount.source.upper().rstrip("\\") == "C:" or "PATH=C:\\;" in mount.options.upper()
        if mount.kind in ("9p", "drvfs", "virtiofs") and named and mount.root == "/":
            return mount.point
    return next((mount.point for mount in table if mount.point == "/mnt/c"), None)


def relayed_pid(name: str) -> int | None:
    """The command that a process named `Relay(123)` launched. Its other children are orphans that it adopted."""
    digits = name.removeprefix("Relay(").removesuffix(")")
    return int(digits) if name.startswith("Relay(") and digits.isascii() and digits.isdigit() else None

"""Asking a system tool a question, with a deadline."""

import os
import subprocess

_TIMEOUT_SECONDS = 3


def ask_tool(*argv: str) -> str | None:
    """Its output, or None if it is missing, fails or takes too long."""
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)


def ask_lsof(pid: int, fields: str) -> str:
    """These fields of each open file, ended by NULs. It makes no call that could hang on a mount or a name server."""
    return ask_tool("lsof", "-b", "-w", "-n", "-P", f"-F0{fields}", "-p", str(pid)) or ""

"""Finding a command and becoming it, as a shell would."""

from __future__ import annotations

import errno
import os

from heimdall.base.errors import HeimdallError
from heimdall.base.files import is_program
from heimdall.base.text import shell_quote
from heimdall.system.processes.procfs import Procfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

NOT_EXECUTABLE, NOT_FOUND = 126, 127


def find_program(name: str) -> str:
    """The file to execute. Asked before the wait, so that a typing error does not stand in the queue."""
    if "/" in name:
        found = [name] if os.path.exists(name) else []
    else:
        paths = (os.path.join(folder or ".", name) for folder in os.environ.get("PATH", os.defpath).split(":"))
        found = [path for path in paths if os.path.isfile(path)]
    if not found:
        raise HeimdallError(f"{shell_quote(name)}: command not found", NOT_FOUND)
    for path in found:
        if is_program(path):
            return path
    raise HeimdallError(f"{shell_quote(found[0])}: not an executable file", NOT_EXECUTABLE)


def become(path: str, argv: Sequence[str], variables: dict[str, str]) -> NoReturn:
    """Execute the program with the caller's environment and these `variables`."""
    environment = _callers_environment() | {os.fsencode(name): os.fsencode(text) for name, text in variables.items()}
    try:
        try:
            os.execve(path, list(argv), environment)
        except OSError as error:
            if error.errno != errno.ENOEXEC or _is_binary(path):
                raise
            os.execve("/bin/sh", ["sh", "--", path, *argv[1:]], environment)  # A script without a #! line.
    except FileNotFoundError:
        raise HeimdallError(f"{shell_quote(path)}: it or its interpreter was not found", NOT_FOUND) from None
    except OSError as error:
        raise HeimdallError(f"{shell_quote(path)}: {error.strerror}", NOT_EXECUTABLE) from None


def _is_binary(path: str) -> bool:
    with open(path, "rb") as file:
        return b"\0" in file.readline(256)


def _callers_environment() -> dict[bytes, bytes]:
    """As the kernel received it: in the C locale, Python adds an LC_CTYPE of its own."""
    if (raw := Procfs().file("self", "environ")) is None:
        return dict(os.environb)
    entries = (entry.partition(b"=") for entry in raw.split(b"\0"))
    return {name: value for name, equals, value in entries if name and equals}

"""A desktop notification, where the machine has a way to show one."""

import os

from heimdall.base.files import program_on_path
from heimdall.base.text import printable
from heimdall.system import IS_MACOS

_TITLE = "Heimdall"
_APPLESCRIPT = ("on run argv", f'display notification (item 1 of argv) with title "{_TITLE}"', "end run")


class Desktop:
    def __init__(self) -> None:
        self._children: list[int] = []

    def notify(self, text: str) -> None:
        """Raises OSError."""
        if argv := _command(printable(text)):
            actions = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)]
            self._children.append(os.posix_spawn(argv[0], argv, os.environ, file_actions=actions))

    def collect_the_ended(self) -> None:
        for pid in list(self._children):
            if os.waitpid(pid, os.WNOHANG)[0]:
                self._children.remove(pid)


def _command(text: str) -> list[str] | None:
    """The text is only ever an argument, and starts with a word of ours."""
    if IS_MACOS:
        return ["/usr/bin/osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), text]
    if program := program_on_path("notify-send"):
        # It reads backslash escapes, and the server reads markup.
        return [program, _TITLE, text.replace("\\", "\\\\").replace("&", "&amp;").replace("<", "&lt;")]
    if program := program_on_path("wsl-notify-send.exe"):
        return [program, "--category", _TITLE, text.translate(str.maketrans('`$<>&"', "'S()+'"))]
    return None

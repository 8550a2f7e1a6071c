"""A command in a real terminal emulator, whose screen a test can read. For isolated tests."""

import os
import shlex
import shutil
import subprocess
import time

from support.commands import unavailable
from support.isolation import is_isolated


class Tmux:
    def __init__(self, argv, columns=80, lines=24, env=None):
        assert is_isolated()
        if not shutil.which("tmux"):
            unavailable("it needs tmux")
        self._name = os.urandom(4).hex()
        variables = [f"{name}={value}" for name, value in ({"LC_ALL": "C.UTF-8"} | (env or {})).items()]
        line = shlex.join(["env", *variables, *map(str, argv)]) + '; echo "exit $?"; exec sleep 600'
        self._tmux("new-session", "-d", "-x", str(columns), "-y", str(lines), "sh", "-c", line)

    def _tmux(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", f"/tmp/tmux-{self._name}", *arguments]
        return subprocess.check_output(command, encoding="utf-8", stdin=subprocess.DEVNULL)

    @property
    def pid(self):
        shell = int(self._tmux("display", "-p", "#{pane_pid}"))
        with open(f"/proc/{shell}/task/{shell}/children") as children:
            return int(children.read())

    def press(self, *keys):
        self._tmux("send-keys", *keys)
        return self

    def paste(self, text):
        self._tmux("set-buffer", text, ";", "paste-buffer", "-p")

    def resize(self, columns, lines):
        self._tmux("resize-window", "-x", str(columns), "-y", str(lines))

    def screen(self, styled=False):
        return self._tmux("capture-pane", "-p", *["-e"] * styled)

    def shows(self, *texts, without=None):
        """The screen, once it has all these."""
        deadline = time.monotonic() + 30
        while not all(text in (screen := self.screen()) and not (without and without in screen) for text in texts):
            assert time.monotonic() < deadline, f"{texts} not in:\n{self.screen()}"
            time.sleep(0.02)
        return self.screen()

"""Running a command on a pseudo-terminal."""

import fcntl
import os
import select
import struct
import subprocess
import termios

from support.commands import script


class Terminal:
    def __init__(self, name, *arguments, columns=80, env=None):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, columns, 0, 0))
        variables = {key: value for key, value in os.environ.items() if key not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [script(name), *arguments],
            env=variables | {"TERM": "xterm-256color"} | (env or {}),
            preexec_fn=lambda: os.login_tty(slave),
            pass_fds=[slave],
        )
        os.close(slave)
        self._seen = b""

    def type(self, keys):
        os.write(self._master, keys.encode())

    def read(self, until=None):
        """All the output so far, once it holds `until` or the command has ended."""
        while until is None or until.encode() not in self._seen:
            assert select.select([self._master], [], [], 60)[0], self._seen
            try:
                self._seen += os.read(self._master, 65536)
            except OSError:
                self.process.wait()
                break
        return self._seen.decode()

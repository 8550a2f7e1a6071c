"""A shell that continues the paused processes if the watcher dies without doing so."""

import os
from collections.abc import Sequence

# It keeps the last whole line that it was sent. Its input ends when the watcher does, however that comes about.
_SCRIPT = 'trap "" HUP INT TERM; while read -r line; do pids=$line; done; for pid in $pids; do kill -CONT "$pid"; done'


class Guardian:
    def __init__(self) -> None:
        self._pid = self._pipe = 0

    def arm(self) -> bool:
        """Call it early: when memory has run out, starting a process may fail."""
        if self._pid and os.waitpid(self._pid, os.WNOHANG)[0]:
            os.close(self._pipe)
            self._pid = 0
        if not self._pid:
            reader, self._pipe = os.pipe()
            os.set_blocking(self._pipe, False)
            try:
                actions = [(os.POSIX_SPAWN_DUP2, reader, 0)]
                # A group of its own, so that a signal to the watcher's group does not take both.
                self._pid = os.posix_spawn("/bin/sh", ["sh", "-c", _SCRIPT], {}, file_actions=actions, setpgroup=0)
            except OSError:
                os.close(self._pipe)
            finally:
                os.close(reader)
        return bool(self._pid)

    def entrust(self, children_first: Sequence[int]) -> bool:
        line = " ".join(map(str, children_first)).encode() + b"\n"
        try:
            return self.arm() and os.write(self._pipe, line) == len(line)
        except OSError:
            return False

    def dismiss(self) -> None:
        """Only with nothing paused."""
        if self._pid:
            os.close(self._pipe)
            os.waitpid(self._pid, os.WUNTRACED)
            self._pid = 0

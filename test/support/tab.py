"""Pressing Tab in a real interactive shell."""

import os
import re
import select
import subprocess

# Ctrl-T prints the line as completion left it, and clears it.
_SHOW_LINE = {
    "bash": r"""bind -x '"\C-t": printf "\n<%s>%s<%s>\n" line "$READLINE_LINE" end; READLINE_LINE='""",
    "zsh": r"""show() { printf '\n<%s>%s<%s>\n' line "$BUFFER" end; BUFFER= }; zle -N show; bindkey '^T' show""",
    "fish": r"""bind \ct 'printf "\n<%s>%s<%s>\n" line (commandline) end; commandline ""'""",
}
_READY = "; echo is-'ready'\n"


class Shell:
    """It reads the start-up files of the scratch home."""

    def __init__(self, name):
        self._master, slave = os.openpty()
        self._process = subprocess.Popen(
            [name, "-i"], env=os.environ | {"TERM": "dumb"}, preexec_fn=lambda: os.login_tty(slave), pass_fds=[slave]
        )
        os.close(slave)
        self._exchange(_SHOW_LINE[name] + _READY, r"is-ready")

    def run(self, command):
        self._exchange(command + _READY, r"is-ready")

    def complete(self, line):
        """The line after one Tab."""
        return self._exchange(f"{line}\t\x14", r"<line>(.*)<end>")[1]

    def close(self):
        self._process.kill()
        self._process.wait()
        os.close(self._master)

    def _exchange(self, keys, pattern):
        os.write(self._master, keys.encode())
        seen = ""
        while not (found := re.search(pattern, seen)):
            assert select.select([self._master], [], [], 30)[0], (keys, seen)
            seen += os.read(self._master, 65536).decode(errors="replace")
        assert not re.search("error|not found|invalid|unknown|bad |unbound", seen, re.IGNORECASE), seen
        return found

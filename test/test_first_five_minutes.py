"""Types the commands of docs/first-five-minutes.md into a shell, and waits for what the page says they print."""

import os
import re
import select
import subprocess
import time
import tomllib

import pytest

from support import CHECKOUT, isolation
from support.gate import eventually, machine_of_8000_mb, tickets

PAGE = CHECKOUT / "docs/first-five-minutes.md"
QUESTION = "[y/N] "
FIGURE = r"\d[\d.]*(?: [KMGT]?B\b)?"


def steps():
    """Each command, with the lines under it."""
    text = "".join(re.findall(r"```\w*\n(.*?)```", PAGE.read_text(), re.DOTALL))
    before, *commands = re.split(r"^\$ ", text, flags=re.MULTILINE)
    assert not before
    return [command.splitlines() for command in commands]


def pattern(line, home):
    """Figures and the width of columns may differ."""
    parts = re.split(FIGURE, line.strip())
    words = (" +".join(map(re.escape, re.split(" +", part.replace("/home/dev", str(home))))) for part in parts)
    return FIGURE.join(words)


class Shell:
    def __init__(self):
        self._master, slave = os.openpty()
        subprocess.Popen(
            ["bash", "--norc", "--noediting", "-i"],
            env=os.environ | {"PS1": "", "TERM": "dumb", "NO_COLOR": "1", "COLUMNS": "200"},
            preexec_fn=lambda: os.login_tty(slave),
            pass_fds=[slave],
        )
        os.close(slave)
        self._unread = ""

    def type(self, line):
        os.write(self._master, f"{line}\n".encode())

    def expect(self, wanted):
        """Waits for it, and reads on from its end."""
        deadline = time.monotonic() + 30
        while not (found := re.search(wanted, self._unread, re.MULTILINE)):
            is_ready = select.select([self._master], [], [], max(deadline - time.monotonic(), 0))[0]
            assert is_ready, f"{wanted!r} is not in:\n{self._unread}"
            self._unread += os.read(self._master, 65536).decode(errors="replace").replace("\r", "")
        self._unread = self._unread[found.end() :]
        return found


def test_pipx_is_given_this_package():
    """It needs a package index, so test/install/run tries it."""
    name = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["name"]
    assert [step for step in steps() if step[0].startswith("pipx")] == [["pipx install ."], [f"pipx uninstall {name}"]]


@pytest.mark.isolated
def test_each_command_prints_what_the_page_says(home, monkeypatch):
    machine_of_8000_mb()
    if os.path.isdir("/proc/pressure"):
        isolation.mount("tmpfs", "/proc/pressure", "tmpfs")
    monkeypatch.setenv("HMD_SYSMON_DISK_WARN_PCT", "100")
    monkeypatch.setenv("HMD_SYSMON_DISK_CRIT_PCT", "100")
    (settings := home / ".claude/settings.json").parent.mkdir()
    settings.write_text('{"model": "opus"}\n')
    shell = Shell()
    for command, *lines in steps():
        if command.startswith("pipx"):
            continue
        queued = len(tickets())
        shell.type(command)
        for line in (line for line in lines if line != "..."):
            question, asks, answer = line.rpartition(QUESTION)
            if asks:
                shell.expect(pattern(question + asks, home) + " ")
                shell.type(answer)
            else:
                shell.expect(f"^ *{pattern(line, home)}\n")
        if command.endswith("&"):
            eventually(lambda queued=queued: len(tickets()) > queued)
        shell.type("echo status=$?")
        assert shell.expect(r"status=(\d+)\n")[1] == "0", command
    assert not tickets()
    assert settings.read_text() == '{"model": "opus"}\n'
    assert [path for path in settings.parent.rglob("*") if path.is_file()] == [settings]

"""Leaks as hosts make them: a stand-in starts a child as that host would, and the kernel does the rest."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil

from support.commands import run
from support.real_processes import write_script

WAIT = "import time\ntime.sleep(600)\n"
SPIN = "while True: pass\n"
LISTEN = "import socket\nheld = socket.create_server(('127.0.0.1', 0))\n" + WAIT
IGNORE_TERM = "import signal\nsignal.signal(15, signal.SIG_IGN)\n"
CLAUDE_SERVER = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "scene"}

_HOST = """import json, os, socket, subprocess, sys
held = []
for line in sys.stdin:
    argv, how, env, options = json.loads(line)
    if argv is None:
        held[how][0].close(), held[how][1].close()
        print(0, flush=True)
        continue
    if how == "sockets":
        (ours, stdin), (also_ours, stdout) = socket.socketpair(), socket.socketpair()
        held.append((ours, also_ours))
    elif how == "pipes":
        stdin = stdout = subprocess.PIPE
    else:
        stdin = stdout = subprocess.DEVNULL
        env["CLAUDE_PID"] = str(os.getpid())
    child = subprocess.Popen(argv, stdin=stdin, stdout=stdout, env=os.environ | env, **options)
    if how == "sockets":
        stdin.close(), stdout.close()
    elif how == "pipes":
        held.append((child.stdin, child.stdout))
    children = [*globals().get("children", ()), child]
    print(child.pid, flush=True)
"""


def program(name, text=WAIT):
    """An argv that runs this text under this name."""
    return [sys.executable, "-S", write_script(Path.cwd() / "bin" / name, text)]


def starting(argv, text=WAIT, count=1, **options):
    """The text of a program that starts another, and then goes on as `text`."""
    return f"import subprocess\nheld = [subprocess.Popen({argv!r}, **{options!r}) for _ in range({count})]\n{text}"


class Host:
    def __init__(self, name="claude", *arguments, **popen):
        argv = [*program(f"hosts/{name}", _HOST), *arguments]
        self.process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **popen)
        self.pid = self.process.pid

    def serve(self, argv, how="sockets", env=CLAUDE_SERVER, **options):
        print(json.dumps([argv, how, env, options]), file=self.process.stdin, flush=True)
        return int(self.process.stdout.readline())

    def call(self, argv, **options):
        """As its shell tool does."""
        return self.serve(argv, "tool", start_new_session=True, **options)

    def hang_up_on(self, number):
        self.serve(None, number)

    def die(self):
        self.process.kill()
        self.process.wait()


def left_by(name, start):
    host = Host(name)
    started = start(host)
    host.die()
    return started


def listed():
    return {stray["pid"]: stray for stray in json.loads(run("heimdall-cleanup", "--strays", "--json").stdout)["strays"]}


def named_in_the_report():
    report = json.loads(run("heimdall-cleanup", "--json", "--quick").stdout)
    return "\n".join(text for text in report["suggestions"] if text.startswith("procs") and "processes" not in text)


def auto(is_allowed=True):
    return run("heimdall-cleanup", "--auto", "--quick", env={"HEIMDALL_AUTO_STRAYS": "1" if is_allowed else None})


def settle():
    """Until every process has become what it is to be."""

    def look():
        others = (process for process in psutil.process_iter(["cmdline", "num_fds"]) if process.pid != os.getpid())
        return [(process.pid, process.info) for process in others]

    seen = None
    while seen != (seen := look()):
        time.sleep(0.25)

"""The leak that Heimdall exists to end, and the processes that only resemble it."""

import ast
import ctypes
import os
import subprocess
import sys

from support.real_processes import orphan, python, write_script

PR_SET_CHILD_SUBREAPER = 36

# One Python that forks is far quicker than hundreds that start. Every tenth ignores TERM.
_LEAK = """import os, signal, sys, time
for number in range(int(sys.argv[1])):
    signal.signal(signal.SIGTERM, signal.SIG_DFL if number % 10 else signal.SIG_IGN)
    if (pid := os.fork()) == 0:
        os.close(1)
        time.sleep(600)
        os._exit(0)
    print(pid, flush=True)
"""


def spawn_leak(folder, count):
    script = write_script(folder / "leak/mock_cp.py", _LEAK)
    return list(map(int, subprocess.check_output(python(script, str(count))).split()))


def look_alikes(folder):
    named = write_script(folder / "project/mock_cp.py")
    write_script(folder / "heimdall/pyvenv.cfg", "")
    sleep = "import time; time.sleep(600)"
    commands = [
        ["tail", "-f", named],
        python(write_script(folder / "project/pytest"), named),
        [sys.executable, "-c", f"{sleep}  # {named}"],
        python(write_script(folder / "src/heimdall/manage.py")),
        python(write_script(folder / "heimdall/bin/celery")),
        python(write_script(folder / "home/.heimdall/venv/bin/heimdall-cleanup"), "--auto"),
        ["bash", write_script(folder / "opt/heimdall/bin/heimdall-presence-doctor", "read x"), "--bg"],
        ["sh", "-c", '"$@"; :', "sh", *python(named)],
        [sys.executable, "-"],
    ]
    reader, writer = os.pipe()
    return [orphan(command, stdin=reader, pass_fds=[writer]) for command in commands]


def under_subreaper(name, start):
    """Call `start` in a process that adopts orphans and then becomes `name --user`. Returns its result."""
    reader, writer = os.pipe()
    if os.fork() == 0:
        try:
            ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
            os.write(writer, repr(start()).encode() + b"\n")
            os.set_inheritable(writer, True)
            code = f"import os, time; open('/proc/self/comm', 'w').write({name!r}); os.write({writer}, b'\\n')"
            os.execv(sys.executable, [sys.executable, "-c", f"{code}; time.sleep(600)", "--user"])
        finally:
            os._exit(1)
    os.close(writer)
    with open(reader) as pipe:
        result, _ = pipe.readline(), pipe.readline()
    return ast.literal_eval(result)

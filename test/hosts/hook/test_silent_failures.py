import json
import subprocess
import sys

import pytest

from support import CHECKOUT
from support.commands import run, script
from support.garbage import write

pytestmark = pytest.mark.isolated
OLD_LIBC = """import os
def posix_spawn(*arguments, real=os.posix_spawn, **named):
    if named.get("setsid"):
        raise NotImplementedError("posix_spawn: setsid unavailable on this platform")
    return real(*arguments, **named)
os.posix_spawn = posix_spawn
"""
DIES_WHEN_DETACHED = "import os, sys\nif '--follow-up' in sys.orig_argv:\n    os._exit(1)\n"


@pytest.mark.parametrize(("python", "works"), [(OLD_LIBC, True), (DIES_WHEN_DETACHED, False)], ids=["conda", "broken"])
def test_doctor_tries_detached_work(tmp_path, python, works):
    run("heimdall-setup", "install", "--host", "claude", "--yes")
    site = write(tmp_path / "site/sitecustomize.py", python).parent
    done = run("heimdall-setup", "doctor", env={"PYTHONPATH": site})
    assert "runs detached work" in done.stdout and (done.returncode == 0) is works, done.stdout


def test_no_hook_waits_for_its_stdin_to_close():
    payload = json.dumps({"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "/a"}})
    names = ("heimdall-guard", "memory_guard.py", "heimdall-hook")
    programs = [
        *map(script, names),
        *(f"{CHECKOUT}/bin/{name}" for name in names if sys.prefix.startswith(f"{CHECKOUT}/")),
    ]
    hooks = []
    for program in programs:
        for text in ("", payload):
            hooks.append(subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, bufsize=0))
            hooks[-1].stdin.write(text.encode())
    assert {hook.wait(60) for hook in hooks} == {0}

"""Real processes for isolated tests. They all end with the test's namespace."""

import os
import subprocess
import sys
import time

from support.commands import unavailable
from support.isolation import is_isolated

NOBODY = 65534
SLEEPER = "import time\nprint(flush=True)\ntime.sleep(600)\n"
STUBBORN = "import signal\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\n" + SLEEPER


def write_script(path, text=SLEEPER):
    path.parent.mkdir(parents=True, exist_ok=True)
    # In one step: a process that is just starting may be reading the same script.
    draft = path.with_name(".draft")
    draft.write_text(text)
    draft.replace(path)
    return str(path)


def python(script, *arguments):
    return [sys.executable, "-S", str(script), *arguments]


def is_alive(pid):
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:
            return stat.read().rpartition(b") ")[2][:1] != b"Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def child(argv, wait_for_line=False, **options):
    """A process that keeps its parent. With `wait_for_line`, return once it has printed its first line."""
    assert is_isolated()
    options.setdefault("stdin", subprocess.DEVNULL)
    process = subprocess.Popen(argv, stdout=subprocess.PIPE if wait_for_line else subprocess.DEVNULL, **options)
    if wait_for_line:
        process.stdout.readline()
    return process


def orphan(argv, wait_for_line=False, **options):
    """The pid of a process whose parent has exited."""
    reader, writer = os.pipe()
    if (parent := os.fork()) == 0:
        try:
            os.write(writer, b"%d" % child(argv, wait_for_line, **options).pid)
        finally:
            os._exit(0)
    os.close(writer)
    os.waitpid(parent, 0)
    with open(reader, "rb") as pipe:
        return int(pipe.read())


def disguised(*argv, **options):
    """An orphan with this command line that only waits. It is `sh` reading a pipe, whatever its argv says."""
    reader, _ = os.pipe()
    return orphan([" ".join(argv)], executable="/bin/sh", stdin=reader, **options)


def dead_pid():
    process = subprocess.Popen(["true"])
    process.wait()
    return process.pid


def give_next_child(pid):
    with open("/proc/sys/kernel/ns_last_pid", "w") as last:
        last.write(str(pid - 1))


def as_nobody():
    """Options that start a process as an unprivileged user."""
    with open("/proc/self/uid_map") as uids:
        if int(uids.read().split()[2]) <= NOBODY:
            unavailable("acting as a second user needs real root")
    return {"user": NOBODY, "group": NOBODY, "extra_groups": []}


def hand_to_nobody(folder):
    as_nobody()
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", folder], check=True)
    os.chmod(folder.parent, 0o755)

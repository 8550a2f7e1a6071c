"""Filling the sandbox's process table, roughly as a busy machine is: a tenth are orphans, the rest have parents."""

import contextlib
import os
import signal
import subprocess
import sys

from support.real_processes import wait_until

_PER_SHELL = 10
# Forks that write over their own name and arguments: hundreds of separate starts would take gigabytes.
_ORPHANS = """import os, sys, time
count, *lines = sys.argv[1:]
start, end = map(int, open("/proc/self/stat").read().split()[47:49])
for number in range(int(count)):
    if os.fork() == 0:
        argv = lines[number % len(lines)].format(number).split()
        with open("/proc/self/mem", "wb") as memory, open("/proc/self/comm", "w") as name:
            memory.seek(start)
            memory.write("\\0".join(argv).encode().ljust(end - start, b"\\0"))
            name.write(argv[0].rpartition("/")[2])
        os.write(1, b"%d " % os.getpid())
        os.close(1)
        time.sleep(3600)
        os._exit(0)
"""


def process_count():
    return sum(name.isdigit() for name in os.listdir("/proc"))


def fill_to(count):
    shells = (count - process_count()) // _PER_SHELL
    family = "sleep 3600 & " * (_PER_SHELL - 1) + "exec >&-; wait"
    subprocess.run(["sh", "-c", f"sh -c '{family.replace(' &', ' >&- &')}' &\n" * shells], stdout=subprocess.PIPE)


@contextlib.contextmanager
def orphaned_interpreters(count, *lines):
    """Orphans with these command lines in turn. `{}` in a line stands for the orphan's number."""
    forker = [sys.executable, "-S", "-", str(count), *lines]
    pids = subprocess.check_output(forker, input=_ORPHANS.encode()).split()
    try:
        yield
    finally:
        for pid in pids:
            os.kill(int(pid), signal.SIGKILL)
    wait_until(lambda: not any(os.path.exists(b"/proc/" + pid) for pid in pids))

"""Starting gated jobs and watching them."""

import json
import subprocess
import sys
import time
from pathlib import Path

from heimdall.base.units import MIB
from heimdall.gate.queue.ledger import Ledger
from heimdall.system.processes.procfs import Procfs
from support import isolation
from support.commands import run, script

# Grows to 300 MB in half a second and holds that for one.
GROWING_JOB = [
    sys.executable,
    "-c",
    "import time; held = [(b'x' * (30 << 20), time.sleep(0.05)) for _ in range(10)]; time.sleep(1)",
]


def gated(command, *options):
    return [script("heimdall-gate"), "run", *map(str, options), "--", *map(str, command)]


def start(command, *options, **popen):
    return subprocess.Popen(gated(command, *options), **{"stdin": subprocess.DEVNULL, "text": True} | popen)


def python(code):
    return [sys.executable, "-c", code]


def holding(megabytes, seconds=60):
    """A job that takes this much memory, and then makes the file `held`."""
    return python(f"import time; held = b'x' * ({megabytes} << 20); open('held', 'w'); time.sleep({seconds})")


def until_file(name):
    return ["sh", "-c", f"until [ -e {name} ]; do sleep 0.02; done"]


def cover(path, text):
    """Put a recorded file over one of the kernel's, in an isolated test's own mounts."""
    Path(Path(path).name).write_text(text)
    isolation.mount(Path(path).name, path, flags=isolation.MS_BIND)


def machine_of_8000_mb(used_pct=0):
    """From here on the gate sees this machine and no cgroup, however full the real one is."""
    cover("/proc/meminfo", f"MemTotal: {8000 << 10} kB\nMemAvailable: {80 * (100 - used_pct) << 10} kB\n")
    isolation.mount("tmpfs", "/sys/fs/cgroup", "tmpfs")


def share_of_room(fraction):
    """A need on an idle `machine_of_8000_mb`, which this sets up, for jobs that never touch it."""
    machine_of_8000_mb()
    return int(7600 * MIB * fraction)


def eventually(question, seconds=20):
    deadline = time.monotonic() + seconds
    while not (answer := question()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return answer


def tickets():
    with Ledger() as ledger:
        return ledger.tickets()


def ticket_of(wrapper, running=True):
    """Waits until the wrapper's job has its pid, or until the wrapper is in the queue."""

    def find():
        mine = (ticket for ticket in tickets() if ticket.wrapper_pid == wrapper.pid)
        return next((ticket for ticket in mine if (ticket.job_pid if running else not ticket.is_running)), None)

    return eventually(find)


def started(wrapper):
    """Waits until the job has become its command, and gives its pid."""
    pid = ticket_of(wrapper).job_pid
    eventually(lambda: b"HEIMDALL_GATE_JOB=" in (Procfs().file(pid, "environ") or b""))
    return pid


def is_alive(pid):
    process = Procfs().read(pid)
    return bool(process and not process.is_zombie)


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]


def private_mb(pid):
    rows = (line.split() for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
    return sum(int(row[1]) for row in rows if row[0] in ("Private_Clean:", "Private_Dirty:")) / 1024


def gate_json(*arguments, **options):
    return json.loads(run("heimdall-gate", *arguments, "--json", **options).stdout)

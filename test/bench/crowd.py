"""Filling the sandbox's process table, roughly as a busy machine is: a tenth are orphans, the rest have parents."""

import os
import subprocess

_PER_SHELL = 10


def process_count():
    return sum(name.isdigit() for name in os.listdir("/proc"))


def fill_to(count):
    shells = (count - process_count()) // _PER_SHELL
    family = "sleep 3600 & " * (_PER_SHELL - 1) + "exec >&-; wait"
    subprocess.run(["sh", "-c", f"sh -c '{family.replace(' &', ' >&- &')}' &\n" * shells], stdout=subprocess.PIPE)

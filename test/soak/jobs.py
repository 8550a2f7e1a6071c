"""The user's own `heimdall-gate run` jobs, beside the agents."""

import signal
import subprocess

import psutil

from soak.world import RATE
from support.brake import growing
from support.gate import gated

TIMED_OUT = 75
_EXPECTED = {0: "finished", TIMED_OUT: "timed out waiting", -signal.SIGKILL: "were killed"}


def run_jobs(world, dice):
    while world.rest(dice.uniform(3, 12)):
        megabytes = dice.randrange(80, 240, 20)
        # Some ask for too little, which is left to the brake.
        need = dice.choice([megabytes + 20, megabytes + 20, 40])
        argv = gated(growing(megabytes, RATE, 2).split(), "--need", f"{need}M", "--timeout", 20)
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
        wrapper = psutil.Popen(world.group.wrap(argv), cwd=dice.choice(world.places) / "work", text=True, **streams)
        world.wrappers.add(wrapper)
        said = wrapper.communicate()[1]
        world.wrappers.remove(wrapper)
        world.count("waits: heimdall-gate run", "waiting for" in said)
        if wrapper.returncode in _EXPECTED and "internal error" not in said and "Traceback" not in said:
            world.count(f"gated jobs: {_EXPECTED[wrapper.returncode]}")
        else:
            world.faults.append(f"heimdall-gate run exited {wrapper.returncode}: {said}")

"""The body of `test/soak/run`."""

import argparse
import os
import random
import threading
import time
import traceback
from pathlib import Path

from heimdall.base.units import MIB
from heimdall.logs.audit import read_entries
from soak import agents, checks, jobs, kills
from soak.world import World
from support.cgroup import memory_cgroup
from support.commands import run
from support.hooks import watchers
from support.isolation import is_isolated
from support.wired import SETTINGS, WiredAgent

SEATS = 8
LIMIT_BYTES = 640 * MIB
# A hook's longest wait, and then its command.
_WINDING_DOWN_SECONDS = 180
# A soak that had none of these has shown nothing.
_MUST_HAPPEN = ("waits: a hook", "waits: heimdall-gate", "brake: paused", "killed: hosts", "killed: watchers")


def main(arguments):
    parser = argparse.ArgumentParser("test/soak/run")
    parser.add_argument("minutes", nargs="?", type=float, default=20)
    parser.add_argument("seed", nargs="?", type=int, default=random.randrange(10**6))
    options = parser.parse_args(arguments)
    assert is_isolated() and os.getpid() == 2, "it kills, so it runs only in test/sandbox"
    print(f"{options.minutes:g} minutes, seed {options.seed}, {LIMIT_BYTES // MIB} MB", flush=True)
    os.chdir(Path.home())
    assert not run("heimdall-setup", "install", "--yes", *(f"--host={name}" for name in SETTINGS)).returncode
    with memory_cgroup(LIMIT_BYTES) as group:
        world = World(group)
        _soak(world, options.minutes * 60, options.seed)
        _come_back(world)
        world.faults += [fault for check in checks.AT_THE_END for fault in check(world)]
        world.count("killed by the kernel", group.oom_kills())
    return _report(world)


def _soak(world, seconds, seed):
    def thread(work, *arguments):
        def guarded():
            try:
                work(world, *arguments)
            except BaseException:
                world.faults.append(traceback.format_exc())

        started = threading.Thread(target=guarded, name=f"{work.__name__}{arguments[:-1]}", daemon=True)
        started.start()
        return started

    threads = [thread(agents.occupy, seat, random.Random(f"{seed} seat {seat}")) for seat in range(SEATS)]
    threads += [thread(jobs.run_jobs, random.Random(f"{seed} jobs {lane}")) for lane in range(2)]
    threads += [thread(kills.kill_at_random, random.Random(f"{seed} kills")), thread(checks.mind_the_stopped)]
    time.sleep(seconds)
    world.is_over.set()
    deadline = time.monotonic() + _WINDING_DOWN_SECONDS
    for running in threads:
        running.join(max(deadline - time.monotonic(), 0))
    if stuck := [running.name for running in threads if running.is_alive()]:
        world.faults.append(f"{stuck} never finished, beside {list(map(checks.named, checks.others()))}")


def _come_back(world):
    """What a killed process leaves is for the next session start, watcher and gate caller, so there is one of each."""
    deadline = time.monotonic() + 3 * checks.GRACE_SECONDS
    while (watchers() or set(checks.others()) - set(kills.stopped())) and time.monotonic() < deadline:
        time.sleep(0.2)
    world.faults += checks.reservations(world) if not kills.stopped() else []
    for place in world.places:
        agent = WiredAgent("claude", place, world.group.wrap)
        agent.begin()
        agent.shell("npm test")
        agent.end()


def _report(world):
    for entry in read_entries():
        if entry["event"] in ("paused", "killed"):
            world.count(f"brake: {entry['event']}")
        elif entry["event"] == "resumed":
            world.count(f"brake: continued, as {entry['reason'].partition(';')[0]}")
    for what, times in sorted(world.counts.items()):
        print(f"{times:7}  {what}")
    happened = [what for what, times in world.counts.items() if times]
    world.faults += [f"too short to see {kind!r}" for kind in _MUST_HAPPEN if not any(kind in h for h in happened)]
    print(*(f"FAULT {fault}" for fault in world.faults), f"{len(world.faults)} faults", sep="\n")
    return 1 if world.faults else 0

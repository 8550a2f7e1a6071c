"""The brake beside no brake and the best fixed parallelism, in a cgroup of 1 GiB; and what the watcher costs."""

import os
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import report

from heimdall.base.units import GIB, MIB
from heimdall.known.hosts import SESSION_START
from heimdall.watcher.channel import dismiss_all
from support.brake import audited, growing
from support.cgroup import memory_cgroup
from support.garbage import write
from support.gate import eventually
from support.hooks import watchers
from support.sessions import Session

# The jobs, and the most of them that can run at once.
SETS = {"4 x 500 MB": ([500] * 4, 1), "12 x 300 MB": ([300] * 12, 3)}
RATES = (50, 200, 1000)
WATCHED_SECONDS = 20


@contextmanager
def nothing_learned():
    with tempfile.TemporaryDirectory() as home:
        os.environ["HEIMDALL_HOME"] = home
        try:
            yield
        finally:
            dismiss_all()


def by_hand(commands, at_once, limit=GIB):
    """Seconds, jobs finished and OOM kills."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with memory_cgroup(limit) as group, ThreadPoolExecutor(at_once) as pool:
        began = time.perf_counter()
        codes = list(pool.map(lambda command: subprocess.call(group.wrap(command.split()), **quiet), commands))
        return time.perf_counter() - began, codes.count(0), group.oom_kills()


def unasked(commands):
    with nothing_learned():
        return in_sessions(commands)


def in_sessions(commands, limit=GIB, stuck_seconds=60):
    """The same, and the pauses, with each command in a session of its own and all of them at once."""
    earlier_pauses = len(audited("paused"))
    with memory_cgroup(limit) as group, ThreadPoolExecutor(len(commands)) as pool:
        sessions = [Session(wait=110, wrap=group.wrap) for _ in commands]
        for session in sessions:
            session.post(SESSION_START).answer()
        time.sleep(1)
        began = time.perf_counter()
        runs = [pool.submit(session.run, command) for session, command in zip(sessions, commands, strict=True)]
        done, stuck = wait(runs, stuck_seconds)
        seconds, kills = time.perf_counter() - began, group.oom_kills()
        for pid in group.pids() if stuck else ():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        dismiss_all()
        return seconds, [run.result() for run in done].count(0), kills, len(audited("paused")) - earlier_pauses


def as_a_build(command):
    """The gate knows `make` for heavy, and reserves its default for it."""
    write(Path("make"), '#!/bin/sh\nexec "$@"\n').chmod(0o755)
    return f"./make {command}"


def compare(name, sizes, at_once, rate):
    commands, what = [growing(size, rate, 1) for size in sizes], f"{name} at {rate} MB/s"
    seconds, finished, kills = by_hand(commands, len(commands))
    report(f"{what}, no brake: finished", finished, unit="", detail=f"{kills} OOM kills, {seconds:.1f} s")
    fixed_seconds, *_ = by_hand(commands, at_once)
    for how, lines in (("brake alone", commands), ("gate and brake", [as_a_build(command) for command in commands])):
        seconds, finished, kills, pauses = unasked(lines)
        report(f"{what}, {how}: finished", finished, unit="", at_least=len(sizes), detail=f"{kills} OOM kills")
        detail = f"{seconds:.1f} s against {fixed_seconds:.1f} s, {pauses} pauses"
        report(f"{what}, {how}: against {at_once} at once", seconds / fixed_seconds, at_most=1.7, detail=detail)


def needless_pauses():
    for rate in RATES:
        for name, sizes in (("660 MB alone", [660]), ("4 x 115 MB", [115] * 4), ("2 x 240 MB", [240] * 2)):
            *_, pauses = unasked([growing(size, rate, 1) for size in sizes])
            report(f"{name} at {rate} MB/s: pauses", pauses, unit="", at_most=0)


def cost(what, watcher, at_most):
    def cpu_seconds():
        return sum(int(open(f"/proc/{watcher.pid}/task/{t.id}/schedstat").read().split()[0]) for t in watcher.threads())

    time.sleep(3)
    before = cpu_seconds()
    time.sleep(WATCHED_SECONDS)
    report(f"watcher, {what}: CPU", (cpu_seconds() - before) / 1e7 / WATCHED_SECONDS, unit="%", at_most=at_most)


def watcher_costs(processes):
    crowd = [subprocess.Popen(["sleep", "600"]) for _ in range(processes)]
    with nothing_learned(), memory_cgroup(GIB) as group:
        sessions = [Session(wrap=group.wrap) for _ in range(4)]
        for session in sessions:
            session.post(SESSION_START).answer()
            session.run("true")
        [watcher] = eventually(watchers)
        cost(f"{processes} processes, 4 idle sessions", watcher, 0.5)
        sessions[0].begin(growing(200, 10, 60, 8))
        sessions[1].begin("while :; do sleep 0.05; done")
        sessions[2].begin(growing(100, 200, 60))
        cost(f"{processes} processes, 3 jobs", watcher, 2)
        sessions[3].begin(growing(2000, 400))
        eventually(lambda: audited("paused"))
        cost(f"{processes} processes, 4 jobs at the floor", watcher, 2)
        report(f"watcher, {processes} processes: resident", watcher.memory_info().rss / MIB, unit=" MB", at_most=15)
    for process in crowd:
        process.kill()
        process.wait()


def main():
    for name, (sizes, at_once) in SETS.items():
        for rate in RATES:
            compare(name, sizes, at_once, rate)
    needless_pauses()
    for processes in (400, 4000):
        watcher_costs(processes)


if __name__ == "__main__":
    main()

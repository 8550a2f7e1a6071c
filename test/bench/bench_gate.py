"""The gate: the cost of a verdict, and twelve jobs of 300 MB in a cgroup of 1 GiB."""

import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import report, report_against_bare_python, script

from heimdall.base.units import GIB
from heimdall.known.hosts import SESSION_START
from support.cgroup import memory_cgroup
from support.gate import GROWING_JOB, eventually, gated, private_mb, tickets
from support.sessions import Session

JOBS = 12


def schedule(argv, at_once, meanwhile=lambda: None):
    """Seconds, jobs finished, OOM kills, and what `meanwhile` returned."""
    with memory_cgroup(GIB) as group, ThreadPoolExecutor(at_once) as pool:
        began = time.perf_counter()
        codes = pool.map(lambda _: subprocess.call(group.wrap(argv), stderr=subprocess.DEVNULL), range(JOBS))
        observed = meanwhile()
        finished = list(codes).count(0)
        return time.perf_counter() - began, finished, group.oom_kills(), observed


def unasked():
    """Twelve sessions, in which no Heimdall command is typed, after one run that teaches the peak."""
    Path("job.py").write_text(GROWING_JOB[-1])
    command = f"{sys.executable} job.py"
    with memory_cgroup(GIB) as group, ThreadPoolExecutor(JOBS) as pool:
        sessions = [Session(wait=110, wrap=group.wrap) for _ in range(JOBS)]
        for session in sessions:
            session.post(SESSION_START).answer()
        sessions[0].run(command)
        time.sleep(1)
        began = time.perf_counter()
        finished = list(pool.map(lambda session: session.run(command), sessions)).count(0)
        return time.perf_counter() - began, finished, group.oom_kills()


def heaviest_waiter_mb():
    eventually(lambda: len(tickets()) == JOBS)
    return max(private_mb(ticket.wrapper_pid) for ticket in tickets() if not ticket.is_running)


def gnu_parallel():
    argv = ["parallel", "--will-cite", f"-j{JOBS}", "--memfree", "320M", "-N0", "-q", *GROWING_JOB, ":::", *"x" * JOBS]
    with memory_cgroup(GIB) as group:
        failed = subprocess.call(group.wrap(argv), stderr=subprocess.DEVNULL)
        what = "twelve jobs under parallel --memfree 320M: OOM kills"
        report(what, group.oom_kills(), unit="", detail=f"{JOBS - failed} finished")


def main():
    subprocess.run([script("heimdall-gate")], check=True, stdout=subprocess.DEVNULL)  # It must be green.
    report_against_bare_python("gate: a green verdict, stored", [script("heimdall-gate")], at_most=3.5)
    report_against_bare_python("gate: run -- true", gated(["true"]), at_most=None)
    _, finished, kills, _ = schedule(GROWING_JOB, JOBS)
    report("twelve jobs all at once, no gate: OOM kills", kills, unit="", detail=f"{finished} finished")
    if shutil.which("parallel"):
        gnu_parallel()
    by_hand, *_ = schedule(GROWING_JOB, 3)
    seconds, finished, kills, waiter_mb = schedule(gated(GROWING_JOB, "--need", "320M"), JOBS, heaviest_waiter_mb)
    report("twelve gated jobs: finished", finished, unit="", at_least=JOBS)
    report("twelve gated jobs: OOM kills", kills, unit="", at_most=0)
    detail = f"{seconds:.1f} s against {by_hand:.1f} s"
    report(
        "twelve gated jobs: wall time against three at a time by hand", seconds / by_hand, at_most=1.7, detail=detail
    )
    report("twelve gated jobs: private memory of the heaviest waiter", waiter_mb, unit=" MB", at_most=12)
    seconds, finished, kills = unasked()
    report("twelve sessions, unasked: finished", finished, unit="", at_least=JOBS)
    report("twelve sessions, unasked: OOM kills", kills, unit="", at_most=0)
    detail = f"{seconds:.1f} s against {by_hand:.1f} s"
    report("twelve sessions, unasked: wall time against by hand", seconds / by_hand, at_most=1.3, detail=detail)


if __name__ == "__main__":
    main()

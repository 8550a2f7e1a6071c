"""Runs of a real tool at once, with room for all and with room for one and a half. `builds` starts this."""

import os
import shutil
import subprocess
import sys
import time
from unittest.mock import patch

from bench_brake import by_hand, in_sessions, nothing_learned
from harness import report

from heimdall.base.units import GIB, MIB
from support import CHECKOUT
from support.cgroup import memory_cgroup

COMMANDS = {
    "tsc": "tsc --noEmit --strict --skipLibCheck --target es2022 --module nodenext zod/index.ts zod/v3/index.ts",
    "vitest": "vitest run --maxWorkers=3 --no-cache zod/v3/tests",
    "pytest": f"pytest -q -n 3 -p no:cacheprovider {CHECKOUT}/test/base/test_secrets.py {CHECKOUT}/test/guard/notes",
    "cargo": "cargo build -q -j 2 --offline --target-dir target/{copy}",
}
COPIES = 3
STUCK_SECONDS = 240


def peak_bytes(command):
    with memory_cgroup(2 * GIB) as group:
        job, peak = subprocess.Popen(group.wrap(["sh", "-c", command]), stdout=subprocess.DEVNULL), 0
        while job.poll() is None:
            stats = dict(line.split() for line in (group.folder / "memory.stat").read_text().splitlines())
            peak = max(peak, int(stats["anon" if group.is_v2 else "total_rss"]))
            time.sleep(0.02)
    assert job.returncode == 0, f"{command} fails by itself"
    return peak


def measure(name):
    def fresh(copies=COPIES):
        shutil.rmtree("target", ignore_errors=True)
        return [COMMANDS[name].format(copy=copy) for copy in range(copies)]

    def show(what, seconds, finished, kills, pauses=None):
        detail = f"{kills} OOM kills, {seconds:.1f} s" + ("" if pauses is None else f", {pauses} pauses")
        report(f"{name}, {what}: finished", finished, unit="", detail=detail)

    def unasked(what, copies, limit):
        """With the gate off no peak is learned, so only with it on is there a second run to show."""
        with nothing_learned(), patch.dict(os.environ, HEIMDALL_NO_GATE="1"):
            show(f"{what}, brake alone", *in_sessions(fresh(copies), limit, STUCK_SECONDS))
        with nothing_learned():
            for run in ("first run", "peak learned") if copies == COPIES else ():
                show(f"{what}, gate and brake, {run}", *in_sessions(fresh(copies), limit, STUCK_SECONDS))

    peak = peak_bytes(fresh()[0])
    tight = int(peak * 1.75) + 128 * MIB
    report(f"{name}: peak", peak / MIB, unit=" MB", detail=f"the tight limit is {tight // MIB} MB")
    for copies in sorted({min(GIB // peak, COPIES), COPIES}):
        share = f"{copies} in 2 GiB, {copies * peak / (2 * GIB):.0%} of it"
        show(f"{share}, no brake", *by_hand(fresh(copies), copies, 2 * GIB))
        unasked(share, copies, 2 * GIB)
    unasked("1, tight", 1, tight)
    show("3, tight, no brake", *by_hand(fresh(), COPIES, tight))
    show("3, tight, one at a time", *by_hand(fresh(), 1, tight))
    unasked("3, tight", COPIES, tight)


if __name__ == "__main__":
    for name in sys.argv[1:] or COMMANDS:
        measure(name)

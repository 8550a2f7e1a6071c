"""The health commands against the original's probes, a bare pass over /proc, `ps aux` and glances."""

import os
import shutil
import sys
from pathlib import Path
from unittest import mock

from crowd import fill_to, orphaned_interpreters
from harness import medians_ms, peak_mb, report, script, time_ms

from support import real_processes as real
from support.leaks import spawn_leak

NAMES = "python3 Python node bun ruby java deno"
PROBES = ["sh", "-c", f"ps -axo pid=,ppid=,command=; for name in {NAMES}; do pgrep -x $name; done"]
BARE_PASS = """import os
for name in os.listdir("/proc"):
    if name.isdigit():
        with open(f"/proc/{name}/stat", "rb") as stat:
            stat.read().rpartition(b")")[2].split()
"""
QUIET = [script("heimdall-sysmon"), "--quiet"]
BARE = [sys.executable, "-c", BARE_PASS]
ORPHANS = {
    "Heimdall's own": ["python3 /tmp/leak/mock_cp.py"],
    "own, all different": ["python3 /tmp/leak-{0}/mock_cp.py --port {0}"],
    "`python3 -`": ["python3 -"],
    "scripts, all different": ["node /src/app/worker.js --id {}", "python3 -u jobs/crawl.py --shard {}"],
}


def compare(what, times, ours, theirs, **target):
    ratio = times[theirs] / times[ours] if "at_least" in target or not target else times[ours] / times[theirs]
    report(what, ratio, detail=f"{times[ours]:.0f} ms against {times[theirs]:.0f} ms", **target)


def reap():
    leaked = spawn_leak(Path.home(), 692)
    seconds = time_ms([script("heimdall-sysmon"), "--reap-hmd-orphans"]) / 1000
    assert not any(map(real.is_alive, leaked))
    report("ending 692 orphans, a tenth ignoring TERM", seconds, " s", at_most=5)


def orphans():
    """They are old and large enough to be stray suspects, on a machine of any size."""
    with mock.patch.dict(os.environ, HMD_STRAY_AGE_MIN_SEC="0", HMD_STRAY_WARN_PCT="1"):
        for shape, lines in ORPHANS.items():
            with orphaned_interpreters(400, *lines):
                times = medians_ms({"quiet": QUIET, "bare": BARE})
            compare(f"sysmon --quiet, 400 orphaned interpreters: {shape}", times, "quiet", "bare", at_most=1.5)


def at(count):
    fill_to(count)
    cleanup = [script("heimdall-cleanup"), "--json"]
    times = medians_ms({"quiet": QUIET, "cleanup": cleanup, "probes": PROBES}, runs=15)
    compare(f"sysmon --quiet, {count} processes: faster than the probes", times, "quiet", "probes", at_least=7)
    compare(f"cleanup --json, {count} processes: faster than the probes", times, "cleanup", "probes", at_least=4)
    stale = Path(os.environ["TMPDIR"], "hmd-1")
    stale.touch()
    os.utime(stale, (0, 0))
    times |= medians_ms({"cleanup": cleanup}, runs=15)
    compare("  the same with garbage, so open files are read", times, "cleanup", "probes", at_least=4)
    stale.unlink()
    times = medians_ms({"quiet": QUIET, "bare": BARE})
    compare(f"sysmon --quiet, {count} processes: times a bare pass over /proc", times, "quiet", "bare", at_most=1.3)
    report(f"sysmon --quiet, {count} processes: peak memory", peak_mb(QUIET), " MB", at_most=20)
    if shutil.which("glances"):
        glances = ["glances", "--stdout", "mem,fs,processcount", "--stop-after", "1", "--time", "0.01"]
        times = medians_ms({"quiet": QUIET, "glances": glances}, runs=3)
        compare(f"sysmon --quiet, {count} processes: faster than glances", times, "quiet", "glances")


def listings():
    home = Path.home()
    for _ in range(5):
        real.child(real.python(real.write_script(home / "claude")), True)
        real.orphan(real.python(real.write_script(home / "mcp_server.py")), True)
    os.environ["HMD_STRAY_AGE_MIN_SEC"] = "0"
    commands = {
        "--agents": [script("heimdall-sysmon"), "--agents"],
        "--strays": [script("heimdall-cleanup"), "--strays"],
    }
    times = medians_ms(commands | {"ps": ["ps", "aux"]}, runs=7)
    for flag in commands:
        compare(f"{flag}, 4000 processes: times ps aux", times, flag, "ps", at_most=1)


reap()
orphans()
at(400)
at(4000)
listings()

"""Measured peaks, default needs and `--max`."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from heimdall.base.units import GIB, MIB
from heimdall.gate import peaks
from heimdall.logs.audit import read_entries
from heimdall.system.mounts import mount_of, parse_mountinfo
from support.cgroup import memory_cgroup
from support.commands import run_argv
from support.garbage import mark_as_repository
from support.gate import (
    eventually,
    gated,
    holding,
    is_alive,
    machine_of_8000_mb,
    python,
    start,
    started,
    ticket_of,
    until_file,
)

SLEEPER = "sleep 60 >/dev/null 2>&1"

KEY = {"key": peaks.RUNS_REMEMBERED}


def pid_in(name):
    return int(eventually(lambda: Path(name).exists() and Path(name).read_text()))


@pytest.mark.parametrize(
    ("peak", "total", "need"),
    [
        (None, 8 * GIB, GIB),
        (None, GIB, 256 * MIB),
        (None, None, GIB),
        (3 * GIB, 8 * GIB, 3 * GIB),
        (9 * GIB, 8 * GIB, 6 * GIB),
    ],
)
def test_estimates(peak, total, need):
    assert peaks.estimated_need(peak, total) == need


def test_the_estimate_is_the_largest_of_the_last_five_runs():
    seen = []
    for peak in (900, 100, 200, 100, 100, 100):
        peaks.remember_run(KEY, [], peak, GIB)
        seen.append(peaks.measured_peak(KEY))
    assert seen == [900] * 5 + [200]
    assert peaks.measured_peak({"other": 5}) is None


def test_a_failed_run_can_only_raise_the_estimate():
    peaks.remember_run(KEY, [], MIB, 8 * GIB, has_failed=True)
    assert peaks.measured_peak(KEY) is None
    peaks.remember_run(KEY, [], 2 * GIB, 8 * GIB, has_failed=True)
    assert peaks.measured_peak(KEY) == 2 * GIB


def test_a_key_names_the_command_and_the_project(monkeypatch, tmp_path):
    def key(folder, *argv):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        return peaks.command_key(os.getcwd(), argv)

    mark_as_repository(tmp_path / "one")
    assert key("one", "make", "all") == key("one/src", "make", "all")
    assert len({key("one", "make", "all"), key("one", "make all"), key("two", "make", "all")}) == 3


@pytest.mark.isolated
def test_the_next_run_reserves_the_peak_of_the_whole_tree():
    machine_of_8000_mb()
    child = shlex.join(holding(60))
    job = ["sh", "-c", f"{child} & one=$!; {child} & {until_file('go')[2]}; kill $one $!"]
    first = start(job)
    assert ticket_of(first).need_bytes == GIB
    eventually(lambda: ticket_of(first).used_bytes > 120 * MIB)
    Path("go").touch()
    assert first.wait(20) == 0
    Path("go").unlink()
    assert 120 * MIB < ticket_of(start(job)).need_bytes < 160 * MIB


@pytest.mark.isolated
def test_the_default_need_fits_a_small_machine_and_a_larger_one_is_refused():
    with memory_cgroup(64 * MIB) as group:
        assert run_argv(group.wrap(gated(["true"], "--timeout", 0))).returncode == 0
        refused = run_argv(group.wrap(gated(["true"], "--need", "64M")))
    assert refused.returncode == 2 and "can never fit: the cgroup's limit is 64.0 MB" in refused.stderr


@pytest.mark.isolated
def test_max_ends_the_whole_tree_and_nothing_else():
    machine_of_8000_mb()
    bystander = subprocess.Popen(holding(100))
    neighbour = started(start(["sleep", "60"], "--need", "1M"))
    hog = shlex.join([*holding(40), "--password=hunter2hunter2"])
    job = f"""
        trap '' TERM
        (env -i setsid {SLEEPER} & echo $! >daemon)
        (setsid {hog} & echo $! >hog)
        {hog}
        exit 0
    """
    done = run_argv(gated(["sh", "-c", job], "--max", "70M"))
    assert done.returncode == 137 and "over its --max of 70.0 MB; ended 4 of its processes" in done.stderr
    assert not is_alive(pid_in("daemon")) and not is_alive(pid_in("hog"))
    assert bystander.poll() is None and is_alive(neighbour)
    lines = {line["pid"]: line for line in read_entries()}
    assert len(lines) == 4 and "hunter2" not in str(lines)
    line = lines[pid_in("hog")]
    assert (line["event"], line["kind"], line["signal"]) == ("killed", "gated-job", "KILL")
    assert line["bytes"] > 20 * MIB and "held = " in line["command_line"] and "--max" in line["reason"]


@pytest.mark.isolated
def test_max_spares_children_that_the_wrapper_had_before_the_job():
    machine_of_8000_mb()
    job = ["sh", "-c", f"touch go; (setsid {SLEEPER} & echo $! >daemon); {shlex.join(holding(60))}"]
    elder = f"({until_file('go')[2]}; {SLEEPER} & echo $! >elder) >/dev/null 2>&1 &"
    done = run_argv(["sh", "-c", f'{elder} exec "$@"', "sh", *gated(job, "--max", "40M")])
    assert done.returncode == 137
    assert is_alive(pid_in("elder")) and not is_alive(pid_in("daemon"))


@pytest.mark.isolated
def test_max_holds_after_the_wrapper_is_killed():
    machine_of_8000_mb()
    job = f"(setsid {SLEEPER} & echo $! >daemon); {until_file('go')[2]}; {shlex.join(holding(60))}"
    wrapper = start(["sh", "-c", job], "--max", "40M")
    root, daemon = started(wrapper), pid_in("daemon")
    wrapper.kill()
    Path("go").touch()
    eventually(lambda: not is_alive(root) and not is_alive(daemon))


@pytest.mark.isolated
def test_max_counts_neither_shared_pages_twice_nor_mapped_files():
    machine_of_8000_mb()
    # Older kernels do not tell mapped files apart, and a file in a tmpfs really is memory.
    is_on_disk = mount_of(os.getcwd(), parse_mountinfo(Path("/proc/self/mountinfo").read_text())).kind != "tmpfs"
    with open("large", "wb") as file:
        file.truncate(100 * MIB if is_on_disk and "Pss_Anon" in Path("/proc/self/smaps_rollup").read_text() else 1)
    job = """
import mmap, os, subprocess, time
held = b"x" * (50 << 20)
with open("large") as file:
    mapped = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
mapped.find(b"x")
for _ in range(100):
    subprocess.run("true")
os.fork(), os.fork()
time.sleep(0.4)
"""
    done = run_argv(gated(python(job), "--max", "90M"))
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.isolated
def test_max_is_refused_where_the_job_cannot_be_seen():
    machine_of_8000_mb()
    blind = ["unshare", "--pid", "--fork"]
    assert run_argv([*blind, *gated(["sh", "-c", "exit 4"])]).returncode == 4
    done = run_argv([*blind, *gated(["touch", "ran"], "--max", "1G")])
    assert done.returncode == 2 and "--max cannot be enforced" in done.stderr and not Path("ran").exists()

"""psutil's own macOS module, over a stand-in for its C half that answers in the shapes of that half's source."""

import importlib
import os
import subprocess
import sys
from collections import namedtuple
from unittest.mock import MagicMock

import psutil
import pytest

from heimdall.system.processes import holders
from heimdall.system.processes.psutil import PsutilProcesses
from heimdall.system.processes.psutil_inside import keep_start_times_fixed
from support.real_processes import child, is_alive, wait_until

BOOT, START, RUNNING, NO_TERMINAL = 1_790_000_000.0, 1_790_000_500.25, 2, -1


@pytest.fixture
def kernel(monkeypatch):
    if psutil.version_info[:2] != (7, 2):
        pytest.skip("the stand-in has the shapes of psutil 7.2")
    native, uid = MagicMock(SRUN=RUNNING, ZombieProcessError=type("Zombie", (Exception,), {})), os.geteuid()
    native.boot_time.return_value = BOOT
    native.proc_kinfo_oneshot.return_value = (1, uid, uid, uid, 20, 20, 20, NO_TERMINAL, START, RUNNING, "node")
    native.proc_pidtaskinfo_oneshot.return_value = (1.5, 0.5, 50 << 20, 400 << 30, 9, 0, 7, 100)
    native.proc_cwd.return_value, native.proc_exe.return_value = "/Users/dev", "/opt/homebrew/bin/node"
    native.proc_is_zombie.return_value = False
    for name in ("_psutil_osx", "_psosx"):
        monkeypatch.setitem(sys.modules, f"psutil.{name}", native)
        monkeypatch.setattr(psutil, name, native, raising=False)
    del sys.modules["psutil._psosx"]
    monkeypatch.setattr(psutil, "_psplatform", importlib.import_module("psutil._psosx"))
    monkeypatch.setattr("psutil._ntuples.pcputimes", namedtuple("Times", "user system children_user children_system"))
    monkeypatch.setattr("psutil._ntuples.pmem", namedtuple("Memory", "rss vms pfaults pageins"))
    keep_start_times_fixed()
    return native


@pytest.mark.parametrize("step_seconds", [-3, 40])
def test_a_process_stays_the_same_one_when_the_clock_is_set(kernel, step_seconds):
    before = PsutilProcesses().read(os.getpid())
    kernel.boot_time.return_value = BOOT + step_seconds
    assert PsutilProcesses().read(os.getpid()).start == before.start == START * 1_000_000


def test_the_kernel_is_not_in_the_callers_session(kernel):
    process = PsutilProcesses().read(0)
    assert (process.pgid, process.sid) == (0, 0)


def test_a_private_file_hides_no_other_and_an_open_folder_is_held(kernel, monkeypatch):
    paths = ["/Users/dev/Library/Mail/index", "/private/tmp/hmd-1", "/Users/dev/worktree"]
    kernel.proc_open_files.return_value = [(path, number) for number, path in enumerate(paths)]
    monkeypatch.setattr("psutil._psosx.isfile_strict", MagicMock(side_effect=PermissionError))
    assert holders._psutil_paths(os.getpid())[2:] == paths


@pytest.mark.parametrize(("listing", "expected"), [("p7\0\nf3\0n/private/tmp/a\0\n", ["/private/tmp/a"]), (None, None)])
def test_a_refused_descriptor_is_left_to_lsof_and_else_unknown(kernel, monkeypatch, listing, expected):
    kernel.proc_open_files.side_effect = PermissionError
    monkeypatch.setattr("heimdall.system.tools.ask_tool", lambda *argv: listing)
    assert holders._psutil_paths(os.getpid()) == expected


def test_a_process_that_may_not_be_inspected_is_not_unknown(kernel):
    kernel.proc_open_files.side_effect = kernel.proc_cwd.side_effect = PermissionError
    assert holders._psutil_paths(os.getpid()) == ["/opt/homebrew/bin/node"]


@pytest.mark.isolated
def test_a_terminal_that_was_opened_after_the_first_scan_counts():
    PsutilProcesses().scan()
    code = "import os, time; os.login_tty(os.openpty()[1]); time.sleep(600)"
    process = child([sys.executable, "-S", "-c", code])
    wait_until(lambda: os.readlink(f"/proc/{process.pid}/fd/0").startswith("/dev/pts/"))
    assert PsutilProcesses().read(process.pid).has_terminal


@pytest.mark.isolated
def test_a_zombie_is_neither_stopped_nor_running():
    process = subprocess.Popen(["true"])
    wait_until(lambda: not is_alive(process.pid))
    assert PsutilProcesses().signal_state(process.pid) is None

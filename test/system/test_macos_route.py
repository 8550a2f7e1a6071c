"""The macOS branches, run here over psutil. There is no launchctl or Data volume, which is the case to fail safe in."""

import json
import sys

import pytest

from support import real_processes as real
from support.commands import run_argv
from support.garbage import old

pytestmark = pytest.mark.isolated


def as_macos(command, *arguments):
    code = f"import heimdall.system as s; s.IS_MACOS = True; from heimdall.cli.{command} import main; main()"
    done = run_argv([sys.executable, "-c", code, *arguments, "--json"], env={"HMD_STRAY_AGE_MIN_SEC": 0})
    return json.loads(done.stdout)


def test_without_launchctl_a_leak_is_counted_and_nothing_is_ended(tmp_path):
    pids = [
        real.orphan(real.python(real.write_script(tmp_path / name)), True, env={"CLAUDE_PID": "4000000"})
        for name in ("mock_cp.py", "mcp_server.py")
    ]
    assert as_macos("sysmon")["procs"]["hmd_orphans"] == 1
    assert "launchctl" in as_macos("cleanup", "--apply")["reap"]["processes"][0]["reason"]
    assert as_macos("cleanup", "--strays", "--apply", "--yes")["strays"] == []
    assert all(map(real.is_alive, pids))


def test_open_files_and_sessions_come_from_psutil(tmp_path):
    held, stale = old(tmp_path / "tmp/hmd-1"), old(tmp_path / "tmp/hmd-2")
    with open(held) as file:
        agent = real.child(real.python(real.write_script(tmp_path / "claude")), True, stdin=file)
    as_macos("gc", "temp")
    assert held.exists() and not stale.exists()
    [session] = as_macos("sysmon", "--agents")["sessions"]
    assert session["pid"] == agent.pid and session["bytes"] > 0


@pytest.mark.parametrize("detail", ["cmdline", "terminal", "create_time", "open_files"])
def test_a_process_that_psutil_fails_on_is_unknown_and_the_run_goes_on(tmp_path, detail):
    held = old(tmp_path / "tmp/hmd-1")
    with open(held) as file:
        holder = real.child(["sleep", "600"], stdin=file)
    code = f"""import psutil, heimdall.system
heimdall.system.IS_MACOS = True
def failing(self, real=psutil.Process.{detail}):
    if self.pid == {holder.pid}:
        raise RuntimeError("proc_pidinfo failed")
    return real(self)
psutil.Process.{detail} = failing
from heimdall.system.processes.table import is_proved_dead
assert not is_proved_dead({holder.pid})
from heimdall.cli.cleanup import main
main()"""
    done = run_argv([sys.executable, "-c", code, "--apply", "--json"])
    assert done.returncode == 0 and not json.loads(done.stdout)["problems"] and held.exists()

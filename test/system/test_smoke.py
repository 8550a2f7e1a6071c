"""`test/smoke` runs on users' machines with no sandbox, so here it runs among bystanders that it must not touch."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from heimdall import settings
from support import CHECKOUT
from support import real_processes as real
from support.commands import require, run_argv
from support.garbage import old
from support.smoke.stage import neutral_folder

pytestmark = pytest.mark.isolated
SMOKE = CHECKOUT / "test/smoke"
# Each notes every signal that can be caught. CONT gives a pause away.
BYSTANDER = """import signal, sys, time
for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD}:
    signal.signal(number, lambda number, _: open(sys.argv[1], "a").write(f"{number} "))
print(flush=True)
time.sleep(600)
"""


def running():
    return {pid: state for pid in filter(str.isdigit, os.listdir("/proc")) if (state := _state(pid))}


def _state(pid):
    with suppress(OSError), open(f"/proc/{pid}/stat") as stat:
        return {"Z": None, "T": "stopped"}.get(stat.read().rpartition(") ")[2][0], "alive")


def files(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def user(tmp_path):
    """Call it for the options that start a process as an ordinary user, among what a cleanup would take."""

    def set_up():
        require("free", "ps", "df")
        old(tmp_path / "tmp/hmd-1")
        scripts = [real.write_script(tmp_path / name, BYSTANDER) for name in ("mock_cp.py", "mcp_server.py", "claude")]
        real.hand_to_nobody(tmp_path)
        leaked = {"CLAUDECODE": "1", "CLAUDE_PID": "4000000"}
        for script in scripts:
            real.orphan(real.python(script, tmp_path / "signals"), True, env=leaked, **real.as_nobody())
        os.environ |= leaked | {"HEIMDALL_AUTO_STRAYS": "1", "HEIMDALL_BRAKE": "end", "HMD_STRAY_AGE_MIN_SEC": "0"}
        return real.as_nobody()

    return set_up


def test_it_passes_and_touches_nothing_else(tmp_path, user):
    options = user()
    before = running(), files(tmp_path)
    done = run_argv([SMOKE], **options)
    assert done.returncode == 0 and " 0 differ" in done.stdout and "not root" in done.stdout, done.stdout + done.stderr
    assert all(f"ok       {name}" in done.stdout for name in ("pause", "end", "watcher", "gate run", "hook session"))
    assert (running(), files(tmp_path)) == before


@pytest.mark.parametrize(("group", "last_seen"), [("processes", "resident size"), ("commands", "gate run")])
def test_ctrl_c_leaves_nothing_behind(tmp_path, user, group, last_seen):
    options = user()
    before = running(), files(tmp_path)
    with subprocess.Popen([SMOKE, group], stdout=subprocess.PIPE, text=True, process_group=0, **options) as smoke:
        assert any(last_seen in line for line in smoke.stdout)
        os.killpg(smoke.pid, signal.SIGINT)
        assert "DIFFERS" not in smoke.stdout.read()
    assert smoke.returncode == 130 and (running(), files(tmp_path)) == before


@pytest.mark.parametrize("mark", [".git", settings.SPOOL_FOLDER])
def test_its_folder_is_never_below_a_repository_or_waiting_writes(tmp_path, mark):
    assert neutral_folder() == tmp_path / "tmp"
    (tmp_path / mark).mkdir()
    assert not neutral_folder().is_relative_to(tmp_path)


def test_a_wrong_reading_fails_it():
    code = f"""import sys; sys.path.insert(0, {str(CHECKOUT / "test")!r})
from heimdall.system.processes import procfs
procfs._PAGE_BYTES *= 4
from support.smoke.main import main
sys.exit(main(["processes"]))"""
    done = run_argv([sys.executable, "-c", code])
    [line] = [line for line in done.stdout.splitlines() if line.startswith("DIFFERS")]
    assert done.returncode == 1 and "resident size" in line and "Heimdall says" in line and "ps says" in line

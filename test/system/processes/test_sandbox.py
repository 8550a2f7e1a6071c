import json
import shutil

import pytest

from heimdall.system.processes.sandbox import Confinement, init_sign, variable_sign
from support import real_processes as real
from support.commands import run, run_argv
from support.garbage import old, repository, worktree, write

AGENTS_CALL = {"init_is_from_agent": True, "caller_is_from_agent": True}


@pytest.mark.parametrize(
    ("name", "confinement", "is_sandbox"),
    [
        ("bwrap", {}, True),
        ("3", {}, True),
        ("codex", AGENTS_CALL, True),
        ("codex", {"maps_one_user": True}, True),
        ("codex-linux-san", {"init_is_from_agent": None}, True),
        ("new-helper", AGENTS_CALL | {"gains_no_privileges": True}, True),
        ("codex", {"caller_is_from_agent": True}, False),
        ("claude", {"caller_is_from_agent": True, "gains_no_privileges": True}, False),
        ("sh", AGENTS_CALL, False),
        ("systemd", {}, False),
        ("codex", {"init_is_from_agent": True, "init_descends_from": ("claude",)}, False),
        ("codex", {"init_is_from_agent": True, "init_descends_from": ("claude", "codex")}, True),
    ],
)
def test_what_pid_1_shows(name, confinement, is_sandbox):
    assert bool(init_sign(name, lambda: Confinement(**confinement))) is is_sandbox


def test_what_the_variables_show():
    signs = ["SANDBOX_RUNTIME=1", "CODEX_SANDBOX=seatbelt", "CODEX_SANDBOX_NETWORK_DISABLED=1", "SANDBOX=sandbox-exec"]
    others = ["SANDBOX=true", "SANDBOX_RUNTIME=0", "CLAUDECODE=1"]
    assert [line for line in signs + others if variable_sign(dict([line.split("=")]))] == signs


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("init", "options", "is_sandbox"),
    [
        ("3", ["--mount-proc"], True),
        ("sh", [], True),
        ("sh", ["--mount-proc"], False),
        ("claude", ["--mount-proc"], False),
    ],
)
def test_a_sandbox_keeps_everything_and_a_container_collects(tmp_path, home, init, options, is_sandbox):
    garbage = [old(tmp_path / "tmp/hmd-1"), worktree(repository(tmp_path / "work"))]
    log = write(home / ".heimdall/logs/a.log", b"line\n" * 300_000)
    shutil.copy("/bin/sh", tmp_path / init)
    command = ["unshare", "--pid", "--fork", *options, tmp_path / init, "-c", "heimdall-cleanup --apply; :"]
    run_argv(command, env={"HMD_GC_WORKTREE_MIN_AGE_MIN": 0})
    assert [*(path.exists() for path in garbage), log.stat().st_size > 1000] == [is_sandbox] * 3


@pytest.mark.isolated
def test_reports_say_unknown_and_nothing_is_ended(tmp_path, home):
    inside = {"SANDBOX_RUNTIME": 1}
    leak = real.orphan(real.python(real.write_script(tmp_path / "mock_cp.py")), True)
    old(home / ".claude/debug/a.txt")
    for line in ("sysmon", "sysmon -q", "sysmon --agents", "sysmon --reap", "cleanup --strays", "cleanup --advise"):
        done = run(*f"heimdall-{line}".split(), env=inside)
        assert "processes are unknown" in done.stdout + done.stderr, line
    assert json.loads(run("heimdall-cleanup", "--json", env=inside).stdout)["procs"]["status"] is None
    assert "procs" not in run("heimdall-sysmon", "--prometheus", env=inside).stdout
    [pile] = json.loads(run("heimdall-cleanup", "--deep", "--json", env=inside).stdout)["items"]
    assert pile["in_use"] is None and pile["command"].startswith("du ") and real.is_alive(leak)

import json
import os
import shlex
import signal
import subprocess
import sys

import pytest

from heimdall.logs.audit import AuditLog, read_entries
from heimdall.reclaim.act.processes import end_targets
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.targets import plan_self_reap
from heimdall.system.processes import terminate
from heimdall.system.processes.table import scan_processes
from support import real_processes as real
from support.commands import run, run_argv, script
from support.garbage import old, write
from support.leaks import look_alikes, spawn_leak, under_subreaper
from support.real_processes import STUBBORN, is_alive, orphan, python, wait_until, write_script

pytestmark = pytest.mark.isolated


def sysmon(*arguments, **options):
    return json.loads(run("heimdall-sysmon", "--json", *arguments, **options).stdout)


def leak(tmp_path, text=real.SLEEPER, *arguments, **options):
    return orphan(python(write_script(tmp_path / "x/mock_cp.py", text), *arguments), True, **options)


def keeper(tmp_path):
    path = write_script(tmp_path / "heimdall/bin/heimdall-presence", "echo; read x")
    return orphan(["bash", path, "keeper-loop"], True, stdin=os.pipe()[0])


@pytest.mark.parametrize("adopter", [None, "Relay(2)", "systemd"])
def test_692_orphans_are_crit_and_end_while_every_look_alike_survives(tmp_path, adopter):
    def start():
        return spawn_leak(tmp_path, 692), look_alikes(tmp_path)

    leaked, innocent = under_subreaper(adopter, start) if adopter else start()
    before = sysmon()
    assert (before["severity"], before["procs"]["hmd_orphans"]) == ("crit", 692)
    assert before["procs"]["python_orphans_unattributed"] == 1

    receipt = sysmon("--reap-hmd-orphans")
    assert not any(map(is_alive, leaked)) and all(map(is_alive, innocent))
    assert receipt["orphans"] == 692 and receipt["ram_bytes"] > 0
    assert {entry["signal"] for entry in receipt["processes"]} == {"TERM", "KILL"}
    assert sorted(entry["pid"] for entry in read_entries()) == sorted(leaked)


def test_term_comes_first_and_leaves_time_to_clean_up(tmp_path):
    handler = (
        "import signal, sys, time\nsignal.signal(15, lambda *_: (time.sleep(0.2), open('done', 'w'), sys.exit()))\n"
    )
    leak(tmp_path, handler + real.SLEEPER)
    assert sysmon("--reap")["processes"][0]["signal"] == "TERM" and os.path.exists("done")


@pytest.mark.parametrize("has_pidfd", [True, False])
def test_a_reused_pid_is_spared(tmp_path, has_pidfd):
    if not has_pidfd:
        del os.pidfd_open
    pid, other = leak(tmp_path), leak(tmp_path)
    survey = Survey()
    targets = plan_self_reap(survey)
    os.kill(pid, 9)
    wait_until(lambda: not os.path.exists(f"/proc/{pid}"))
    real.give_next_child(pid)
    assert real.child(python(tmp_path / "x/mock_cp.py"), True).pid == pid

    outcomes = end_targets(survey.table, targets, AuditLog("test"))
    assert is_alive(pid) and not is_alive(other)
    assert {target.process.pid: target.decision for target in outcomes} == {pid: "keep", other: "reap"}


def test_a_pid_reused_between_term_and_kill_is_spared(tmp_path):
    pid = leak(tmp_path, STUBBORN)
    table = scan_processes()

    def replace_it(process):
        os.kill(pid, 9)
        wait_until(lambda: not os.path.exists(f"/proc/{pid}"))
        real.give_next_child(pid)
        assert real.child(["sleep", "600"]).pid == pid

    [ending] = terminate.end_processes(table, [table.by_pid[pid]], replace_it, grace_seconds=0.1)
    assert is_alive(pid) and not ending.ended


def test_a_process_that_became_another_program_is_spared(tmp_path):
    pid = leak(
        tmp_path, "import os, signal\nsignal.signal(10, lambda *_: os.execlp('sleep', 'sleep', '600'))\n" + real.SLEEPER
    )
    survey = Survey()
    targets = plan_self_reap(survey)
    os.kill(pid, 10)
    wait_until(lambda: survey.table.source.argv(pid) == ("sleep", "600"))
    end_targets(survey.table, targets, AuditLog("test"))
    assert is_alive(pid)


def test_a_signal_that_fails_is_not_reported_as_a_kill(tmp_path):
    pid = leak(tmp_path)
    survey = Survey()

    def refuse(*_):
        raise PermissionError(1, "Operation not permitted")

    terminate.signal.pidfd_send_signal = refuse
    [outcome] = end_targets(survey.table, plan_self_reap(survey), AuditLog("test"))
    assert is_alive(pid) and outcome.decision == "failed" and read_entries() == []


def test_the_signalling_code_itself_spares_ancestors_and_other_users():
    stranger = real.child(["sleep", "600"], **real.as_nobody())
    table = scan_processes()
    assert not any(ending.ended for ending in terminate.end_processes(table, list(table)))
    assert is_alive(stranger.pid)


def test_an_orphan_that_calls_the_reaper_is_spared(tmp_path):
    call = f"import subprocess\nsubprocess.run([{script('heimdall-sysmon')!r}, '--reap'], stdout=open('out', 'w'))\n"
    pid = orphan(python(write_script(tmp_path / "mock_cp.py", "import time; time.sleep(0.3)\n" + call + real.SLEEPER)))
    wait_until(lambda: os.path.exists("out") and os.path.getsize("out"))
    assert is_alive(pid) and "ancestors" in (tmp_path / "work/out").read_text()


def test_each_user_ends_only_their_own(tmp_path):
    roots = leak(tmp_path)
    real.hand_to_nobody(tmp_path)
    nobodys = [leak(tmp_path, **real.as_nobody())]
    assert sysmon("--reap", **real.as_nobody())["orphans"] == 1
    assert is_alive(roots) and not is_alive(nobodys[0])
    nobodys.append(leak(tmp_path, **real.as_nobody()))
    assert sysmon("--reap")["orphans"] == 1
    assert not is_alive(roots) and is_alive(nobodys[1])


def test_a_live_child_of_an_agent_that_is_pid_1_is_spared(tmp_path):
    child = shlex.join(python(write_script(tmp_path / "mock_cp.py")))
    agent = write_script(tmp_path / "claude", f"{child} >/dev/null &\nsleep 0.3; heimdall-sysmon --reap; kill -0 $!")
    done = run_argv(["unshare", "--pid", "--fork", "--mount-proc", "bash", agent])
    assert done.returncode == 0 and "ended 0 orphans" in done.stdout


def test_the_spawner_is_stopped_only_along_with_orphans(tmp_path):
    spawner = keeper(tmp_path)
    assert sysmon("--reap")["spawners"] == 0 and is_alive(spawner)
    leak(tmp_path)
    assert sysmon("--reap")["spawners"] == 1 and not is_alive(spawner)


def test_auto_reaps_only_a_runaway_and_never_a_keeper(tmp_path, home):
    spawner, leaked = keeper(tmp_path), [leak(tmp_path), leak(tmp_path)]
    python_keeper = orphan(python(write_script(home / ".heimdall/keeper/loop.py")), True)
    write(home / ".heimdall/presence-keeper/p__s.pid", f"{python_keeper}\n")
    garbage = old(tmp_path / "tmp/hmd-1")
    run("heimdall-cleanup", "--auto", env={"HMD_SYSMON_ORPHAN_CRIT": 4})
    assert all(map(is_alive, leaked)) and not garbage.exists()
    run("heimdall-cleanup", "--auto", env={"HMD_SYSMON_ORPHAN_CRIT": 3})
    assert not any(map(is_alive, leaked)) and is_alive(spawner) and is_alive(python_keeper)


@pytest.mark.parametrize("command", [("heimdall-cleanup", "--apply"), ("heimdall-gc", "run")])
def test_bare_pythons_idle_agents_and_quiet_keepers_are_never_signalled(tmp_path, home, command):
    pids = [orphan([sys.executable, "-"], stdin=os.pipe()[0]), real.disguised("claude", "--agent", "heimdall")]
    pids.append(keeper(tmp_path))
    write(home / ".heimdall/presence-keeper/p__s.pid", f"{pids[-1]}\n")
    old(home / ".claude/projects/p/s.jsonl")
    run(*command, env={"HMD_BAREPY_AGE_MIN_SEC": 0, "HMD_IDLE_AGE_MIN_SEC": 0, "HMD_STRAY_AGE_MIN_SEC": 0})
    assert all(map(is_alive, pids))


def test_gc_leaves_even_our_own_orphans(tmp_path):
    pid = leak(tmp_path)
    run("heimdall-gc", "run")
    assert is_alive(pid)


def test_the_protect_list_is_obeyed_even_when_it_changes_after_the_plan(tmp_path, home):
    pid = leak(tmp_path)
    survey = Survey()
    targets = plan_self_reap(survey)
    write(home / ".heimdall/protect", "mock_cp.py\n")
    end_targets(survey.table, targets, AuditLog("test"))
    assert "protect list" in sysmon("--reap")["processes"][0]["reason"] and is_alive(pid)


def test_an_unreadable_protect_list_stops_the_reap_but_hides_no_leak(tmp_path, home):
    pid = leak(tmp_path)
    (home / ".heimdall/protect").mkdir(parents=True)
    report = sysmon(env={"HMD_SYSMON_ORPHAN_WARN": 1})
    assert report["procs"]["hmd_orphans"] == 1 and "cannot be ended now" in report["suggestions"][0]
    assert sysmon("--reap")["orphans"] == 0 and is_alive(pid)


def test_ctrl_c_during_the_wait_still_records_the_kills(tmp_path):
    obedient, stubborn = leak(tmp_path), leak(tmp_path, STUBBORN)
    reaper = real.child([script("heimdall-sysmon"), "--reap"], preexec_fn=lambda: signal.signal(2, signal.SIG_DFL))
    wait_until(lambda: not is_alive(obedient))
    reaper.send_signal(signal.SIGINT)
    assert reaper.wait() == 130 and {entry["pid"] for entry in read_entries()} == {obedient, stubborn}


def test_a_command_line_reaches_no_terminal_or_log_raw(tmp_path, home):
    leak(tmp_path, real.SLEEPER, "\x1b[31m[red]\nx\udcff", "--token", "hunter2hunter2")
    shown = run("heimdall-sysmon", "--reap", "--dry-run").stdout
    run("heimdall-sysmon", "--reap")
    shown += run("heimdall-cleanup", "--history").stdout + (home / ".heimdall/audit.jsonl").read_text()
    assert "mock_cp.py" in shown and "\x1b" not in shown and "hunter2" not in shown and shown.count("\n") == 4


def test_with_no_process_table_nothing_is_healthy_and_nothing_is_taken(tmp_path, home):
    garbage = [old(tmp_path / "tmp/hmd-1"), old(home / ".heimdall/presence-keeper/p__s.pid", "4242\n")]
    subprocess.run(["mount", "-t", "tmpfs", "none", "/proc"], check=True)
    report = sysmon()
    assert report["procs"]["hmd_orphans"] is None and report["procs"]["status"] is None and report["severity"] != "ok"
    run("heimdall-cleanup", "--apply")
    assert all(path.exists() for path in garbage)


def test_debug_names_each_signal_and_each_process_that_is_spared(tmp_path, home):
    stubborn, spared = leak(tmp_path, STUBBORN), leak(tmp_path, real.SLEEPER, "precious")
    write(home / ".heimdall/protect", "precious")
    said = run("heimdall-sysmon", "--reap", env={"HEIMDALL_LOG": "debug"}).stderr
    assert f"event='reap.plan' kind='orphan' pid={spared} decision='keep' reason='it is on the protect list'" in said
    assert all(f"event='process.signal' pid={stubborn} signal='{name}'" in said for name in ("SIGTERM", "SIGKILL"))
    assert f"event='reap.outcome' pid={stubborn} decision='reap'" in said


def test_a_users_own_project_called_heimdall_is_not_ours(tmp_path, home):
    project = home / "src/heimdall"
    theirs = [project / "bin/train.py", home / "src/app/.heimdall/train.py"]
    write(tmp_path / "opt/heimdall/bin/heimdall-presence")
    ours = [home / ".heimdall/keeper/loop.py", project / "mock_cp.py", tmp_path / "opt/heimdall/bin/x"]
    wanted, leaked = ([orphan(python(write_script(path)), True) for path in paths] for paths in (theirs, ours))
    wanted.append(orphan(python("bin/train.py"), True, cwd=project))
    run("heimdall-cleanup", "--apply")
    assert all(map(is_alive, wanted)) and not any(map(is_alive, leaked))
    rows = "".join(f"{pid} 1 python3 {path}\n" for pid, path in enumerate(theirs, 7))
    assert run("heimdall-sysmon", "--filter-orphans", stdin=rows).stdout == "7\n8\n"

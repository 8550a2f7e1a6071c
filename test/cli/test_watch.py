"""`heimdall-sysmon --watch` in a real terminal, over real processes."""

import os
import re
import signal
import subprocess

import pytest

from heimdall.system.processes.source import platform_source
from support import real_processes as real
from support.brake import audited
from support.commands import run, script
from support.garbage import write
from support.gate import gate_json, gated
from support.terminal import Terminal
from support.tmux import Tmux

pytestmark = pytest.mark.isolated

SECRET = "ghp_" + "a1B2" * 9
# A tool call with an editor in it, a known MCP server, and a server that only its pipe gives away.
AGENT = f"""import subprocess as s, sys, time
here, python = sys.argv[0].rpartition("/")[0], [sys.executable, "-S"]
call = "sleep 601 & " + " ".join([*python, here + "/vim"]) + " & wait # --token={SECRET}"
started = [s.Popen(["sh", "-c", call], stdin=s.DEVNULL, stdout=s.PIPE, start_new_session=True)]
for name in ("mcp_server.py", "helper.py"):
    started.append(s.Popen([*python, f"{{here}}/{{name}}"], stdin=s.PIPE, stdout=s.PIPE, start_new_session=True))
[process.stdout.readline() for process in started]
print(flush=True)
time.sleep(600)
"""


def session(tmp_path, project="shop"):
    """The pid of each part."""
    for name in ("vim", "mcp_server.py", "helper.py"):
        real.write_script(tmp_path / name)
    (folder := tmp_path / "home" / project).mkdir()
    agent = real.child(real.python(real.write_script(tmp_path / "claude", AGENT)), True, cwd=folder).pid
    call, mcp, helper = children(agent)
    sleep, vim = children(call)
    return {"agent": agent, "call": call, "sleep": sleep, "vim": vim, "mcp": mcp, "helper": helper}


def children(pid):
    return sorted(process.pid for process in platform_source().scan() if process.ppid == pid)


def stopped(pids):
    states = {name: platform_source().signal_state(pid) for name, pid in pids.items()}
    return {name for name, state in states.items() if state and state.is_stopped}


def watch(**options):
    view = Tmux([script("heimdall-sysmon"), "--watch"], **options)
    view.shows("RAM used")
    return view


def test_looking_at_80_by_24_and_wide_shows_text_as_text_and_writes_nothing(tmp_path, home):
    session(tmp_path, "[red]<b>\x1b]0;x")
    view = watch()
    view.shows("severity", "disk", "memory", "procs", "Sessions (1)", r"claude  ~/[red]<b>\x1b]0;x")
    view.press("Enter").shows("sleep 601", "├─")
    view.press("?").shows("Invert the order", "Quit")
    view.press("Escape").shows("Details")
    view.resize(400, 50)
    assert SECRET not in view.shows("BROWSER", "No strays.", "No gated or paused jobs.", "--token=")
    view.press("/", "sleep", "Enter").shows("sleep 601", without="helper.py")
    view.press("q").shows("exit 0", without="RAM used")
    assert not (home / ".heimdall").exists()


def test_a_pause_stops_only_tool_calls_and_ends_with_r_the_gate_or_the_view(tmp_path, home):
    pids, view = session(tmp_path), watch()
    view.press("p").shows("Paused 2 processes in 1 job", "shared program", "MCP server", "1 paused")
    assert stopped(pids) == {"call", "sleep"}
    status = run("heimdall-gate", "status").stdout
    assert re.search(rf"paused +{pids['call']} ", status) and "--watch" in status and SECRET not in status
    view.press("2", "r").shows("Resumed")
    assert not stopped(pids)
    view.press("1", "p").shows("Paused 2")
    assert "Continued" in run("heimdall-gate", "resume").stdout and not stopped(pids)
    view.press("j", "p").shows("Paused 2")
    real.wait_until(lambda: stopped(pids))
    view.press("q").shows("resumed", "exit 0")
    assert not stopped(pids) and not os.listdir(home / ".heimdall/watcher")
    assert [entry["pids"] for entry in audited("paused")] == [[pids["call"], pids["sleep"]]] * 3
    assert [entry["kind"] for entry in audited("resumed")] == ["chosen"] * 3


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_nothing_stays_paused_when_the_view_is_killed(tmp_path, number):
    pids, view = session(tmp_path), watch()
    os.kill(pids["sleep"], signal.SIGSTOP)
    view.press("p").shows("Paused 1 process")
    os.kill(view.pid, number)
    real.wait_until(lambda: stopped(pids) == {"sleep"})  # That one is somebody else's to continue.
    view.shows("exit 137" if number == signal.SIGKILL else "exit 130")


def test_ending_needs_a_typed_yes_and_spares_the_shared_and_the_protected(tmp_path, home):
    pids, view = session(tmp_path), watch()
    real.write_script(home / ".heimdall/protect", "helper.py\n")
    view.press("x").shows(f"End the session claude (pid {pids['agent']}) in ~/shop?")
    view.paste("y")
    view.shows("Nothing was ended.")
    assert all(map(real.is_alive, pids.values()))
    view.press("x", "y").shows("Ended 4 processes", "shared program", "protect list", "No agent session")
    assert {name for name, pid in pids.items() if real.is_alive(pid)} == {"vim", "helper"}
    assert len(audited("killed")) == 4 and SECRET not in str(audited("killed"))


def test_a_yes_does_not_reach_the_next_owner_of_the_pid(tmp_path):
    command = real.python(real.write_script(tmp_path / "claude"))
    first, view = real.child(command, True), watch()
    view.press("x").shows("End the session")
    first.kill()
    first.wait()
    real.give_next_child(first.pid)
    second = real.child(command, True)
    view.press("y").shows("Nothing was ended.", "it had already ended")
    assert second.pid == first.pid and second.poll() is None


def test_strays_alike_are_one_question_and_gated_jobs_can_be_paused_and_ended(tmp_path, home):
    server = real.python(real.write_script(tmp_path / "mcp_server.py"))
    strays = [real.orphan(server, True, env=os.environ | {"CLAUDE_PID": "4000000"}) for _ in range(3)]
    job = real.python(real.write_script(tmp_path / "job.py"))
    wrapper = real.child([script("heimdall-gate"), "run", "--need", "1M", "--", *job], True, stderr=subprocess.DEVNULL)
    write(home / ".heimdall/protect", "*stdin.readline*")  # Under xdist this test is itself an orphaned worker.
    view = watch(env={"HMD_STRAY_AGE_MIN_SEC": 0})
    view.press("3", "x").shows("End the proven strays 3 x")
    view.press("y").shows("Ended 3 processes", "No strays.")
    assert not any(map(real.is_alive, strays))
    view.press("2", "p").shows("Paused 1 process", "1 paused")
    assert len(stopped({pid: pid for pid in (wrapper.pid, *children(wrapper.pid))})) == 1
    view.press("x", "y").shows("Ended 1 process")
    wrapper.wait(30)


def test_a_session_whose_command_waits_for_room_says_so(tmp_path):
    need = str(gate_json("status")["room_bytes"] * 2 // 3)
    holder = real.child(gated(["sh", "-c", "echo; sleep 600"], "--need", need), True)
    code = f"import subprocess, time\nsubprocess.run({gated(['true'], '--need', need)})\ntime.sleep(600)"
    real.child(real.python(real.write_script(tmp_path / "claude", code)))
    view = watch()
    assert re.search(r"waiting.*claude|claude.*waiting", view.shows("claude", "waiting"))
    holder.terminate()
    view.shows("claude", without="waiting")


def test_a_bad_setting_refuses_actions_and_plain_terminals_work(tmp_path):
    pids = session(tmp_path, "café")
    view = watch(env={"HMD_STRAY_AGE_MIN_SEC": "soon", "NO_COLOR": 1, "PYTHONIOENCODING": "ascii"})
    assert view.press("Enter", "p").shows("HMD_STRAY_AGE_MIN_SEC", r"caf\xe9", "`-").isascii()
    assert not re.search(r"\x1b\[(\d+;)*[349]([0-8])[;m]", view.screen(styled=True)) and not stopped(pids)


def test_ctrl_c_restores_the_terminal_and_a_sandbox_is_unknown():
    terminal = Terminal("heimdall-sysmon", "--watch", env={"SANDBOX_RUNTIME": "1"})
    terminal.read(until="unknown.")
    terminal.type("\x03")
    shown = terminal.read()
    assert "\x1b[?1049l" in shown and "Traceback" not in shown and terminal.process.returncode == 130

"""Real jobs that outgrow a real cgroup, under stand-in hosts."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from heimdall.base.units import MIB
from heimdall.gate import peaks
from heimdall.gate.workload import parts_of_line, work_in
from heimdall.known.hosts import HOSTS, POST_TOOL, PROMPT, SESSION_END, SESSION_START, STOP
from support import CHECKOUT
from support.brake import ENDLESS, GROWER, audited, growing, incidents
from support.cgroup import memory_cgroup
from support.commands import run, run_argv, script
from support.garbage import write
from support.gate import cover, eventually, gate_json, gated, is_alive, machine_of_8000_mb, state_of
from support.hooks import watchers
from support.sessions import Session

pytestmark = pytest.mark.isolated
LIMIT = 220 * MIB
RUNAWAY = f"exec {growing(ENDLESS)}"


def paused():
    return [job for job in gate_json("status")["holders"] if job["state"] == "paused"]


def is_stopped(pid):
    return state_of(pid) == "T"


def said(answer):
    """To the agent, and to the user."""
    answer = answer or {}
    return answer.get("hookSpecificOutput", answer).get("additionalContext", ""), answer.get("systemMessage", "")


def next_word(session, kind=PROMPT, **fields):
    return said(eventually(lambda: session.post(kind, **fields).answer()))


@contextmanager
def runaway(command=RUNAWAY, name="claude", env=None, **fields):
    with memory_cgroup(LIMIT) as group:
        session = Session(name, wrap=group.wrap, env=env)
        session.post(SESSION_START).answer()
        session.propose(command, **fields).answer()
        yield group, session, session.start(command)


def test_an_endless_job_is_paused_and_all_are_told_once_how_to_end_it():
    write(Path("bin/notify-send"), f'#!/bin/sh\necho "$2" >>{os.getcwd()}/desktop\n').chmod(0o755)
    env = {"PATH": f"{os.getcwd()}/bin:{os.environ['PATH']}"}
    with runaway(f"API_TOKEN=hunter2x9z exec {growing(ENDLESS)}", env=env) as (group, session, pid):
        [job] = eventually(paused)
        assert (job["pid"], job["session"], is_stopped(pid)) == (pid, session.id, True)
        assert "1 paused" in run("heimdall-sysmon", "--line").stdout
        eventually(lambda: Path("desktop").exists() and Path("desktop").read_text())
        for_agent, for_user = next_word(session)
        assert all(f"kill {pid}" in text for text in (for_agent, for_user, Path("desktop").read_text()))
        assert re.search(r"paused `API_TOKEN.* at 1\d\d MB", for_agent) and "--maxWorkers" in for_agent
        assert session.post(PROMPT).answer() is None
        os.kill(pid, signal.SIGTERM)
        assert session.finish(pid) == -signal.SIGTERM and group.oom_kills() == 0
        assert [line["pid"] for line in audited("paused") + eventually(lambda: audited("resumed"))] == [pid, pid]
        assert not next_word(session)[1] and len(Path("desktop").read_text().splitlines()) == 1
    [incident] = incidents()
    assert (incident["kind"], incident["session"]) == ("paused", session.id) and "grower.py" in incident["command"]
    assert "was paused" in run("heimdall-sysmon").stdout
    starts = [said(Session().post(SESSION_START).answer()) for _ in range(2)]
    assert all("--incidents" in text for text in starts[0]) and starts[1] == ("", "")
    stored = [path.read_bytes() for path in (Path.home() / ".heimdall").rglob("*") if path.is_file()]
    assert stored and not any(b"hunter2" in content for content in stored)


@pytest.mark.parametrize("workers", [0, 4])
def test_jobs_that_cannot_all_fit_finish_in_turn(workers):
    with memory_cgroup(440 * MIB) as group, ThreadPoolExecutor(3) as pool:
        sessions = [Session(wrap=group.wrap) for _ in range(3)]
        for session in sessions:
            session.post(SESSION_START).answer()
        assert list(pool.map(lambda session: session.run(growing(160, 100, 0.5, workers)), sessions)) == [0] * 3
        assert group.oom_kills() == 0 and len(audited("paused")) >= 1


def test_a_job_that_fits_runs_through_with_a_higher_score_than_its_agent():
    with runaway(f"exec {growing(120, 400, 1)}") as (_, session, pid):
        eventually(
            lambda: Path(f"/proc/{pid}/oom_score_adj").read_text() != Path("/proc/self/oom_score_adj").read_text()
        )
        scores = [int(Path(f"/proc/{each}/oom_score_adj").read_text()) for each in (session.process.pid, pid)]
        assert scores[1] == scores[0] + 500
        assert session.finish(pid) == 0 and not audited("paused") and session.post(PROMPT).answer() is None


def test_only_the_calls_own_work_is_paused():
    nap = write(Path("nap.py"), "import time; time.sleep(60)")
    for name in ("files-mcp-server.py", "precious.py"):
        shutil.copy(nap, name)
    for name in ("claude", "tmux"):
        shutil.copy("/bin/sh", name)
    write(Path.home() / ".heimdall/protect", "precious.py\n")
    python = f"{sys.executable} -S"
    others = [
        "./claude -c 'sleep 61; :'",
        "./tmux -c 'sleep 62; :'",
        f"{python} files-mcp-server.py",
        f"{python} precious.py",
    ]
    write(Path("all"), "".join(f"{command} &\n" for command in [*others, "sleep 63"]) + growing(ENDLESS, 200) + "\n")
    with runaway("exec sh all") as (group, session, pid):
        editor = subprocess.Popen(group.wrap(["sleep", "64"]))
        eventually(paused)
        tree = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
        stopped = [process for process in tree if is_stopped(process.pid)]
        assert sorted(process.cmdline()[-1] for process in stopped) == ["0.3", "63", "all"] and len(tree) == 9
        assert not is_stopped(editor.pid) and not is_stopped(session.process.pid)
        usual = Path("/proc/self/oom_score_adj").read_text()
        assert {Path(f"/proc/{p.pid}/oom_score_adj").read_text() for p in tree if p not in stopped} == {usual}


def test_a_hosts_own_helper_is_not_taken_for_the_call():
    """It runs the same program, but reads from its host and leads no session."""
    with memory_cgroup(LIMIT) as group:
        hook = [script("heimdall-hook"), "--host", "claude"]
        payload = (
            '{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Bash","tool_input":{"command":"python x"}}'
        )
        run_argv(hook, stdin=payload)
        helper = subprocess.Popen(group.wrap(growing(ENDLESS, 200).split()), stdin=subprocess.PIPE)
        eventually(lambda: helper.poll() or is_stopped(helper.pid))
        assert helper.poll() == -signal.SIGKILL


@pytest.mark.parametrize(
    ("call", "is_marked", "reads_its_host", "is_the_calls"),
    [
        ("python - <<EOF\n1\nEOF", True, False, False),
        ("python $SCRIPT &", False, False, False),
        (f"{growing(ENDLESS, 150)} &", True, True, False),
        ("python $SCRIPT &", True, False, True),
        (f"{growing(ENDLESS, 150)} &", False, False, True),
    ],
    ids=["other words", "any python", "a server", "marked", "its own words"],
)
def test_an_orphan_is_paused_only_if_it_is_surely_the_calls(call, is_marked, reads_its_host, is_the_calls):
    with memory_cgroup(LIMIT) as group:
        session = Session(wrap=group.wrap)
        session.run("sleep 0.3")
        session.propose(call).answer()
        launcher = subprocess.Popen(
            group.wrap(["sh", "-c", f"exec 3<&0; {growing(ENDLESS, 150)} <&3 >/dev/null & echo $!"]),
            stdin=subprocess.PIPE if reads_its_host else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            env=os.environ | ({"CLAUDECODE": "1"} if is_marked else {}),
            start_new_session=True,
        )
        pid = int(launcher.stdout.readline())
        launcher.wait()
        eventually(lambda: group.oom_kills() or audited("paused"))
        assert [line["pid"] for line in audited("paused")] == [pid] * is_the_calls


def test_the_child_of_a_hook_is_not_taken_for_a_refused_call():
    with memory_cgroup(LIMIT) as group:
        session = Session(wrap=group.wrap)
        session.run("sleep 0.3")
        session.propose(growing(ENDLESS, 150)).answer()
        time.sleep(1.6)
        write(Path("hook.sh"), f"{growing(ENDLESS, 150)} </dev/null; true\n")
        session.call_hook("exec sh hook.sh", {})
        eventually(lambda: group.oom_kills() or audited("paused"))
        assert not audited("paused")


def test_a_stuck_job_is_shown_with_a_command_that_ends_all_of_it():
    with runaway(f"{growing(ENDLESS)} | tail") as (group, session, pid):
        shown = eventually(lambda: re.search(r"To end it: (kill [\d ]+)", run("heimdall-gate", "status").stdout))[1]
        assert f": {shown} . Ask the user" in Session(wrap=group.wrap, wait=8).propose("npm test").answer()["reason"]
        subprocess.run(["sh", "-c", shown], check=True)
        assert session.finish(pid) == -signal.SIGTERM
        eventually(lambda: not any(is_alive(int(word)) for word in shown.split()[1:]))


@pytest.mark.parametrize("mode", ["end", "warn"])
def test_a_runaway_does_not_make_smaller_runs_of_its_tool_wait_for_its_size(mode):
    def peak_of(line):
        return peaks.measured_peak(peaks.keys_of(os.getcwd(), work_in(parts_of_line(line))))

    write(Path("jest"), f"#!/bin/sh\nexec {growing(ENDLESS, 150)}\n").chmod(0o755)
    with runaway("./jest; exit $?", env={"HEIMDALL_BRAKE": mode}) as (_, session, pid):
        assert session.finish(pid)
        assert eventually(lambda: peak_of("./jest")) > 100 * MIB and peak_of("./jest --maxWorkers=1") is None


def test_a_stranger_that_gets_the_pid_of_an_ended_member_is_not_the_calls():
    with runaway("sleep 0.3 & echo $! >pid; wait; touch ended; sleep 60") as (group, _, _):
        eventually(Path("ended").exists)
        time.sleep(0.3)
        Path("/proc/sys/kernel/ns_last_pid").write_text(str(int(Path("pid").read_text()) - 1))
        stranger = subprocess.Popen(group.wrap(growing(ENDLESS, 200).split()), start_new_session=True)
        eventually(lambda: stranger.poll() or is_stopped(stranger.pid))
        assert (stranger.pid, stranger.poll()) == (int(Path("pid").read_text()), -signal.SIGKILL)


def test_a_shared_program_that_slips_away_does_not_keep_the_jobs_score():
    with runaway("sleep 1; tmux -S socket new -d 'sleep 60'") as (_, session, pid):
        assert session.finish(pid) == 0
        server = psutil.Process(int(subprocess.check_output(["tmux", "-S", "socket", "display", "-p", "#{pid}"])))
        scores = [Path(f"/proc/{p.pid}/oom_score_adj") for p in (psutil.Process(), server, *server.children())]
        eventually(lambda: len({path.read_text() for path in scores}) == 1)


def test_a_protected_runaway_is_warned_of_with_no_advice_to_kill_it(home):
    write(home / ".heimdall/protect", os.getcwd())
    with runaway(f"exec {growing(ENDLESS, 150)}") as (_, session, pid):
        assert session.finish(pid) == -signal.SIGKILL
        assert [incident["kind"] for incident in eventually(incidents)] == ["oom_kill"]
        assert "may not pause it" in next_word(session)[1]


def test_a_job_stays_under_the_brake_when_one_of_its_workers_is_killed():
    with runaway(f"exec {growing(ENDLESS, 400, 0, 2)}") as (group, _, pid):
        eventually(paused)
        psutil.Process(pid).children()[0].kill()
        eventually(lambda: len(audited("paused")) == 2)
        assert group.oom_kills() == 0


def test_a_shell_with_job_control_does_not_take_its_child_for_finished():
    write(Path("job"), f"set -m\n{growing(170, 400, 0)}\necho $? >status\n")
    with runaway("exec bash job") as (_, session, pid):
        eventually(paused)
        assert "Continued" in run("heimdall-gate", "resume", str(pid)).stdout
        assert session.finish(pid) == 0 and Path("status").read_text() == "0\n"
        assert len(audited("paused")) == 1


def kill_the_watcher(session, home):
    watchers()[0].kill()


def kill_the_watcher_and_its_guardian(session, home):
    [watcher] = watchers()
    watcher.suspend()
    for process in (*watcher.children(), watcher):
        process.kill()
    eventually(lambda: not watchers())
    session.run("true")


RELEASES = {
    "kill -9 of the watcher": kill_the_watcher,
    "kill -9 of its guardian too, and then a hook": kill_the_watcher_and_its_guardian,
    "TERM to the watcher": lambda *_: watchers()[0].terminate(),
    "the agent's death": lambda session, _: session.process.kill(),
    "the session's end": lambda session, _: session.post(SESSION_END).answer(),
    "an uninstall": lambda *_: run("heimdall-setup", "uninstall", "--yes"),
    "the opt-out": lambda _, home: (home / ".heimdall/no-brake").touch(),
    "a line on the protect list": lambda _, home: write(home / ".heimdall/protect", "grower.py"),
    "resume": lambda *_: run("heimdall-gate", "resume"),
}


@pytest.mark.parametrize("event", RELEASES)
def test_nothing_stays_paused_after(event, home):
    with runaway(f"{growing(170, 400, 0)} && touch finished") as (_, session, _):
        eventually(paused)
        RELEASES[event](session, home)
        eventually(Path("finished").exists)
        assert paused() == []


def test_a_process_that_somebody_else_stopped_stays_so():
    with runaway(f"sleep 60 & echo $! >pid; kill -STOP $!; {growing(170, 400, 0)}") as (_, session, pid):
        eventually(paused)
        run("heimdall-gate", "resume")
        assert session.finish(pid) == 0 and is_stopped(int(Path("pid").read_text()))


def test_end_takes_the_one_job_even_if_it_ignores_term():
    with runaway(f"trap '' TERM; exec {growing(ENDLESS, 200)}", env={"HEIMDALL_BRAKE": "End"}) as (group, session, pid):
        assert session.finish(pid) == -signal.SIGKILL and group.oom_kills() == 0
        assert [(line["pid"], line["signal"]) for line in eventually(lambda: audited("killed"))] == [(pid, "KILL")]
        eventually(lambda: "ended" in (incidents()[0]["outcome"] or ""))
        assert "and then ended" in next_word(session)[0]


@pytest.mark.parametrize("mode", ["warn", "puase"])
def test_warn_only_warns_and_the_kernels_kill_is_reported(mode):
    with runaway(f"exec {growing(ENDLESS, 150)}", env={"HEIMDALL_BRAKE": mode}) as (_, session, pid):
        assert session.finish(pid) == -signal.SIGKILL and not audited("paused")
        [incident] = eventually(incidents)
        assert (incident["kind"], incident["session"]) == ("oom_kill", session.id)
        for_agent, for_user = next_word(session)
        assert "Memory is running out" in for_user and re.search(r"OOM killer ended .* at \d+ MB", for_agent)


def test_turned_off_it_touches_nothing_and_says_nothing():
    with runaway(env={"HEIMDALL_NO_BRAKE": "1"}) as (_, session, pid):
        assert session.finish(pid) == -signal.SIGKILL
        eventually(incidents)
        assert not audited("paused") and session.post(PROMPT).answer() is None


def test_a_sessions_variable_wins_over_the_file_that_the_watcher_reads(home):
    write(home / ".heimdall/config.toml", "HEIMDALL_NO_BRAKE = true\nHEIMDALL_LOG = 'debug'")
    with runaway(env={"HEIMDALL_NO_BRAKE": "0", "HEIMDALL_LOG": "off"}) as (_, _, pid):
        eventually(lambda: is_stopped(pid))


def test_a_job_that_is_killed_by_hand_is_no_incident():
    with runaway(f"exec {growing(60, 400, 60)}", env={"HEIMDALL_NO_GATE": "1"}) as (_, session, pid):
        eventually(lambda: psutil.Process(pid).memory_info().rss > 60 * MIB)
        time.sleep(0.3)
        os.kill(pid, signal.SIGKILL)
        run("heimdall-setup", "uninstall", "--yes")
        assert session.finish(pid) and incidents() == []


@pytest.mark.parametrize("name", HOSTS)
def test_each_host_hears_at_the_first_event_that_can_carry_it(name):
    with runaway(name=name, agent_id="helper") as (_, session, _):
        eventually(lambda: "no growing" in (next(iter(incidents()), {}).get("outcome") or ""))
        shell = {"tool_name": HOSTS[name].hooks.tools_of("shell")[0]}
        others, own = (said(session.post(POST_TOOL, **shell, agent_id=agent).answer()) for agent in ("", "helper"))
        at_stop = said(session.post(STOP).answer())
        assert (others[0], at_stop[0]) == ("", "") and "Heimdall paused" in own[0]
        assert ["Heimdall paused" in text[1] for text in (others, own, at_stop)] == [
            name != "qwen",
            False,
            name == "qwen",
        ]


def test_a_gated_job_is_paused_and_its_wrapper_says_so_and_holds_others_back():
    with memory_cgroup(LIMIT) as group:
        argv = group.wrap(gated(growing(ENDLESS).split(), "--need", "20M"))
        wrapper = subprocess.Popen(argv, stderr=subprocess.PIPE, text=True)
        assert "Heimdall paused" in wrapper.stderr.readline()
        [job] = gate_json("status")["holders"]
        assert (job["state"], job["wrapper_pid"], is_stopped(wrapper.pid)) == ("paused", wrapper.pid, False)
        late = run_argv(group.wrap(gated(["true"], "--need", "1M", "--timeout", "0.1")))
        assert late.returncode == 75 and "1 paused" in late.stderr
        wrapper.terminate()
        assert wrapper.wait() == -signal.SIGTERM and group.oom_kills() == 0


def test_with_swap_lasting_pressure_counts_as_running_out():
    machine_of_8000_mb()
    Path("meminfo").write_text(
        "MemTotal: 8192000 kB\nMemAvailable: 900000 kB\nSwapTotal: 4096000 kB\nSwapFree: 4096000 kB\n"
    )
    cover("/proc/pressure/memory", "some avg10=60.00 avg60=9.00\nfull avg10=45.00 avg60=9.00\n")
    session = Session()
    pid = session.begin(f"exec {growing(100, 400, 0.5)}")
    eventually(lambda: is_stopped(pid))
    assert "stalling on swap" in next_word(session)[1]
    Path("memory").write_text("some avg10=2.00 avg60=9.00\nfull avg10=1.00 avg60=9.00\n")
    assert session.finish(pid) == 0


def test_the_user_is_told_which_agent_grows_and_how_long_is_left():
    with memory_cgroup(400 * MIB) as group:
        session = Session(wrap=group.wrap)
        session.post(SESSION_START).answer()

        def grow_and_listen():
            session.swell(6)
            time.sleep(0.1)
            return said(session.post(STOP).answer())[1]

        assert re.search(rf"session claude {session.id}.* runs out in about \d+ s", eventually(grow_and_listen))
        assert re.search(rf"memory is filling at .* left; what grows: .*{session.id}", run("heimdall-sysmon").stdout)
        assert not is_stopped(session.process.pid)


def test_the_watcher_imports_nothing_once_it_has_started(tmp_path):
    spy = """import sys
if '--watcher' in sys.orig_argv:
    def note(event, arguments):
        if event == 'import' and hasattr(sys.modules.get('heimdall.watcher.loop'), '_Life'):
            frame = sys._getframe()
            while frame and frame.f_code.co_name != 'watch':
                frame = frame.f_back
            if not frame or sys._current_frames().__len__() > 1:
                print(arguments[0], file=open(%r, 'a'))
    sys.addaudithook(note)
    open(%r, 'w')
"""
    log = tmp_path / "imports"
    write(Path("spy/sitecustomize.py"), spy % (str(log), str(log)))
    env = {"PYTHONPATH": f"{os.getcwd()}/spy", "HEIMDALL_BRAKE": "end"}
    with runaway(f"sleep 0.5; PASSWORD='a b' exec {growing(ENDLESS)} --token=x", env=env) as (_, session, pid):
        write(Path.home() / ".heimdall/protect", "/a/{b,c}/**\n")
        assert session.finish(pid) == -signal.SIGTERM
        eventually(lambda: audited("killed") and incidents())
    assert log.read_text() == ""


def test_an_upgrade_replaces_the_watcher_and_its_jobs_stay_under_the_brake():
    shutil.copytree(CHECKOUT / "heimdall", "site/heimdall")
    command = f"touch began; until [ -e go ]; do sleep 0.05; done; {sys.executable} -S {GROWER} {ENDLESS} 400 0"
    with runaway(command, env={"PYTHONPATH": f"{os.getcwd()}/site"}) as (group, _, pid):
        [old] = eventually(watchers)
        eventually(
            lambda: Path(f"/proc/{pid}/oom_score_adj").read_text() != Path("/proc/self/oom_score_adj").read_text()
        )
        Path("site/heimdall/watcher/code.py").touch()
        eventually(lambda: not is_alive(old.pid) and len(watchers()) == 1)
        Path("go").touch()
        eventually(paused)
        assert group.oom_kills() == 0


def test_a_job_that_was_resumed_by_hand_is_not_paused_by_the_next_watcher():
    shutil.copytree(CHECKOUT / "heimdall", "site/heimdall")
    command = f"{growing(175, 400, 0)}; until [ -e go ]; do sleep 0.05; done; {growing(175, 400, 0.5)}"
    with runaway(command, env={"PYTHONPATH": f"{os.getcwd()}/site"}) as (_, session, pid):
        eventually(paused)
        [old] = watchers()
        run("heimdall-gate", "resume")
        eventually(lambda: audited("resumed"))
        Path("site/heimdall/watcher/code.py").touch()
        eventually(lambda: not is_alive(old.pid) and len(watchers()) == 1, 30)
        time.sleep(1)
        Path("go").touch()
        eventually(lambda: not is_alive(pid) or is_stopped(pid))
        assert len(audited("paused")) == 1 and session.finish(pid) == 0

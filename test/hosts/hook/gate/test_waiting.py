"""The hook holds heavy commands back, with real host processes and a recorded machine that has room for two."""

import json
import os
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from heimdall.base.units import GIB, MIB
from heimdall.gate import peaks
from heimdall.gate.queue.order import Turn
from heimdall.gate.queue.paused import PausedJob, pid_space
from heimdall.gate.queue.tickets import Ticket
from heimdall.gate.workload import parts_of_line, work_in
from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.gate.wording import Shortage, ask_the_user
from heimdall.known.hosts import HOSTS, SESSION_END, SESSION_START, STOP, SUBAGENT_START, SUBAGENT_STOP
from support.cgroup import memory_cgroup
from support.commands import run, run_argv
from support.garbage import write
from support.gate import eventually, gate_json, gated, machine_of_8000_mb, start, ticket_of, tickets, until_file
from support.hooks import reason_of, watchers
from support.sessions import Session

pytestmark = pytest.mark.isolated


def room_for(jobs):
    """Of the default need. `make` waits for the file that its argument names."""
    machine_of_8000_mb()
    os.environ["HMD_GATE_DEFAULT_NEED"] = str(int(7600 * MIB / (jobs + 0.5)))
    program("make", 'until [ -e "$1" ]; do sleep 0.02; done')


def program(name, body):
    write(Path("bin", name), f"#!/bin/sh\n{body}\n").chmod(0o755)
    os.environ["PATH"] = f"{os.getcwd()}/bin:{os.environ['PATH']}"


def holding(megabytes, seconds=0.5):
    return f"{sys.executable} -c 'import time; held = b\"x\" * ({megabytes} << 20); time.sleep({seconds})'"


def need_of(line):
    need = peaks.need_of(os.getcwd(), work_in(parts_of_line(line)), 8 * GIB)
    return need and need.size_bytes // MIB


def waiting():
    return [ticket for ticket in tickets() if not ticket.is_running]


def bound():
    return [ticket for ticket in tickets() if ticket.job_pid]


@pytest.mark.parametrize("name", HOSTS)
def test_a_heavy_command_waits_for_another_sessions_to_end_and_the_user_is_told(name):
    room_for(1)
    first, second = Session(), Session(name)
    assert first.propose("make one").answer() is None
    pid = first.start("make one")
    second.propose("cd . && make two")
    eventually(lambda: waiting() and bound())
    status = gate_json("status")
    assert [(job["pid"], job["session"]) for job in status["holders"]] == [(pid, first.id)]
    assert [(job["host"], job["session"]) for job in status["waiters"]] == [(name, second.id)]
    assert second.id in run("heimdall-gate", "status").stdout
    time.sleep(1)
    Path("one").touch()
    answer = second.answer() or second.post(STOP).answer()
    assert list(answer) == ["systemMessage"] and "held `cd . && make two`" in answer["systemMessage"]


def test_a_denial_names_the_holder_advises_no_wrapper_and_the_retry_keeps_its_place():
    room_for(1)
    holder, denied, later = Session(), Session(wait=0), Session()
    pid = holder.begin("make one TOKEN=hunter2x9z")
    eventually(bound)
    answer = denied.propose("make two").answer()
    reason = reason_of(answer)
    assert all(text in reason for text in ("same command again", "make one", f"pid {pid}", holder.id))
    assert "heimdall-gate" not in reason and "hunter2x9z" not in reason and "updatedInput" not in json.dumps(answer)
    later.propose("make three")
    eventually(lambda: len(waiting()) == 2)
    denied.hook = denied.hook.replace("--wait 0", "--wait 30")
    denied.propose("make two 2>&1 | tail")
    eventually(lambda: [ticket.command for ticket in waiting()] == ["make two 2>&1 | tail", "make three"])
    Path("one").touch()
    assert "reason" not in (denied.answer() or {})
    assert [ticket.command for ticket in waiting()] == ["make three"]


def test_a_hook_from_an_earlier_release_answers_within_its_timeout():
    room_for(1)
    Session().begin("make one")
    session = Session(wait=None)
    session.hook = f"timeout 10 {session.hook}"
    assert "same command again" in reason_of(session.propose("make two").answer())


@pytest.mark.parametrize("line", ["make one &", "nohup setsid make one >/dev/null 2>&1 &", "(make one &); sleep 0.1"])
def test_a_reservation_lasts_while_its_processes_run_in_the_background(line):
    room_for(1)
    session = Session()
    session.run(line)
    eventually(bound)
    session.post(STOP).answer()
    assert "reason" in Session(wait=1).propose("make two").answer()
    Path("one").touch()
    eventually(lambda: not bound())


@pytest.mark.parametrize("how", ["stop", "end", "death", "next call"])
def test_a_reservation_lapses_when_its_call_never_starts(how):
    room_for(1)
    session = Session()
    assert session.propose("make one").answer() is None and len(tickets()) == 1
    if how == "next call":
        assert "reason" not in (session.propose("make two").answer() or {})
    elif how == "death":
        session.close()
    else:
        session.post(STOP if how == "stop" else SESSION_END).answer()
    assert [ticket.command for ticket in tickets()] == (["make two"] if how == "next call" else [])


def test_a_lapsed_reservation_is_taken_again_when_the_user_approves_late(home):
    room_for(1)
    session = Session()
    session.propose("make one").answer()
    for file in (home / ".heimdall/gate-jobs").iterdir():
        os.utime(file, (time.time() - 16,) * 2)
    assert tickets() == []
    pid = session.start("make one")
    assert eventually(bound)[0].job_pid == pid


def test_a_batch_does_not_wait_for_itself_and_a_hook_that_is_wired_twice_counts_once():
    room_for(1)
    session = Session("gemini")
    assert [session.propose("make one", tool_use_id="same").answer() for _ in range(2)] == [None, None]
    assert len(tickets()) == 1
    assert "once the others of this batch have ended" in reason_of(session.propose("make two").answer())
    Path("one").touch()
    session.finish(session.start("sleep 0.2; make one"))
    assert "reason" not in (session.propose("make two").answer() or {})


def test_a_dead_agents_waiters_leave_the_queue(tmp_path):
    room_for(1)
    Session().begin("make one")
    hooked = Session().propose("make two")
    agent = write(tmp_path / "claude", "import subprocess, sys\nsubprocess.run(sys.argv[1:])\n")
    wrapped = Session().start(f"exec {sys.executable} {agent} {' '.join(gated(['touch', 'ran']))}")
    eventually(lambda: [bool(ticket.owner_pid) for ticket in waiting()] == [True, True])
    hooked.process.kill()
    os.kill(wrapped, signal.SIGKILL)
    callers = [ticket.wrapper_pid for ticket in tickets() if not ticket.is_running]
    eventually(lambda: not waiting() and not any(os.path.exists(f"/proc/{pid}") for pid in callers))
    assert not Path("ran").exists()


def test_on_a_full_machine_the_agent_asks_the_user_who_can_let_it_run():
    machine_of_8000_mb(used_pct=97)
    session = Session()
    assert session.propose("ls -l | wc").answer() is None
    answer = session.propose("npm test").answer()
    reason = reason_of(answer)
    assert "Ask the user" in reason and "1.0 GB short" in reason and "same command again" not in reason
    allow = reason.rpartition("\n")[2]
    assert re.fullmatch(r"heimdall-gate allow \w{8}", allow) and allow in answer["systemMessage"] and tickets() == []
    assert run_argv(allow.split()).returncode == 0
    assert session.propose("npm test").answer() is None
    assert run("heimdall-gate", "allow").returncode == 0 and run("heimdall-gate", "allow", "../x").returncode == 2
    assert session.propose("npm run build").answer() is None
    assert "reason" in Session(wait=0).propose("npm test").answer()


@pytest.mark.parametrize(("is_stuck", "is_local"), [(True, True), (False, True), (True, False)])
def test_only_a_stuck_job_of_this_pid_namespace_is_offered_for_ending(is_stuck, is_local):
    job = PausedJob("k", "make", "", "", 0, GIB, [[4242, 1]], 0, [], is_stuck, pid_space() if is_local else "other")
    shortage = Shortage(Ticket("t", 1, GIB), Turn(None, [], [], [], False, [job]), is_measured=False)
    assert ("kill 4242" in ask_the_user(Event(HOSTS["claude"], {}), shortage)) == (is_stuck and is_local)


def test_heavy_means_measured():
    machine_of_8000_mb()
    program("crunch", f"exec {holding(200)}")
    program("make", "sleep 0.3")
    session = Session(wait=0)
    session.post(SESSION_START).answer()
    assert (need_of("crunch a.csv"), need_of("make")) == (None, 1024)
    for line in ("cd . && crunch a.csv | tail -1", "make", "ls"):
        session.run(line)
    eventually(lambda: need_of("crunch a.csv") and not need_of("make"))
    assert 200 <= need_of("crunch a.csv") == need_of("crunch --fast b.csv") == need_of("./prepare; crunch a.csv") < 215
    assert need_of("crunch --help") is need_of("tail -1") is None
    machine_of_8000_mb(used_pct=99)
    assert [session.propose(line).answer() for line in ("make", "ls", "crunch --help")] == [None] * 3
    assert "its measured peak" in reason_of(session.propose("crunch c.csv").answer())
    os.chdir(os.environ["HOME"])
    assert session.propose("crunch c.csv").answer() is None and "reason" in session.propose("make").answer()


def test_a_gated_agent_neither_blocks_its_builds_nor_learns_their_peaks():
    room_for(1)
    program("make", f"exec {holding(200)}")
    session = Session(wrap=lambda argv: gated(argv, "--need", "7G"), wait=0)
    assert session.propose("make").answer() is None
    session.finish(session.start("make"))
    session.close()
    assert eventually(lambda: 200 <= need_of("make") < 215)
    assert need_of(f"{sys.executable} -S stand_in_host.py") is None
    assert peaks.measured_peak({peaks.command_key(os.getcwd(), ["", "stand_in_host.py"]): 5}) < 60 * MIB


def test_a_call_through_the_gate_is_not_reserved_twice():
    room_for(1)
    session = Session()
    session.begin("heimdall-gate run -- make one")
    assert [ticket.session for ticket in eventually(bound)] == [""] and len(tickets()) == 1


def test_a_holder_at_rest_stops_blocking_with_its_unused_part(home):
    room_for(1)
    holder = start(until_file("never"), "--need", "7G")
    ticket = ticket_of(holder)
    time.sleep(0.3)
    session = Session(wait=0)
    assert "reason" in session.propose("make").answer()
    file = home / f".heimdall/gate-jobs/{ticket.token}.ticket"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"since": ticket.since - 46, "grew_at": 0}))
    assert session.propose("make").answer() is None
    assert [job["idle"] for job in gate_json("status")["holders"]] == [True, False]


def test_six_sub_agents_where_three_fit():
    machine_of_8000_mb(used_pct=55)
    session, other = Session(), Session()
    answers = [session.launch() for _ in range(6)]
    assert answers[:3] == [None] * 3 and all("3 sub-agents at work" in reason_of(answer) for answer in answers[3:])
    only = other.launch()
    assert "launch no more" in only["hookSpecificOutput"]["additionalContext"] and "decision" not in only
    other.post(SESSION_END).answer()
    assert session.propose("npm test").answer() is None
    session.post(SUBAGENT_START, agent_id="a").answer()
    session.post(SUBAGENT_STOP, agent_id="a").answer()
    assert "reason" in session.launch()
    session.post(STOP).answer()
    assert session.launch() is None


def test_there_is_one_watcher_which_is_replaced_when_killed_and_ends_after_the_last_session():
    sessions = [Session(env={"CLAUDECODE": "1"}).post(SESSION_START) for _ in range(3)]
    assert [session.answer() for session in sessions] == [None] * 3
    [first] = eventually(watchers)
    assert "CLAUDECODE" not in first.environ()
    first.kill()
    eventually(lambda: not watchers())
    sessions[0].run("ls")
    [second] = eventually(watchers)
    eventually(lambda: second.cwd() == "/")
    sessions[0].post(SESSION_END).answer()
    for session in sessions[1:]:
        session.close()
    eventually(lambda: not watchers())


def test_four_sessions_with_room_for_two_all_finish_with_nothing_learned():
    program("npm", f"exec {holding(130, 1)}")
    with memory_cgroup(400 * MIB) as group:
        sessions = [Session(wrap=group.wrap, env={"HMD_GATE_DEFAULT_NEED": "140M"}) for _ in range(4)]
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(lambda session: session.run("npm test"), sessions)) == [0] * 4
        assert group.oom_kills() == 0

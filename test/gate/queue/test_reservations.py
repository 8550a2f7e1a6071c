"""The queue, with real callers."""

import itertools
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from heimdall.base.units import GIB, MIB
from heimdall.gate.queue import ledger
from heimdall.gate.queue.admission import TimedOut, join_queue, new_ticket, wait_for_turn
from heimdall.system.processes.table import scan_processes
from support import isolation
from support.cgroup import memory_cgroup
from support.commands import HEAVY_MODULES, imported_modules, run_argv
from support.gate import (
    GROWING_JOB,
    eventually,
    gate_json,
    gated,
    holding,
    is_alive,
    machine_of_8000_mb,
    private_mb,
    share_of_room,
    start,
    started,
    state_of,
    ticket_of,
    tickets,
    until_file,
)

pytestmark = pytest.mark.isolated

# Its fresh /proc gets the recorded meminfo too.
NEW_PID_NAMESPACE = ["unshare", "--pid", "--kill-child", "--mount-proc"]
NEW_PID_NAMESPACE += ["sh", "-c", 'mount --bind meminfo /proc/meminfo && exec "$@"', "sh"]


def is_let_in(need, prefix=()):
    code = run_argv([*prefix, *gated(["true"], "--need", need, "--timeout", 0)]).returncode
    assert code in (0, 75)
    return code == 0


def test_twelve_jobs_of_300_mb_all_finish_in_one_gib():
    with memory_cgroup(GIB) as group:
        argv = group.wrap(gated(GROWING_JOB, "--need", "320M"))
        callers = [subprocess.Popen(argv, stderr=subprocess.DEVNULL) for _ in range(12)]
        waiters = eventually(lambda: [ticket for ticket in tickets() if not ticket.is_running][3:])
        waiters_mb = [private_mb(ticket.wrapper_pid) for ticket in waiters]
        assert [caller.wait(120) for caller in callers] == [0] * 12
        assert group.oom_kills() == 0
    assert max(waiters_mb) < 12


def test_run_imports_nothing_heavy():
    machine_of_8000_mb()
    assert not imported_modules("heimdall-gate", "run", "--", "true") & HEAVY_MODULES


def test_first_come_first_served_and_a_small_job_passes():
    need = share_of_room(0.6)
    ticket_of(start(until_file("go"), "--need", need))
    waiters = []
    for name, size in (("a", need), ("b", need), ("c", need)):
        waiters.append(start(["sh", "-c", f"echo {name} >>order"], "--need", size, stderr=subprocess.PIPE))
        assert "waiting for" in waiters[-1].stderr.readline()
    status = gate_json("status")
    assert [holder["need_bytes"] for holder in status["holders"]] == [need]
    assert [waiter["pid"] for waiter in status["waiters"]] == [waiter.pid for waiter in waiters]
    assert gate_json()["reserved_mb"] == need // MIB
    assert not Path("order").exists()
    assert start(["sh", "-c", "echo small >>order"], "--need", "1M").wait(20) == 0
    Path("go").touch()
    assert [waiter.wait(20) for waiter in waiters] == [0] * 3
    assert Path("order").read_text().split() == ["small", "a", "b", "c"]


def test_of_twenty_simultaneous_callers_one_runs_at_a_time():
    need = share_of_room(0.6)
    job = ["sh", "-c", "mkdir turn && sleep 0.02 && rmdir turn"]
    callers = [start(job, "--need", need, stderr=subprocess.DEVNULL) for _ in range(20)]
    assert [caller.wait(60) for caller in callers] == [0] * 20
    assert os.listdir(ledger.folders()[0]) == []


def test_memory_in_use_is_not_counted_twice():
    with memory_cgroup(400 * MIB) as group:
        holder = subprocess.Popen(group.wrap(gated(holding(180), "--need", "200M")))
        eventually(lambda: ticket_of(holder).used_bytes > 180 * MIB)
        assert is_let_in("100M", group.wrap([]))
        assert not is_let_in("250M", group.wrap([]))


def test_a_stale_report_of_use_is_not_trusted():
    job = "import os, time\nheld = b'x' * (180 << 20)\nwhile not os.path.exists('free'): time.sleep(0.01)\n"
    job += "del held; open('freed', 'w'); time.sleep(60)"
    with memory_cgroup(400 * MIB) as group:
        holder = subprocess.Popen(group.wrap(gated(["python", "-c", job], "--need", "200M")))
        eventually(lambda: ticket_of(holder).used_bytes > 180 * MIB)
        holder.send_signal(signal.SIGSTOP)
        Path("free").touch()
        eventually(Path("freed").exists)
        assert not is_let_in("250M", group.wrap([]))


def test_a_reservation_counts_only_in_the_pools_that_it_draws_on():
    with memory_cgroup(200 * MIB) as first, memory_cgroup(200 * MIB) as second:
        ticket_of(start(["sleep", "60"], "--need", "300M"))
        ticket_of(subprocess.Popen(first.wrap(gated(["sleep", "60"], "--need", "120M"))))
        ticket_of(subprocess.Popen(first.wrap(gated(["true"], "--need", "120M"))), running=False)
        assert is_let_in("120M", second.wrap([]))
        assert is_let_in("120M")


@pytest.mark.parametrize("own_limit", [250 * MIB, GIB], ids=["lower limits of their own", "the parent's alone"])
def test_siblings_share_their_parents_limit(own_limit):
    with (
        memory_cgroup(400 * MIB) as parent,
        memory_cgroup(own_limit, parent) as first,
        memory_cgroup(own_limit, parent) as second,
    ):
        ticket_of(subprocess.Popen(first.wrap(gated(["sleep", "60"], "--need", "200M"))))
        assert not is_let_in("200M", second.wrap([]))
        assert is_let_in("100M", second.wrap([]))


def test_a_timeout_starts_nothing_and_names_the_largest_processes():
    need = share_of_room(0.6)
    start(holding(50), "--need", need)
    eventually(Path("held").exists)
    done = run_argv(gated(["touch", "ran"], "--need", need, "--timeout", "0.2"))
    assert (done.returncode, done.stdout, Path("ran").exists()) == (75, "", False)
    assert "1 gated job running" in done.stderr
    assert "held = " in done.stderr.partition("Largest processes:\n")[2]


def test_with_no_timeout_the_clock_runs_only_while_no_job_is_ahead():
    too_much = share_of_room(2)
    ticket_of(start(until_file("go"), "--need", "1M"))
    own = join_queue(new_ticket(too_much, "big", ""))
    looks = itertools.count()
    with pytest.raises(TimedOut) as timed_out:
        # Ten looks take longer than the lone wait.
        wait_for_turn(own, None, lambda turn: next(looks) == 10 and Path("go").touch(), lone_seconds=0.2)
    assert timed_out.value.turn.running == [] and tickets() == [own.ticket]


def test_a_killed_job_frees_its_reservation():
    need = share_of_room(0.6)
    holder = start(["sleep", "60"], "--need", need)
    job = started(holder)
    waiter = start(["true"], "--need", need)
    ticket_of(waiter, running=False)
    os.kill(job, signal.SIGKILL)
    assert (holder.wait(20), waiter.wait(20)) == (-signal.SIGKILL, 0)


@pytest.mark.parametrize("observer", [[], NEW_PID_NAMESPACE], ids=["same namespace", "other namespace"])
def test_a_reservation_outlives_its_wrapper_but_not_its_job(observer):
    need = share_of_room(0.6)
    holder = start(["sleep", "60"], "--need", need)
    job = started(holder)
    holder.kill()
    holder.wait()
    assert is_alive(job) and not is_let_in(need, observer)
    os.kill(job, signal.SIGKILL)
    assert run_argv([*observer, *gated(["true"], "--need", need, "--timeout", 20)]).returncode == 0


def test_with_every_helper_killed_the_job_is_known_by_pid_and_start_time():
    need = share_of_room(0.6)
    holder = start(["sleep", "60"], "--need", need)
    job = started(holder)
    table = scan_processes()
    for process in table.tree(table.by_pid[holder.pid]):
        if "heimdall-gate" in " ".join(table.command(process).argv):
            os.kill(process.pid, signal.SIGKILL)
    assert not is_let_in(need)
    os.kill(job, signal.SIGKILL)
    eventually(lambda: not os.path.exists(f"/proc/{job}"))
    Path("/proc/sys/kernel/ns_last_pid").write_text(str(job - 1))
    assert subprocess.Popen(["sleep", "60"]).pid == job
    assert is_let_in(need)
    assert os.listdir(ledger.folders()[0]) == []


def test_a_job_in_another_pid_namespace_holds_until_the_namespace_dies():
    need = share_of_room(0.6)
    container = subprocess.Popen([*NEW_PID_NAMESPACE, *gated(["sleep", "60"], "--need", need)])
    eventually(lambda: any(ticket.job_pid for ticket in tickets()))
    assert [holder["pid"] for holder in gate_json("status")["holders"]] == [None]
    assert not is_let_in(need)
    container.kill()
    eventually(lambda: tickets() == [])


@pytest.mark.parametrize(("number", "code"), [(signal.SIGKILL, -9), (signal.SIGTERM, -15), (signal.SIGINT, 130)])
def test_a_waiter_that_is_ended_leaves_the_queue(number, code):
    need = share_of_room(0.6)
    ticket_of(start(until_file("go"), "--need", need))
    first = start(["touch", "ran"], "--need", need)
    ticket_of(first, running=False)
    second = start(["true"], "--need", need)
    ticket_of(second, running=False)
    first.send_signal(number)
    first.wait(20)
    Path("go").touch()
    assert (first.wait(20), second.wait(20), Path("ran").exists()) == (code, 0, False)


def test_a_suspended_waiter_holds_nobody_up():
    need = share_of_room(0.6)
    ticket_of(start(until_file("go"), "--need", need))
    waiter = start(["true"], "--need", need)
    token = ticket_of(waiter, running=False).token
    waiter.send_signal(signal.SIGSTOP)
    eventually(lambda: state_of(waiter.pid) == "T")
    os.utime(Path(ledger.folders()[0], f"{token}.ticket"), (0, time.time() - ledger.SILENT_SECONDS))
    assert is_let_in("1M")
    assert [entry["state"] for entry in gate_json("status")["waiters"]] == ["suspended"]
    Path("go").touch()
    waiter.send_signal(signal.SIGCONT)
    assert waiter.wait(20) == 0


@pytest.mark.parametrize("between", [[], ["env", "-u", "HEIMDALL_GATE_JOB"], NEW_PID_NAMESPACE])
def test_a_nested_call_passes_those_who_wait_for_its_job(between):
    need = share_of_room(0.6)
    inner = [*between, *gated(gated(["touch", "ran"], "--need", need), "--need", need)]
    outer = start(["sh", "-c", f'{until_file("go")[2]}; "$@"; exit', "sh", *inner], "--need", need)
    ticket_of(outer)
    waiter = start(["test", "-e", "ran"], "--need", need)
    ticket_of(waiter, running=False)
    Path("go").touch()
    assert (outer.wait(20), waiter.wait(20)) == (0, 0)


def test_two_jobs_whose_nested_calls_need_more_take_turns():
    inner = gated(["sh", "-c", "mkdir turn && sleep 0.1 && rmdir turn"], "--need", share_of_room(0.8))
    job = ["sh", "-c", f'{until_file("go")[2]}; "$@"', "sh", *inner]
    outers = [start(job, "--need", share_of_room(0.4)) for _ in range(2)]
    list(map(ticket_of, outers))
    Path("go").touch()
    assert [outer.wait(20) for outer in outers] == [0, 0]


def spoil(folder, how):
    os.makedirs(folder, exist_ok=True)
    isolation.mount("tmpfs", folder, "tmpfs", flags=int(how == "read-only"), options="size=4k")
    if how == "full":
        Path(folder, "filler").write_bytes(b"x" * 4096)


@pytest.mark.parametrize("how", ["read-only", "full"])
def test_callers_share_reservations_without_a_usable_home(how):
    spoil(os.environ["HOME"], how)
    need = share_of_room(0.6)
    holder = start(until_file("go"), "--need", need)
    ticket_of(holder)
    assert not is_let_in(need)
    Path("go").touch()
    assert holder.wait(20) == 0


def test_with_nowhere_to_write_the_job_still_runs():
    machine_of_8000_mb()
    spoil(os.environ["HOME"], "read-only")
    spoil(os.environ["TMPDIR"], "full")
    done = run_argv(gated(["sh", "-c", "echo ran; exit 3"]))
    assert (done.returncode, done.stdout) == (3, "ran\n")
    assert done.stderr.count("\n") == 1 and "cannot share a reservation (Read-only file system" in done.stderr


def test_junk_among_the_tickets_is_passed_over():
    machine_of_8000_mb()
    folder = Path(ledger.folders()[0])
    folder.mkdir(parents=True)
    os.mkfifo(folder / "fifo.ticket")
    (folder / "cut.ticket").write_text('{"version":1,"tok')
    (folder / "link.ticket").symlink_to("/dev/zero")
    (folder / "notes").touch()
    assert is_let_in("1M")
    assert sorted(os.listdir(folder)) == ["fifo.ticket", "link.ticket", "notes"]

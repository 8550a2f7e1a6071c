"""A gated command behaves as it would without the gate."""

import os
import pty
import select
import signal
import subprocess
from pathlib import Path

import pytest

from support.commands import run_argv, run_through_typer
from support.gate import eventually, gated, is_alive, python, start, started, state_of, tickets

pytestmark = pytest.mark.isolated

# Python merges signals that come close together, but its wake-up pipe gets a byte for each.
COUNTER = """
import os, signal, sys, time
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
signal.signal(int(sys.argv[1]), lambda *_: None)
print("ready", flush=True)
first = os.read(reader, 1)
time.sleep(0.25)
os.write(writer, b"!")
print(f"count={len(os.read(reader, 99))}", flush=True)
"""


@pytest.fixture(autouse=True)
def room_on_any_machine(scratch, monkeypatch):
    monkeypatch.setenv("HMD_GATE_DEFAULT_NEED", "1M")
    monkeypatch.setenv("HMD_GATE_MARGIN", "0")


class Terminal:
    """An interactive bash on a terminal of its own."""

    def __init__(self):
        pid, self._master = pty.fork()
        if pid == 0:
            os.execvpe("bash", ["bash", "--norc", "--noediting", "-i"], os.environ | {"PS1": "prompt> "})
        self._seen = ""
        self.expect("prompt> ")

    def type(self, text):
        os.write(self._master, text.encode())

    def expect(self, text):
        while text not in self._seen:
            assert select.select([self._master], [], [], 20)[0], f"no {text!r} in {self._seen!r}"
            self._seen += os.read(self._master, 4096).decode()
        self._seen = self._seen.partition(text)[2]


def test_streams_and_exit_code_pass_through():
    done = run_argv(gated(["sh", "-c", "cat; echo oops >&2; exit 42"]), stdin="in\udcff\n")
    assert (done.stdout, done.stderr, done.returncode) == ("in\udcff\n", "oops\n", 42)
    assert tickets() == []


def test_arguments_are_untouched_on_both_routes():
    words = ["--", "--need", "-h", "--version", "", "a b\n", "*", "$HOME", "\udcff", "--max=1"]
    argv = gated(["printf", r"%s\0", *words], "--need=1M", "--timeout", "5s")
    for arguments in (argv[1:], [*argv[1:5], *argv[6:]]):
        for done in (run_argv([argv[0], *arguments]), run_through_typer("heimdall-gate", *arguments)):
            assert (done.stdout.split("\0"), done.stderr, done.returncode) == ([*words, ""], "", 0)


def test_the_job_inherits_what_it_would_have():
    def prepare():
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        os.close(0)
        os.umask(0o27)

    extra = os.open("/dev/null", os.O_RDONLY)
    kept = ("HOME", "PATH", "HMD_GATE_DEFAULT_NEED", "HMD_GATE_MARGIN")
    bare = {name: os.environ[name] for name in kept} | {"odd.name": "\udcff"}
    probes = (["grep", "-E", "^(Sig(Blk|Ign)|Umask)", "/proc/self/status"], ["ls", "/proc/self/fd"], ["env"])
    # With no preexec_fn, Python 3.13 starts only a program given by its path through posix_spawn, which differs.
    for probe in (*probes, ["cat", "/proc/self/limits"]):
        for options in ({"preexec_fn": prepare, "pass_fds": [extra]}, {"preexec_fn": lambda: None}):
            direct, through = (subprocess.check_output(argv, env=bare, **options) for argv in (probe, gated(probe)))
            assert [line for line in through.splitlines() if b"HEIMDALL_GATE_JOB" not in line] == direct.splitlines()


def test_the_reader_sees_the_job_close_its_output():
    wrapper = start(["sh", "-c", "echo hi; exec sleep 60 >&-"], stdout=subprocess.PIPE)
    assert wrapper.stdout.read() == "hi\n"
    assert wrapper.poll() is None


@pytest.mark.parametrize("name", ["TERM", "INT", "KILL", "SEGV", "PIPE"])
def test_death_by_a_signal_is_repeated(name):
    assert run_argv(gated(["sh", "-c", f"kill -{name} $$"])).returncode == -signal.Signals[f"SIG{name}"]


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGTSTP])
def test_a_signal_arrives_once(send, number):
    wrapper = start([*python(COUNTER), int(number)], stdout=subprocess.PIPE, process_group=0)
    assert wrapper.stdout.readline() == "ready\n"
    send(wrapper.pid, number)
    assert (wrapper.stdout.read(), wrapper.wait()) == ("count=1\n", 0)


def test_a_group_signal_reaches_a_job_that_made_its_own_group():
    wrapper = start(python("import os, time; os.setpgid(0, 0); time.sleep(60)"), process_group=0)
    job = started(wrapper)
    eventually(lambda: os.getpgid(job) == job)
    os.killpg(wrapper.pid, signal.SIGTERM)
    assert wrapper.wait(20) == -signal.SIGTERM


def test_a_job_that_is_paused_from_outside_still_finishes():
    wrapper = start(["cat"], stdin=subprocess.PIPE)
    job = started(wrapper)
    os.kill(job, signal.SIGSTOP)
    eventually(lambda: state_of(job) == "T")
    with pytest.raises(subprocess.TimeoutExpired):
        wrapper.wait(0.2)
    os.kill(job, signal.SIGCONT)
    wrapper.stdin.close()
    assert wrapper.wait(20) == 0


def test_stopping_and_continuing_the_wrapper_does_the_same_to_the_job():
    wrapper = start(["sleep", "60"], process_group=0)
    job = started(wrapper)
    wrapper.send_signal(signal.SIGTSTP)
    eventually(lambda: state_of(job) == state_of(wrapper.pid) == "T")
    wrapper.send_signal(signal.SIGCONT)
    eventually(lambda: state_of(job) == "S")


def test_ctrl_c_at_a_terminal_arrives_once_and_ends_a_shell_loop():
    Path("counter.py").write_text(COUNTER)
    terminal = Terminal()
    terminal.type("heimdall-gate run -- python counter.py 2\n")
    terminal.expect("ready")
    terminal.type("\x03")
    terminal.expect("count=1")
    terminal.type("while :; do heimdall-gate run -- sh -c 'echo $((6*7)); exec sleep 60'; done\n")
    terminal.expect("42")
    terminal.type("\x03")
    terminal.expect("prompt> ")
    terminal.type("echo status=$?\n")
    terminal.expect("status=130")


def test_job_control_at_a_terminal():
    Path("job").write_text('test -t 0 -a -t 1 && echo on-a-tty; read a; echo "got $a"; kill -STOP $$; exit 7\n')
    terminal = Terminal()
    terminal.type("heimdall-gate run -- sh job\n")
    terminal.expect("on-a-tty")
    terminal.type("\x1a")
    terminal.expect("Stopped")
    assert state_of(tickets()[0].job_pid) == "T"
    terminal.type("set -b; bg\n")
    terminal.expect("Stopped")  # It reads the terminal from the background.
    terminal.type("fg\nword\n")
    terminal.expect("got word")
    terminal.expect("Stopped")
    terminal.type("fg; echo status=$?\n")
    terminal.expect("status=7")


def test_the_wrapper_leaves_no_helper_behind_and_spares_the_jobs_daemon():
    before = set(os.listdir("/proc"))
    daemon = run_argv(gated(["sh", "-c", "setsid sleep 60 >/dev/null 2>&1 & echo $!"])).stdout.strip()
    eventually(lambda: set(os.listdir("/proc")) - before == {daemon})  # The watcher stays for a moment.
    assert is_alive(int(daemon)) and tickets() == []


@pytest.mark.parametrize(
    ("content", "mode", "code", "said"),
    [
        (b"exit 5\n", 0o755, 5, ""),
        (b"exit 5\n", 0o644, 126, "not an executable file"),
        (b"#!/no/such/shell\n", 0o755, 127, "its interpreter was not found"),
        (b"\x7fELF\0\0", 0o755, 126, "Exec format error"),
    ],
)
def test_odd_programs_fail_as_in_a_shell(content, mode, code, said):
    Path("program").write_bytes(content)
    Path("program").chmod(mode)
    done = run_argv(gated(["./program"]))
    assert done.returncode == code and said in done.stderr

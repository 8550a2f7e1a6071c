import os
import shutil
import subprocess
import sys

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.health.checkup import count_interpreters
from heimdall.known.commands import interpreter_of, parse_command
from heimdall.known.hosts import agent_name
from heimdall.system.processes.procfs import Procfs, parse_stat
from heimdall.system.processes.psutil import PsutilProcesses
from heimdall.system.processes.table import is_proved_dead, scan_processes
from support.garbage import write
from support.real_processes import SLEEPER, as_nobody, child, dead_pid, is_alive, python, wait_until, write_script

STAT_TAIL = b" S 1 7 8 0 -1 4194560 1 0 0 0 150 50 0 0 20 0 1 0 4242 1000 3 184467 100 400 0 0 0\n"


@given(st.binary(max_size=15))
def test_a_name_may_hold_anything(name):
    process = parse_stat(b"7 (" + name + b")" + STAT_TAIL)
    assert (process.pid, process.ppid, os.fsencode(process.name), process.start) == (7, 1, name, 4242)


def test_a_group_that_was_learned_from_a_fellow_member_is_the_same():
    source, other = Procfs(), os.getppid() or os.getpid()
    source.control_group(os.getpid())
    assert source.control_group(other) == Procfs().control_group(other)


def test_sharing_one_hierarchys_root_does_not_hide_a_service_in_the_other(tmp_path, monkeypatch):
    mounts = {"": (f"{tmp_path}/v2",), "name=systemd": (f"{tmp_path}/v1",)}
    monkeypatch.setattr("heimdall.system.processes.procfs._SYSTEMD_HIERARCHIES", mounts)
    files = {"v1/cgroup.procs": "7\n8\n", "v2/cgroup.procs": "7\n"}
    files |= {"7/cgroup": "1:name=systemd:/\n0::/\n", "8/cgroup": "1:name=systemd:/\n0::/a.service\n"}
    for name, text in files.items():
        write(tmp_path / name, text)
    assert list(map(Procfs(str(tmp_path)).control_group, (7, 8))) == [None, "/a.service"]


def test_a_process_that_vanishes_mid_scan_is_left_out(tmp_path):
    write(tmp_path / "proc/7/stat", b"7 (a)" + STAT_TAIL)
    write(tmp_path / "proc/8/stat", b"")
    write(tmp_path / "proc/9/stat", b"9 (cut) S 1")
    (tmp_path / "proc/10").mkdir()
    assert [process.pid for process in Procfs(str(tmp_path / "proc")).scan()] == [7]


@pytest.mark.isolated
def test_proc_and_psutil_agree(tmp_path):
    pid = child(python(write_script(tmp_path / "a b.py"), "two\nlines"), True, env={"A": "1", "SECRET": "x"}).pid
    wait_until(lambda: psutil.Process(pid).status() == "sleeping")
    sources = (Procfs(), PsutilProcesses())
    ours, theirs = (
        {p.pid: (p.ppid, p.name, p.pgid, p.sid, p.has_terminal, p.is_zombie) for p in source.scan()}
        for source in sources
    )
    assert ours == theirs and pid in ours
    for question in ("argv", "executable", "cwd", "is_mine", "seems_mine"):
        assert getattr(sources[0], question)(pid) == getattr(sources[1], question)(pid)
    assert [source.environment(pid, ["A", "B"]) for source in sources] == [{"A": "1"}] * 2
    assert sources[0].read(pid).rss_bytes == pytest.approx(sources[1].read(pid).rss_bytes, rel=0.2)


@pytest.mark.isolated
def test_a_renamed_interpreter_is_counted(tmp_path):
    before = count_interpreters(scan_processes())
    rename = "open('/proc/self/comm', 'w').write('worker')\n"
    child(python(write_script(tmp_path / "a.py", rename + SLEEPER)), True)
    shutil.copy("/bin/sh", tmp_path / "node")
    child([tmp_path / "node", "-c", "printf MainThread >/proc/$$/comm; echo; read x"], True, stdin=subprocess.PIPE)
    assert count_interpreters(scan_processes()) == {"python3": before["python3"] + 1, "node": 1}


@pytest.mark.isolated
def test_only_a_missing_process_or_a_zombie_is_proved_dead():
    zombie = child(["true"])
    wait_until(lambda: not is_alive(zombie.pid))
    assert is_proved_dead(dead_pid()) and is_proved_dead(zombie.pid)
    assert not any(map(is_proved_dead, (os.getpid(), 0, -1, 1 << 40)))


@pytest.mark.isolated
def test_a_process_that_is_hidden_from_us_is_not_dead():
    subprocess.run(["mount", "-o", "remount,hidepid=2", "/proc"], check=True)
    code = "from heimdall.system.processes.table import is_proved_dead; print(is_proved_dead(2))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd="/", **as_nobody()) == b"False\n"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, "python3") for name in ("python", "python3", "python3.12", "python3.13t", "Python")),
        *((name, "node") for name in ("node", "nodejs", "node-MainThread")),
        ("ruby3.1", "ruby"),
        *((name, None) for name in ("python-lsp", "node_exporter", "bundle", "javac", "")),
    ],
)
def test_interpreter_names(name, expected):
    assert interpreter_of(name) == expected


@pytest.mark.parametrize(
    ("line", "binary", "expected"),
    [
        ("claude --resume", "", "claude"),
        ("2.1.179", "/home/dev/.local/share/claude/versions/2.1.179", "claude"),
        ("node --no-warnings /usr/lib/node_modules/@qwen-code/qwen-code/cli.js", "", "qwen"),
        ("node /usr/bin/gemini", "", "gemini"),
        ("/x/vendor/codex-x86_64-unknown-linux-musl exec", "", "codex"),
        ("/x/bin/.opencode", "", "opencode"),
        ("/usr/lib/node_modules/@anthropic-ai/claude-code/vendor/rg x", "", None),
        ("node /x/node_modules/@google/gemini-cli/node_modules/some-mcp/index.js", "", None),
        ("vim claude", "", None),
        ("bash -c claude", "", None),
    ],
)
def test_agents(line, binary, expected):
    assert agent_name(parse_command(tuple(line.split())), binary) == expected


@given(st.sampled_from(["python3", "bash", "node", ""]), st.lists(st.text() | st.sampled_from(["-m", "-W", "--", "-"])))
def test_a_script_is_always_one_of_the_words(program, words):
    command = parse_command((program, *words))
    assert command.script is None or command.script in words

import json
import os
import shlex
import subprocess
import sys

import pytest

from heimdall.logs.audit import read_entries
from heimdall.system.processes.ports import psutil_ports
from support import real_processes as real
from support.commands import require, run, run_argv
from support.garbage import write
from support.leaks import under_subreaper
from support.real_processes import SLEEPER, STUBBORN, is_alive, orphan, python, wait_until, write_script
from support.terminal import Terminal

pytestmark = pytest.mark.isolated
LISTEN = "import socket\ns = socket.create_server(('127.0.0.1', 0))\n"


@pytest.fixture(autouse=True)
def no_least_age(scratch, monkeypatch):
    monkeypatch.setenv("HMD_STRAY_AGE_MIN_SEC", "0")


def from_agent(pid=None):
    return os.environ | {"CLAUDECODE": "1", "CLAUDE_PID": str(pid or real.dead_pid()), "API_KEY": "hunter2hunter2"}


def server(tmp_path, text=SLEEPER, name="mcp_server.py", owner=None):
    return orphan(python(write_script(tmp_path / name, text)), True, env=from_agent(owner))


def strays(*arguments):
    return json.loads(run("heimdall-cleanup", "--strays", "--json", *arguments).stdout)


def confidences(listing):
    return {stray["pid"]: stray["confidence"] for stray in listing["strays"]}


def test_real_leaks_are_found_and_ended_and_wanted_processes_spared(tmp_path, home):
    require("node", "tmux")
    script = write_script(tmp_path / "node_modules/.bin/playwright-mcp")
    wrapper_line = f"{shlex.join(python(script))}; :"
    wrapper = orphan(["npm exec @playwright/mcp", "-c", wrapper_line], True, executable="/bin/sh", env=from_agent())
    retitle = (
        "process.title = 'node (vitest 2)'; process.on('SIGTERM', () => {}); setInterval(() => {}, 1e6); console.log()"
    )
    worker = orphan(["node", "-e", retitle], True, env=from_agent())
    leaks = [server(tmp_path), wrapper, worker, under_subreaper("Relay(2)", lambda: server(tmp_path))]
    tmux = ["tmux", "-S", "/tmp/tmux.socket"]
    subprocess.run([*tmux, "new", "-d", *python(tmp_path / "mcp_server.py")], env=from_agent(), check=True)
    tmux_pids = list(map(int, subprocess.check_output([*tmux, "list-panes", "-aF", "#{pid} #{pane_pid}"]).split()))
    owned = server(tmp_path, owner=os.getpid())
    training, shared = server(tmp_path, name="train.py"), server(tmp_path, LISTEN + SLEEPER, "http-mcp.py")

    listing = strays()
    assert confidences(listing) == dict.fromkeys(leaks, "proven") | {training: "likely", shared: "likely"}
    assert {tmux_pids[0], owned} <= {spared["pid"] for spared in listing["spared"]}
    by_pid = {stray["pid"]: stray for stray in listing["strays"]}
    assert len(by_pid[wrapper]["pids"]) == 2 and set(by_pid[shared]["ports"]) == psutil_ports(shared) != set()

    for narrow_mode in ("--apply", "--auto"):
        run("heimdall-cleanup", narrow_mode)
    assert "no terminal" in run("heimdall-cleanup", "--strays", "--apply", stdin="y\n" * 9).stderr
    run("heimdall-cleanup", "--strays", "--apply", "--yes", "--dry-run")
    assert all(map(is_alive, leaks))
    receipt = run("heimdall-cleanup", "--strays", "--apply", "--yes").stdout
    assert not any(is_alive(pid) for leak in leaks for pid in by_pid[leak]["pids"]) and len(read_entries()) == 5
    assert all(map(is_alive, (*tmux_pids, owned, training, shared)))
    assert "hunter2" not in receipt + str(listing) + (home / ".heimdall/audit.jsonl").read_text()


def test_the_child_of_an_agent_that_is_pid_1_is_spared(tmp_path):
    start = f"CLAUDE_PID=999 {shlex.join(python(write_script(tmp_path / 'mcp_server.py')))} >/dev/null &"
    agent = write_script(tmp_path / "claude", f"{start}\nsleep 0.3; heimdall-cleanup --strays --json; :")
    listing = json.loads(run_argv(["unshare", "--pid", "--fork", "--mount-proc", "bash", agent]).stdout)
    assert listing["strays"] == [] and "live agent" in listing["spared"][0]["reason"]


def test_an_owner_in_another_pid_namespace_cannot_be_checked(tmp_path):
    orphan(["unshare", "--pid", "--fork", *python(write_script(tmp_path / "mcp_server.py"))], True, env=from_agent())
    listing = strays()
    assert listing["strays"] == [] and "namespace" in str(listing["spared"])


def test_the_hooks_record_proves_an_owner_gone_and_spares_while_it_lives(tmp_path):
    record = [
        sys.executable,
        "-c",
        "from heimdall.health.strays.session_owners import record_owner; record_owner('s1', 'codex')",
    ]
    serve = shlex.join(python(write_script(tmp_path / "mcp_server.py")))
    body = f"{shlex.join(record)}\n(CODEX_THREAD_ID=s1 {serve} &)\nread x"
    agent = real.child(["bash", write_script(tmp_path / "codex", body)], True, stdin=subprocess.PIPE)
    assert strays()["strays"] == [] and "hook's record" in str(strays()["spared"])
    agent.stdin.close()
    agent.wait()
    assert list(confidences(strays()).values()) == ["proven"]


def test_a_likely_stray_needs_its_pid_and_a_spared_one_cannot_be_named(tmp_path):
    proven, likely, owned = server(tmp_path), server(tmp_path, name="train.py"), server(tmp_path, owner=os.getpid())
    done = run("heimdall-cleanup", "--strays", "--apply", "--pid", likely, "--pid", owned)
    assert done.returncode == 1 and "is alive" in done.stderr
    assert is_alive(proven) and is_alive(owned) and not is_alive(likely)


def test_on_a_terminal_it_asks_about_each_and_looks_again_after_the_answers(tmp_path, home):
    sizes = [f"ballast = b'x' * {megabytes} * 2**20\n" for megabytes in (30, 20, 10)]
    agreed, refused, changed = (server(tmp_path, size + STUBBORN, f"{n}-mcp.py") for n, size in enumerate(sizes))
    terminal = Terminal("heimdall-cleanup", "--strays", "--apply")
    terminal.read(until="[y/N]")
    write(home / ".heimdall/protect", "2-mcp.py")
    terminal.type("y\n\nyes\n")
    assert "protect list" in terminal.read()
    assert not is_alive(agreed) and is_alive(refused) and is_alive(changed)


def test_only_helpers_and_agents_count_toward_the_grade(tmp_path):
    variables = {"HMD_SYSMON_STRAY_WARN_PCT": "0"}
    server(tmp_path, name="train.py")
    assert json.loads(run("heimdall-sysmon", "--json", env=variables).stdout)["procs"]["status"] == "ok"
    server(tmp_path)
    done = run("heimdall-sysmon", "--quiet", env=variables)
    assert done.returncode and "1 stray" in done.stdout and "heimdall-cleanup --strays" in done.stdout


def test_shared_pages_count_once_and_a_strained_report_names_the_session(tmp_path):
    forks = "import os\nballast = b'x' * 60 * 2**20\nos.fork(), os.fork()\n"
    agent = real.child(python(write_script(tmp_path / "claude", forks + SLEEPER)), True)

    def sessions():
        return json.loads(run("heimdall-sysmon", "--agents", "--json").stdout)["sessions"]

    wait_until(lambda: len(sessions()[0]["pids"]) == 4)
    [session] = sessions()
    assert (session["pid"], session["project"]) == (agent.pid, os.getcwd()) and 60 <= session["bytes"] >> 20 < 90
    for command in (("heimdall-sysmon",), ("heimdall-sysmon", "--quiet"), ("heimdall-gate", "--no-record")):
        strained = {"HMD_SYSMON_AVAIL_WARN_PCT": 100, "HMD_GATE_YELLOW_PCT": 0}
        assert f"claude (pid {agent.pid})" in run(*command, env=strained).stdout


def test_an_options_value_is_never_what_runs(tmp_path):
    def start(line):
        return orphan([line], executable="/bin/sh", stdin=os.pipe()[0], env=from_agent())

    options = ("--extra mcp", "--group mcp", "--env-file .env.mcp", "--unheard-of mcp-server")
    wanted = [start(f"uv run {option} python train.py") for option in options]
    wanted.append(start("npm exec --workspace mcp-server -- python train.py"))
    servers = [start("npm exec mcp-server-files"), start("uv run --with httpx mcp-server-files")]
    run("heimdall-cleanup", "--strays", "--apply", "--yes")
    assert all(map(is_alive, wanted)) and not any(map(is_alive, servers))

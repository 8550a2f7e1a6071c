"""Leaks that people have, and what only looks like them. Each test builds all the scenes of one kind side by side."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from heimdall.health.strays.witnessed import read_witnessed
from heimdall.known.hosts import SESSION_END, SESSION_START
from heimdall.logs.audit import read_entries
from support.commands import run
from support.leaks import under_subreaper
from support.real_processes import is_alive, orphan, wait_until, write_script
from support.scenes import (
    IGNORE_TERM,
    LISTEN,
    SPIN,
    WAIT,
    Host,
    auto,
    left_by,
    listed,
    named_in_the_report,
    program,
    settle,
    starting,
)
from support.sessions import Session
from support.terminal import Terminal

pytestmark = pytest.mark.isolated
UNMARKED = {"how": "pipes", "env": {}}


@pytest.fixture(autouse=True)
def no_least_age(scratch, monkeypatch):
    monkeypatch.setenv("HMD_STRAY_AGE_MIN_SEC", "0")


def confidences(scenes):
    settle()
    found = listed()
    assert found.keys() <= set(scenes.values())
    return {name: found.get(pid, {}).get("confidence") for name, pid in scenes.items()}


def through_sh(argv):
    return ["sh", "-c", f"{shlex.join(argv)}; :"]


def docker(host, *arguments):
    write_script(Path("run"), WAIT)  # Python, under docker's name, takes the verb for its script.
    return host.serve(["docker", "run", *arguments], **UNMARKED, executable=sys.executable)


def test_stdio_servers_that_have_lost_their_client_are_proven_and_ended_only_by_consent():
    host = Host()
    scenes = {
        "through a wrapper": host.serve(through_sh(program("mcp-server-x"))),
        "another host's": host.serve([*program("claude"), "mcp", "serve"], **UNMARKED),
        "by an option": host.serve([*program("indexer", IGNORE_TERM + SPIN), "--mcp"]),
        "by a verb": host.serve([*program("graph"), "mcp", "--stdio", "."], **UNMARKED),
        "with a language server": host.serve([*program("cli.py", starting(program("gopls"))), "mcp"]),
        "a container": docker(host, "-i", "--rm", "-e", "TOKEN", "ghcr.io/x/github-mcp-server"),
    }
    host.die()
    scenes["under WSL"] = under_subreaper(
        "Relay(2)", lambda: left_by("codex", lambda h: h.serve(program("a-mcp"), **UNMARKED))
    )
    assert confidences(scenes) == dict.fromkeys(scenes, "proven")
    members = [pid for stray in listed().values() for pid in stray["pids"]]
    assert "--yes" in named_in_the_report() and "docker ps --filter" in run("heimdall-cleanup", "--strays").stdout
    auto(is_allowed=False)
    run("heimdall-cleanup", "--auto", env={"HEIMDALL_AUTO_STRAYS": "1", "HEIMDALL_NO_CLEANUP": "1"})
    assert all(map(is_alive, members))
    auto()
    assert not any(map(is_alive, members)) and len(read_entries()) == len(members) == 9


def test_servers_that_a_live_host_has_dropped_are_proven_although_they_have_its_terminal():
    _, slave = os.openpty()
    host = Host(preexec_fn=lambda: (os.setsid(), os.close(os.open(os.ttyname(slave), os.O_RDWR))), stderr=slave)
    launcher = program("launcher", starting(program("mcp-server-y"), ""))
    for _ in range(4):
        host.serve(launcher, env={"CLAUDECODE": "1", "CLAUDE_PID": str(host.pid)})
        settle()
    servers = sorted(p.pid for p in psutil.process_iter(["cmdline"]) if "mcp-server-y" in str(p.info["cmdline"]))
    assert all(psutil.Process(pid).terminal() for pid in servers) and listed() == {}
    for number in range(3):
        host.hang_up_on(number)
    auto()
    assert [is_alive(pid) for pid in servers] == [False, False, False, True]


def test_what_is_only_likely_is_named_with_its_command_and_needs_its_pid(scratch):
    host, chrome = Host(), [*program("chrome"), "--headless"]
    on_its_own_pty = f"import pty, os\nif not pty.fork()[0]: os.execv('/bin/sh', ['sh', '-c', 'read x'])\n{WAIT}"
    on_a_socket = f"import socket\nheld = socket.socket(1)\nheld.bind('\\0shared')\nheld.listen()\n{WAIT}"
    (gone := scratch / "worktree").mkdir()
    scenes = {
        "a server that listens too": host.serve(program("tcp-mcp", LISTEN)),
        "a server on a local socket": host.serve(program("local-mcp", on_a_socket)),
        "an agent that outlived its tab": host.serve(program("gemini", on_its_own_pty), **UNMARKED),
        "a host's daemon with no client": host.serve([*program("codex"), "app-server"], **UNMARKED),
        "an app's agent": host.serve([*program("copilot"), "--server", "--stdio"], **UNMARKED),
        "a browser daemon": host.call(program("daemon.py", starting(chrome))),
        "a language server": host.serve(program("jdt-language-server"), **UNMARKED),
        "a dev server": host.call(program("dev", starting(program("vite", LISTEN)))),
        "a container of unknown use": docker(host, "-i", "postgres"),
        "one with no folder": orphan(program("serve", LISTEN), cwd=gone),
    }
    host.die()
    gone.rmdir()
    assert confidences(scenes) == dict.fromkeys(scenes, "likely")
    named = named_in_the_report()
    assert named.count("--pid") == 6 and "4 more strays" in named and "0 orphans" not in named
    assert (done := run("heimdall-sysmon", "--quiet")).stdout == "" and not done.returncode
    assert all(listed()[scenes[name]]["ports"] for name in ("a dev server", "one with no folder"))
    auto()
    run("heimdall-cleanup", "--strays", "--apply", "--yes")
    assert all(map(is_alive, scenes.values()))
    run("heimdall-cleanup", "--strays", "--apply", *(f"--pid={pid}" for pid in scenes.values()))
    assert not any(map(is_alive, scenes.values()))


def test_what_spins_is_graded_and_named():
    live = Host()
    live.call(["sh", "-c", "yes >/dev/null & echo $! >pid"])
    scenes = {
        "forgotten by a live session": wait_until(lambda: Path("pid").exists() and int(Path("pid").read_text() or 0)),
        "a server of unknown name": left_by("codex", lambda host: host.serve(program("bridge", SPIN), **UNMARKED)),
    }
    agent = subprocess.Popen(program("qwen", SPIN))
    wait_until(lambda: all(sum(psutil.Process(pid).cpu_times()[:2]) > 0.2 for pid in (*scenes.values(), agent.pid)))
    assert confidences(scenes) == dict.fromkeys(scenes, "likely")
    done = run("heimdall-sysmon", "--quiet")
    assert done.returncode == 1 and all(name in done.stdout for name in ("yes, from Claude Code", "bridge", "qwen"))
    assert "qwen" in named_in_the_report()
    auto()
    assert all(map(is_alive, scenes.values()))


def test_what_piles_up_under_a_live_owner_is_warned_of():
    zombies = f"import os\nfor _ in range(8): os.fork() or os._exit(0)\n{WAIT}"
    daemon, claude = Host("codex", "app-server"), Host()
    for _ in range(4):
        daemon.serve([*program("claude"), "mcp", "serve"], **UNMARKED)
    for number in range(6):
        claude.call(["sh", "-c", f"sleep 600; pwd >/tmp/claude-{number}a-cwd"])
    subprocess.Popen(program("copilot", zombies))
    subprocess.Popen(program("gemini", starting(program("indexer", f"held = b'x' * (420 << 20)\n{WAIT}"))))
    app = orphan(program("desktop", starting([*program("qwen"), "--output-format", "stream-json"], count=6, stdin=-1)))
    expected = [
        "4 copies of claude mcp",
        "6 idle copies",
        "8 zombies",
        "one child, indexer",
        f"held by {psutil.Process(app).name()}",
    ]

    def warnings():
        found = json.loads(run("heimdall-sysmon", "--agents", "--json").stdout)["sessions"]
        return [warning for session in found for warning in session["warnings"]]

    settle()
    wait_until(lambda: len(warnings()) == len(expected), 10)
    named = named_in_the_report()
    assert [text for text in expected if text not in named] == [] and listed() == {}
    assert run("heimdall-sysmon", "--quiet").stdout == ""


def test_what_somebody_wants_stays():
    for host in (Host(), Host("codex")):
        host.serve(program("files-mcp")), host.serve([*program("graph"), "mcp"])
    Host().serve(program("launcher", starting(program("late-mcp"), "")))
    unknown = Host("editor")
    unknown.serve(program("files-mcp"), **UNMARKED), docker(unknown, "-i", "mcp/fetch")
    orphan(program("dev", LISTEN))
    orphan(program("claude", starting([*program("helper"), "--type=renderer"])))
    with open("log", "w") as log:
        subprocess.run(["setsid", "sh", "-c", f"{shlex.join(program('simulate.py', SPIN))} &"], stdout=log, check=True)
    settle()
    assert listed() == {} and named_in_the_report() == ""
    train = shlex.join(program("train.py", SPIN))
    left_by("claude", lambda host: host.call(["sh", "-c", f"echo y | {train} --mcp >log &"]))
    left_by("claude", lambda host: host.call(["sh", "-c", f"echo y | {shlex.join(program('report'))} mcp >log &"]))
    left_by("claude", lambda host: host.call(["tmux", "-S", "socket", "new", "-d", *program("pane-mcp")]))
    settle()
    assert [stray["confidence"] for stray in listed().values()] == ["likely"] * 2
    assert run("heimdall-sysmon", "--quiet").stdout == ""
    auto()
    assert read_entries() == []


def test_a_stale_marker_does_not_condemn_a_server_whose_real_client_lives():
    dead = left_by("claude", lambda host: host.pid)
    client = Host("editor", env=os.environ | {"CLAUDE_PID": str(dead)})
    client.serve(program("launcher", starting(program("late-mcp"), "")), **UNMARKED)
    settle()
    assert [stray["confidence"] for stray in listed().values()] == ["likely"]


def test_forty_alike_are_one_row_and_one_question(home):
    (project := home / "src/shop").mkdir(parents=True)
    fork = f"import os\nany(os.fork() == 0 for _ in range(40)) or os._exit(0)\n{WAIT}"
    left_by(
        "claude", lambda host: host.serve([*program("playwright-mcp", fork), "--token=hunter2x9z"], cwd=str(project))
    )
    wait_until(lambda: len(listed()) == 40)
    rows = run("heimdall-cleanup", "--strays").stdout.splitlines()
    assert rows[0].startswith("proven  40 x playwright-mcp, from Claude Code in ~/src/shop, ") and len(rows) == 4
    verbose = run("heimdall-cleanup", "--strays", "--verbose").stdout
    assert verbose.count("--token=") == 40 and "hunter2" not in verbose
    terminal = Terminal("heimdall-cleanup", "--strays", "--apply")
    terminal.read(until="[y/N]")
    terminal.type("y\n")
    assert terminal.read().count("[y/N]") == 1 and listed() == {}


def test_what_the_watcher_saw_a_session_start_is_evidence_and_its_end_takes_the_proven():
    assert "will be ended" in run("heimdall-setup", "install", "--host", "codex", "--auto-strays", "--yes").stdout
    session = Session("codex", env={"HEIMDALL_NO_CLEANUP": "0"})
    session.post(SESSION_START).answer()
    server = session.start(f"exec {shlex.join(program('quiet-mcp'))}")
    work = session.begin(f"exec {shlex.join(program('dev', LISTEN))}")
    wait_until(lambda: {server, work} <= {pid for pid, _ in read_witnessed()})
    session.post(SESSION_END).answer()
    session.close()
    wait_until(lambda: not is_alive(server))
    assert "watcher's record" in str(listed()[work]["evidence"]) and listed()[work]["host"] == "Codex"


@pytest.mark.parametrize(("answer", "is_allowed"), [("y", True), ("", False)])
def test_an_interactive_install_asks_and_uninstall_takes_the_yes_back(answer, is_allowed, home):
    terminal = Terminal("heimdall-setup", "install", "--host", "claude")
    terminal.type("y\n")
    terminal.read(until="unasked? [y/N]")
    terminal.type(f"{answer}\nn\nn\n")
    terminal.read()
    assert (home / ".heimdall/auto-strays").exists() is is_allowed
    run("heimdall-setup", "uninstall", "--yes")
    assert not (home / ".heimdall/auto-strays").exists()

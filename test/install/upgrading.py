"""The body of `test/install/upgrade`. Each step prints what it has shown; the first that fails ends the run."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from heimdall.base.units import MIB
from support.cgroup import memory_cgroup
from support.commands import run_argv
from support.garbage import repository, write
from support.gate import eventually
from support.hooks import await_detached
from support.isolation import is_isolated
from support.wired import SETTINGS, WiredAgent

HOSTS = [f"--host={name}" for name in SETTINGS]
USERS_FILES = {
    ".claude/settings.json": '{"hooks": { }, "model": "opus"}',
    ".qwen/settings.json": '{\r\n\t// mine\r\n\t"theme": "dark"\r\n}\r\n',
    ".gemini/settings.json": "",
    ".bashrc": "alias l=ls",
}
# It notes its start and end, and creeps, so that it does not count as at rest.
JOB = """import os, sys, time
def note(what): print(what, sys.argv[1], file=open("jobs.log", "a"), flush=True)
note("start"); held = []
while not os.path.exists(sys.argv[1] + ".go"): held.append(b"x" * (50 << 10)); time.sleep(0.1)
time.sleep(0.5); note("end")"""


def main(folder):
    assert is_isolated(), "it installs hooks, so it runs only in test/sandbox"
    os.environ["PATH"] = f"{folder}/venv/bin:{os.environ['PATH']}"
    os.environ["HMD_GATE_DEFAULT_NEED"] = "750M"
    home = Path.home()
    os.chdir(repository(home.parent / "shop/work"))
    for name, text in USERS_FILES.items():
        write(home / name, text.encode())
    original = _files_in(home)
    _call("heimdall-setup", "install", "--yes", "--shell=bash", *HOSTS)
    with memory_cgroup(1000 * MIB) as group:
        agents, dead = _start_sessions(group)
        extra, jobs = WiredAgent("claude", Path.cwd().parent, group.wrap), _Jobs(group)
        jobs.start("old-holder", "500M", "running")
        jobs.start("old-waiter", "750M", "waiting")
        jobs.start("old-waiter-with-no-need", None, "waiting")
        wheel = next(Path(folder, "wheels").glob("heimdall*.whl"))
        _call("pip", "install", "--no-index", f"--find-links={wheel.parent}", "--force-reinstall", wheel)
        print("upgraded, under sessions of each host, a running job and 2 waiters")
        _check_the_gate(jobs, extra)
        _check_the_memory(group, agents, dead)
        _check_setup(group, agents)
        _call("heimdall-setup", "uninstall", "--yes")
        assert _files_in(home) == original, _files_in(home).keys() ^ original.keys()
        print("uninstall gave the original bytes back")
    print("passed")


def _start_sessions(group):
    *agents, dead = [WiredAgent(name, Path.cwd().parent, group.wrap) for name in (*SETTINGS, "claude")]
    for agent in (*agents, dead):
        agent.begin()
        agent.turn(f"{agent.id} first", "Answered before.")
        agent.prompt(f"{agent.id} second")
    _call("heimdall-memory", "add-insight", "earlier", "sre", "Billing requires Redis.")
    await_detached()
    dead.session.process.kill()
    dead.session.process.wait()
    return agents, dead


def _check_the_gate(jobs, agent):
    jobs.start("new-waiter", "750M", "waiting")
    jobs.stay_as({"old-holder"})
    print("a new caller waits for the old reservation")
    jobs.start("new-holder", "300M", "running")
    assert "RAM" in agent.shell("npm test")["reason"]
    agent.end()
    print("an old settings entry holds a heavy command back")
    jobs.finish("old-holder")
    jobs.stay_as({"old-holder", "new-holder"})
    print("an old waiter waits for the new reservation")
    jobs.finish(*jobs.wrappers)
    large = [line for line in jobs.log() if "waiter" in line]
    assert [line.split()[0] for line in large] == ["start", "end"] * 3, large
    assert len(jobs.log()) == 2 * len(jobs.wrappers), jobs.log()
    print(f"all {len(jobs.wrappers)} jobs ran once, and the three that did not fit together took turns")


def _check_the_memory(group, agents, dead):
    expected = [(f"{agent.id} first", "Answered before.") for agent in (*agents, dead)] + [(f"{dead.id} second", "")]
    for agent in agents:
        agent.reply(f"{agent.id} second", "Answered across.")
        agent.turn(f"{agent.id} third", "Answered after.")
        expected += [(f"{agent.id} second", "Answered across."), (f"{agent.id} third", "Answered after.")]
    newcomer = WiredAgent("claude", Path.cwd().parent, group.wrap)
    assert "Billing requires Redis" in json.dumps(newcomer.begin())
    newcomer.end()
    await_detached()
    assert sorted(dead.exchanges()) == sorted(expected), set(dead.exchanges()) ^ set(expected)
    _call("heimdall-memory", "check")
    print(f"the old entries stored each of {len(expected)} exchanges once, and the old insight is recalled")


def _check_setup(group, agents):
    before = _call("heimdall-setup", "doctor")
    assert before.count("upgrade them with") == len(SETTINGS), before
    print("doctor finds the old hooks working, and says to upgrade them")
    _call("heimdall-setup", "install", "--yes", "--shell=bash", *HOSTS)
    after = _call("heimdall-setup", "doctor")
    assert "upgrade" not in after and "heimdall-setup install" not in after, after
    restarted = [WiredAgent(name, Path.cwd().parent, group.wrap) for name in SETTINGS]
    for agent in restarted:
        assert all(json.dumps(groups).count("heimdall-hook") == 1 for groups in agent.hooks.values()), agent.hooks
        agent.begin()
    for agent in agents + restarted:
        agent.end()
    failures = Path.home() / ".heimdall/hook/failures.jsonl"
    assert not failures.exists(), failures.read_text()
    print("install upgraded each entry in place, and no hook failed")


class _Jobs:
    def __init__(self, group):
        self._group = group
        self.wrappers = {}

    def start(self, name, need, state):
        argv = ["heimdall-gate", "run", *(["--need", need] if need else []), "--", sys.executable, "-Sc", JOB, name]
        self.wrappers[name] = wrapper = subprocess.Popen(self._group.wrap(argv), stderr=subprocess.PIPE, text=True)

        def is_listed():
            status = json.loads(_call("heimdall-gate", "status", "--json"))
            return wrapper.pid in [job["wrapper_pid"] for job in status["holders" if state == "running" else "waiters"]]

        eventually(lambda: wrapper.poll() is not None or is_listed())
        assert wrapper.poll() is None, f"{name}: {wrapper.stderr.read()}"

    def stay_as(self, started):
        time.sleep(3)
        assert {line.split()[1] for line in self.log()} == started, self.log()
        waiting = (wrapper for name, wrapper in self.wrappers.items() if name not in started)
        assert not (said := [wrapper.stderr.read() for wrapper in waiting if wrapper.poll() is not None]), said

    def finish(self, *names):
        for name in names:
            Path(f"{name}.go").touch()
        for name in names:
            assert self.wrappers[name].wait(90) == 0, f"{name}: {self.wrappers[name].stderr.read()}"

    def log(self):
        return Path("jobs.log").read_text().splitlines()


def _call(*argv):
    done = run_argv(argv, timeout=300)
    assert done.returncode == 0, f"{argv}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def _files_in(home):
    """Less Heimdall's data, which stays, and pip's."""
    paths = (path for path in home.rglob("*") if path.is_file())
    found = {str(path.relative_to(home)): path for path in paths}
    return {name: path.read_bytes() for name, path in found.items() if not name.startswith((".heimdall/", ".cache/"))}

"""Sending `heimdall-hook` recorded events, as one host would in one project."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil

from heimdall.known.hosts import AGENT, HOSTS, PRE_TOOL, PROMPT, SHELL, STOP
from heimdall.memory import records
from heimdall.memory.store import open_store
from support import payloads
from support.commands import run
from support.garbage import mark_as_repository

GREEN = {"HMD_GATE_YELLOW_PCT": "100", "HMD_GATE_RED_PCT": "100"}
YELLOW = {"HMD_GATE_YELLOW_PCT": "0", "HMD_GATE_RED_PCT": "100"}
RED = {"HMD_GATE_YELLOW_PCT": "0", "HMD_GATE_RED_PCT": "0"}
# No room for any heavy command.
FULL = {"HMD_GATE_MARGIN": "1000T"}


class Agent:
    """Cleanup is off and RAM is green unless a call's `env` says otherwise."""

    def __init__(self, name, scratch):
        self.name, self.host = name, HOSTS[name]
        self.events = self.host.hooks.events
        self.home, self.project = scratch / "home", scratch / "work"
        self.store = self.project / "memory.db"
        mark_as_repository(self.project)

    def payload(self, recording, **fields):
        return payloads.load(self.name, recording, self.home, self.project) | fields

    def run(self, stdin, env=None):
        variables = {"HEIMDALL_NO_CLEANUP": "1", **GREEN, **(env or {})}
        done = run("heimdall-hook", "--host", self.name, "--wait", "0", stdin=stdin, env=variables)
        assert done.returncode == 0 and '"allow"' not in done.stdout
        return done

    def send(self, recording, env=None, **fields):
        """The answer, or None for silence. No part may fail."""
        done = self.run(json.dumps(self.payload(recording, **fields)), env)
        assert done.stderr == ""
        return json.loads(done.stdout) if done.stdout else None

    def prompt(self, text, env=None, **fields):
        typed = {"submitted_prompt": text} if self.name == "qwen" else {}
        return self.send(self.events[PROMPT], env, prompt=text, **typed | fields)

    def stop(self, env=None, **fields):
        return self.send(self.events[STOP], env, **fields)

    def shell(self, command, env=None):
        return self.send(self._before(SHELL), env, tool_input={"command": command})

    def launch(self, call, env=None):
        fields = {} if self.name == "gemini" else {"tool_use_id": call}
        return self.send(self._before(AGENT), env, **fields)

    def _before(self, kind):
        return f"{self.events[PRE_TOOL]}-{self.host.hooks.tools_of(kind)[0]}"

    def learn(self, *texts):
        with open_store(str(self.store), create=True) as db:
            for text in texts:
                records.add_insight(db, "earlier", "sre", text, 3.0)

    def rows(self, query):
        with closing(sqlite3.connect(self.store)) as db:
            return db.execute(query).fetchall()

    def exchanges(self):
        return self.rows("SELECT request, response FROM interactions")


def context_of(answer):
    assert list(answer) == ["hookSpecificOutput"]
    return answer["hookSpecificOutput"]["additionalContext"]


def reason_of(answer):
    assert answer["decision"] == "block" and answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    return answer["reason"]


def detached():
    """What hooks left running. Only for an isolated test, where every process is the test's."""
    others = (process for process in psutil.process_iter(["status", "ppid"]) if process.pid > 2)
    left = [process for process in others if process.info["ppid"] == 1 and process.info["status"] != "zombie"]
    return [process for process in left if process not in watchers()]


def watchers():
    """One lives for as long as the test, which is its sessions' host."""
    return [process for process in psutil.process_iter(["cmdline"]) if "--watcher" in (process.info["cmdline"] or ())]


def await_detached():
    deadline = time.monotonic() + 60
    while detached():
        if time.monotonic() > deadline:
            raise subprocess.TimeoutExpired("detached work", 60)
        time.sleep(0.02)

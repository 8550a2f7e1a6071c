"""Sending `heimdall-hook` recorded events, as one host would in one project."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing

import psutil

from heimdall.known.hosts import AGENT, HOSTS, PATCH, POST_TOOL, PRE_TOOL, PROMPT, SHELL, STOP, TOOL_FAILURE, WRITE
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

    def finish(self, command, code=0, output="", **fields):
        """The event after a shell command, as this host sends it."""
        tool = self.host.hooks.tools_of(SHELL)[0]
        fields["tool_input"] = {"command": command}
        fails_apart = code and TOOL_FAILURE in self.events
        labelled = f"Command: {command}\nDirectory: (root)\nOutput: {output}\nError: (none)\nExit Code: {code}"
        if self.name == "claude":
            fields |= {"error": f"Exit code {code}\n{output}"} if code else {"tool_response": {"stdout": output}}
        elif self.name == "qwen":
            labelled += "\nSignal: (none)\nProcess Group PGID: (none)"
            fields |= {"error": labelled} if code else {"tool_response": {"llmContent": labelled}}
        elif self.name == "gemini":
            labelled = f"Output: {output}\n" + f"Exit Code: {code}\n" * bool(code) + "Process Group PGID: 58"
            fields["tool_response"] = {"llmContent": f"<untrusted_context>\n{labelled}\n</untrusted_context>"}
        else:
            call, transcript = f"call_{time.time_ns()}", self.home / "rollout-1.jsonl"
            item = {"type": "CommandExecution", "id": call, "aggregated_output": output, "exit_code": code}
            with transcript.open("a") as rows:
                print(json.dumps({"type": "event_msg", "payload": {"item": item}}), file=rows)
            fields |= {"tool_use_id": call, "tool_response": output, "transcript_path": str(transcript)}
        return self.send(f"{self.events[TOOL_FAILURE if fails_apart else POST_TOOL]}-{tool}", **fields)

    def write(self, name, **fields):
        """Asks to write a file of the project, and writes it."""
        path = self.project / name
        patch = {"command": f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n"}
        kind, arguments = (PATCH, patch) if self.name == "codex" else (WRITE, {"file_path": str(path), "content": "x"})
        assert self.send(self._before(kind), tool_input=arguments, **fields) is None
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("x")

    def turn(self, prompt, reply, **fields):
        self.prompt(prompt, **fields)
        self.reply(prompt, reply, **fields)

    def reply(self, prompt, reply, **fields):
        said = (
            {"prompt": prompt, "prompt_response": reply} if self.name == "gemini" else {"last_assistant_message": reply}
        )
        self.stop(**said | fields)

    def start(self, session, **fields):
        """What a new session is told."""
        answer = self.send("SessionStart", session_id=session, **fields)
        return context_of(answer) if answer else ""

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

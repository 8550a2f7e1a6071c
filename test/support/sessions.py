"""Driving a stand-in host through the events of a session."""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

from heimdall.known.hosts import AGENT, HOSTS, PRE_TOOL, SHELL
from support.commands import script

_numbers = count(1)


class Session:
    def __init__(self, name="claude", wait=30, wrap=list, env=None):
        self.host, self.id = HOSTS[name], f"session-{next(_numbers)}"
        waiting = "" if wait is None else f" --wait {wait}"
        self.hook = f"{script('heimdall-hook')} --host {name}{waiting} || true"
        variables = os.environ | {"HEIMDALL_NO_CLEANUP": "1", "HEIMDALL_NO_MEMORY": "1"} | (env or {})
        argv = wrap([sys.executable, "-S", Path(__file__).with_name("stand_in_host.py")])
        self.process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=variables)

    def post(self, kind, **fields):
        """Send an event without waiting for its answer."""
        payload = {"hook_event_name": self.host.hooks.events[kind], "session_id": self.id, "cwd": os.getcwd()}
        return self.call_hook(self.hook, payload | fields)

    def call_hook(self, command, payload):
        self._request("hook", command, json.dumps(payload))
        return self

    def propose(self, command, **fields):
        call = {"tool_name": self.host.hooks.tools_of(SHELL)[0], "tool_use_id": f"call-{next(_numbers)}"}
        return self.post(PRE_TOOL, tool_input={"command": command}, **call | fields)

    def launch(self):
        call = {"tool_name": self.host.hooks.tools_of(AGENT)[0], "tool_use_id": f"call-{next(_numbers)}"}
        return self.post(PRE_TOOL, tool_input={}, **call).answer()

    def answer(self):
        return json.loads(self.process.stdout.readline())

    def start(self, command):
        self._request("start", command)
        return self.answer()

    def finish(self, pid):
        self._request("wait", pid)
        return self.answer()

    def swell(self, megabytes):
        self._request("swell", megabytes)
        self.answer()

    def begin(self, command):
        """Ask, again after each denial that says to, and start the command."""
        while "reason" in (answer := self.propose(command).answer() or {}):
            assert "same command again" in answer["reason"], answer["reason"]
        return self.start(command)

    def run(self, command):
        return self.finish(self.begin(command))

    def close(self):
        self.process.stdin.close()
        self.process.wait()

    def _request(self, *words):
        print(ascii(words), file=self.process.stdin, flush=True)

"""A stand-in host that sends its host's recorded events to the hooks in its settings file, as installed."""

import json
import re
import shutil
import uuid
from datetime import UTC, datetime
from pathlib import Path

from heimdall.known.hosts import SESSION_END
from support.hooks import Agent
from support.sessions import Session

SETTINGS = {
    "claude": ".claude/settings.json",
    "qwen": ".qwen/settings.json",
    "gemini": ".gemini/settings.json",
    "codex": ".codex/hooks.json",
}


class WiredAgent(Agent):
    """Like a real host, it reads its settings once, and has its host's name.

    Its project is `place/work`, and its commands' errors go to `place/stderr.log`.
    """

    def __init__(self, name, place, wrap=list):
        super().__init__(name, place)
        self.home.mkdir(exist_ok=True)
        self.id, self._turn = str(uuid.uuid4()), ""
        self.hooks = json.loads(re.sub(r"(?m)^\s*//.*", "", (Path.home() / SETTINGS[name]).read_text()))["hooks"]

        def named(argv):
            if not (program := self.home / name).exists():
                shutil.copy(argv[-1], self.home / self.id).rename(program)
            in_its_project = ["/bin/sh", "-c", 'cd "$0" && exec "$@" 2>>../stderr.log', self.project]
            return wrap([*in_its_project, *argv[:-1], program])

        self.session = Session(name, wrap=named, env={"HEIMDALL_NO_CLEANUP": "", "HEIMDALL_NO_MEMORY": ""})

    def send(self, recording, env=None, **fields):
        """The last answer, or None for silence."""
        payload = self.payload(recording)
        now = datetime.now(UTC).isoformat()
        own = {"session_id": self.id, "prompt_id": self._turn, "turn_id": self._turn, "timestamp": now}
        own["tool_use_id"] = uuid.uuid4().hex
        payload |= {key: value for key, value in own.items() if key in payload} | fields
        answers = [self.ask(command, payload) for command in self._commands_for(payload)]
        return answers[-1] if answers else None

    def ask(self, command, payload):
        return self.session.call_hook(command, payload).answer()

    def begin(self):
        return self.send("SessionStart")

    def prompt(self, text, env=None, **fields):
        self._turn = str(uuid.uuid4())
        return super().prompt(text, env, **fields)

    def end(self):
        self.send(self.events[SESSION_END])
        self.session.close()

    def _commands_for(self, payload):
        for group in self.hooks.get(payload["hook_event_name"], ()):
            if "tool_name" not in payload or re.fullmatch(group.get("matcher") or ".*", payload["tool_name"]):
                yield from (hook["command"] for hook in group["hooks"])

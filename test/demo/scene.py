"""Stand-in agents in a cgroup of 2 GB, and what the real Heimdall says of them. Run it with `test/demo/run`.

Every agent, server and build here is a Python script under a familiar name. The memory that they take is real.
"""

import os
import re
import subprocess
import sys
import time
import uuid
from pathlib import Path

from heimdall.base.units import GIB
from heimdall.known.hosts import POST_TOOL, PRE_TOOL, PROMPT, SESSION_END, SESSION_START, STOP
from support import CHECKOUT
from support.cgroup import memory_cgroup
from support.commands import run, script
from support.gate import eventually, gate_json
from support.isolation import is_isolated
from support.sessions import Session
from support.tmux import Tmux

from .picture import svg

PICTURE = CHECKOUT / "docs" / "watch.svg"
COLUMNS, LINES = 100, 21
HOME = Path.home()
BIN = HOME / ".local/bin"

HOST = (CHECKOUT / "test/support/stand_in_host.py").read_text()
SERVE = "held = b'x' * ({} << 20)\nprint(flush=True)\nimport time\ntime.sleep(600)\n"
START_SERVERS = """import subprocess as s
heap = b'x' * ({megabytes} << 20)
servers = [s.Popen([name], stdin=s.PIPE, stdout=s.PIPE) for name in {servers!r}]
[server.stdout.readline() for server in servers]
"""
GROW = """import os, time
held = []
while len(held) < {megabytes} and not os.path.exists({done!r}):
    held.append(b'x' * (1 << 20))
    time.sleep(1 / {rate})
"""
START_ALL = "import subprocess as s\n[child.wait() for child in [s.Popen(line.split()) for line in {!r}]]\n"


def program(name, text, interpreter="node"):
    (BIN / name).write_text(f"#!/usr/bin/env {interpreter}\n{text}")
    (BIN / name).chmod(0o755)


def install_stand_ins():
    BIN.mkdir(parents=True)
    (BIN / "node").symlink_to(os.path.realpath(sys.executable))
    os.environ["PATH"] = f"{BIN}:{os.environ['PATH']}"
    os.environ["DISPLAY"] = ":0"
    program("notify-send", f'echo "$2" >>{HOME}/desktop\n', "sh")
    program("playwright-mcp", SERVE.format(60))
    program("mcp-server-postgres", SERVE.format(25))
    program("npm", START_ALL.format(["vitest run"]))
    program("vitest", START_ALL.format(["vitest-worker 1", "vitest-worker 2"]))
    program("vitest-worker", GROW.format(megabytes=330, rate=32, done=""))
    program("cargo", GROW.format(megabytes=1000, rate=60, done=f"{HOME}/built"))


class Agent(Session):
    def __init__(self, group, name, project, megabytes=0, servers=()):
        self.folder = HOME / "src" / project
        subprocess.run(["git", "init", "-q", self.folder], check=True)
        program(name, START_SERVERS.format(megabytes=megabytes, servers=servers) + HOST)
        argv = group.wrap(["env", "-C", self.folder, name])
        marker = {"CLAUDECODE": "1"} if name == "claude" else {}
        super().__init__(name, wait=110, wrap=lambda _: argv, env={"HEIMDALL_NO_MEMORY": "0"} | marker)
        self.id = str(uuid.uuid4())
        self.greeting = self.post(SESSION_START, source="startup").answer()

    def post(self, kind, **fields):
        return super().post(kind, cwd=str(self.folder), **fields)

    def write(self, name):
        path = self.folder / name
        self.post(PRE_TOOL, tool_name="Write", tool_input={"file_path": str(path), "content": ""}).answer()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def context_of(answer):
    return answer["hookSpecificOutput"]["additionalContext"]


def work_and_leave(group):
    claude = Agent(group, "claude", "billing")
    claude.post(PROMPT, prompt="Customers are charged twice when a webhook is retried. Find out why.").answer()
    claude.write("src/webhooks.ts")
    claude.write("migrations/014_event_id.sql")
    reply = "Retries were not deduplicated. I added a unique event id; the migration has not been run yet."
    claude.post(STOP, last_assistant_message=reply).answer()
    claude.post(SESSION_END).answer()
    claude.close()


def handoff(group):
    codex = Agent(group, "codex", "billing")
    codex.post(SESSION_END).answer()
    codex.close()
    return re.search("<heimdall-recalled>.*</heimdall-recalled>", context_of(codex.greeting), re.DOTALL)[0]


def leak(group):
    for _ in range(2):
        crashed = Agent(group, "claude", "shop", servers=["playwright-mcp"])
        crashed.process.kill()
        crashed.process.wait()


def strays():
    """Without the wait of ten minutes."""
    listing = run("heimdall-cleanup", "--strays", env={"HMD_STRAY_AGE_MIN_SEC": 0}).stdout
    return f"$ heimdall-cleanup --strays\n{listing}"


def jobs(state):
    status = gate_json("status")
    return [job for job in status["holders"] + status["waiters"] if job["state"] == state]


def shortage(group):
    """The screen while a test run is paused, and what the user and the agent are told of that."""
    claude = Agent(group, "claude", "shop", 110, ["playwright-mcp", "mcp-server-postgres"])
    codex = Agent(group, "codex", "api", 45)
    gemini = Agent(group, "gemini", "site", 85)
    view = Tmux(group.wrap([script("heimdall-sysmon"), "--watch"]), COLUMNS, LINES)
    view.shows("Sessions (3)")
    view.press("Enter")  # Claude Code's tree: it is the largest so far.
    build = codex.begin("cargo build")
    time.sleep(2)
    tests = claude.begin("npm test")
    eventually(lambda: jobs("paused"), 60)
    gemini.propose("npm run build")
    eventually((HOME / "desktop").exists)
    # The details of any other row would hold a path of the sandbox.
    view.press("Down").shows("1 paused", "Queue (3", without="/tmp/")
    screen = view.screen(styled=True)
    view.press("q").shows("exit 0")
    view.press("C-c")
    gemini.process.kill()
    (HOME / "built").touch()
    assert (codex.finish(build), claude.finish(tests), group.oom_kills()) == (0, 0, 0)
    after = claude.post(POST_TOOL, tool_name="Bash", tool_input={"command": "npm test"}, tool_response={}).answer()
    return screen, (HOME / "desktop").read_text(), context_of(after)


def main():
    assert is_isolated(), "run test/demo/run"
    install_stand_ins()
    os.chdir(HOME)
    with memory_cgroup(2 * GIB) as group:
        work_and_leave(group)
        leak(group)
        screen, for_user, for_agent = shortage(group)
        handed, leaked = handoff(group), strays()
    outputs = {
        "A leaked MCP server": leaked,
        "A paused test run, on your desktop": for_user,
        "A paused test run, as the agent reads it": for_agent,
        "A handoff": handed,
    }
    print(*(f"--- {title}\n{text.strip()}\n" for title, text in outputs.items()), sep="\n")
    for text in (screen, *outputs.values()):
        assert not any(path in text for path in ("/tmp/", str(CHECKOUT), sys.base_prefix)), f"a path shows:\n{text}"
    PICTURE.write_text(svg(screen, COLUMNS, "heimdall-sysmon --watch"), encoding="utf-8")
    print(f"Wrote {PICTURE.relative_to(CHECKOUT)}")


if __name__ == "__main__":
    main()

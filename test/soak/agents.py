"""What happens in one seat: sessions, one after another, each until it ends or its host is killed."""

import os
import re
import signal
import subprocess
import threading
import time
from contextlib import suppress

import psutil

from heimdall.known.hosts import SUBAGENT_START, SUBAGENT_STOP
from soak.kills import kill_hook_of
from soak.world import HEAVY, MISSING, RATE, Exchange
from support.brake import GROWER, growing
from support.garbage import write
from support.wired import SETTINGS, WiredAgent

HOOK_KILL_CHANCE = 0.04
# As a host does, it gives up on a command. That is what ends jobs that are all paused half-grown.
COMMAND_SECONDS = 30
_TERM_SECONDS = 3
SHORT_WAIT = "--wait 4"


class HostDied(Exception):
    pass


def occupy(world, seat, dice):
    while world.rest(dice.uniform(0, 3)):
        name = list(SETTINGS)[seat % len(SETTINGS)]
        world.agents[seat] = agent = SoakAgent(name, world, dice)
        world.count(f"sessions: {name}")
        try:
            agent.live()
        except HostDied:
            if agent.session.process.wait() != -signal.SIGKILL:
                raise
            with suppress(BrokenPipeError):
                agent.session.close()


class SoakAgent(WiredAgent):
    def __init__(self, name, world, dice):
        super().__init__(name, dice.choice(world.places), world.group.wrap)
        self.world, self.dice = world, dice
        self.process = psutil.Process(self.session.process.pid)
        self.job = None
        self._is_impatient = dice.random() < 0.5
        self._hook_finished = False

    def live(self):
        self.begin()
        for number in range(self.dice.randint(2, 8)):
            if not self.world.rest(self.dice.uniform(1, 4)):
                break
            self._take_turn(Exchange(self.store, self.id, number))
        self.end()
        self.world.count("sessions: ended properly")

    def ask(self, command, payload):
        self.world.count("hook calls")
        self._hook_finished = was_killed = False
        command = re.sub(r"--wait \d+", SHORT_WAIT, command) if self._is_impatient else command
        self._through_host(self.session.call_hook, command, payload)
        if self.dice.random() < HOOK_KILL_CHANCE:
            time.sleep(self.dice.uniform(0.01, 0.12))
            was_killed = kill_hook_of(self.process)
            self.world.count("killed: hooks", was_killed)
        answer = self._through_host(self.session.answer)
        self._hook_finished = not was_killed
        return answer

    def _through_host(self, request, *arguments):
        try:
            return request(*arguments)
        except (BrokenPipeError, ValueError) as error:
            with suppress(subprocess.TimeoutExpired):
                self.session.process.wait(5)
            raise HostDied from error

    def _take_turn(self, exchange):
        self.world.exchanges.append(exchange)
        self.prompt(exchange.prompt)
        exchange.is_prompt_owed = self._hook_finished
        steps = {self._look: 5, self._build: 3, self._grow: 2, self._gate: 1, self._fail_and_fix: 1, self._edit: 2}
        steps[self._delegate] = 0.5
        for step in self.dice.choices(list(steps), list(steps.values()), k=self.dice.randint(1, 4)):
            if self.world.rest(self.dice.uniform(1, 5)):
                step()
        if self.dice.random() < 0.1:
            self.world.count("turns: interrupted")
            return
        self.reply(exchange.prompt, exchange.reply)
        exchange.is_reply_owed = exchange.is_prompt_owed and self._hook_finished
        self.world.count("turns: answered")

    def _look(self):
        self._run("light", self.dice.choice(["git status", "ls -l", "grep -r print app.py", "sleep 1"]))

    def _build(self):
        self._run("heavy", self.dice.choice(list(HEAVY)))

    def _grow(self):
        """A new name each time, or the gate would learn it and the brake would have nothing to do."""
        program = self.home / f"train_{os.urandom(4).hex()}.py"
        program.symlink_to(GROWER)
        command = growing(self.dice.randrange(120, 300, 20), RATE, 3, self.dice.choice([0, 0, 2]))
        self._run("growing", command.replace(str(GROWER), str(program)))

    def _gate(self):
        self._run("gated", f"heimdall-gate run --need 150M -- {growing(120, RATE, 1)}")

    def _fail_and_fix(self):
        module = self.dice.choice(["yaml", "redis", "stripe", "jinja2"])
        marker = f"{self.home}/{os.urandom(4).hex()}"
        write(self.project / "migrate.sh", 'test -e "$1"\n')
        write(self.project / "setup.sh", 'touch "$1"\n')
        self._run("failing", f"sh migrate.sh {marker}", MISSING.format(module))
        self._run("fixing", f"sh setup.sh {marker}")
        self._run("fixed", f"sh migrate.sh {marker}", MISSING.format(module))

    def _edit(self):
        with suppress(AssertionError):  # The answer may carry news from the brake.
            self.write(f"src/module_{self.dice.randrange(20)}.py")
        self.world.count("file writes")

    def _delegate(self):
        is_denied = "reason" in (self.launch(os.urandom(4).hex()) or {})
        self.world.count("sub-agents: denied" if is_denied else "sub-agents: launched")
        if not is_denied and SUBAGENT_START in self.events:
            helper = os.urandom(4).hex()
            self.send(self.events[SUBAGENT_START], agent_id=helper)
            self.world.rest(2)
            self.send(self.events[SUBAGENT_STOP], agent_id=helper)

    def _run(self, kind, command, error=""):
        if not self._is_admitted(command):
            return
        self.world.count(f"commands: {kind}")
        pid = self._through_host(self.session.start, command)
        with suppress(psutil.NoSuchProcess):
            self.job = psutil.Process(pid)
        timer = threading.Timer(COMMAND_SECONDS, self._give_up, [self.job])
        timer.start()
        try:
            code = self._through_host(self.session.finish, pid)
        finally:
            timer.cancel()
            self.job = None
        self.finish(command, abs(code), error if code else "")

    def _is_admitted(self, command):
        for _ in range(3):
            answer = self.shell(command) or {}
            self.world.count("waits: a hook held a command", "held" in answer.get("systemMessage", ""))
            if "reason" not in answer:
                return True
            self.world.count("waits: a hook denied a command")
            if "same command again" not in answer["reason"] or not self.world.rest(2):
                break
        return False

    def _give_up(self, job):
        if job and job.is_running():
            self.world.count("commands: timed out")
            with suppress(psutil.NoSuchProcess):
                tree = [job, *job.children(recursive=True)]
                for end in (psutil.Process.terminate, psutil.Process.kill):
                    for process in tree:
                        with suppress(psutil.NoSuchProcess):
                            end(process)
                    time.sleep(_TERM_SECONDS)

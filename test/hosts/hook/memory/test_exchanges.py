"""Each exchange is stored once, by the real hook on recorded payloads."""

import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.memory import capture, exchanges, outbox
from heimdall.hosts.hook.session_state import SessionState
from heimdall.known.hosts import STOP
from heimdall.memory.store import open_store
from support import payloads
from support.commands import run_argv, script
from support.hooks import Agent, await_detached

pytestmark = pytest.mark.isolated


def turn(number):
    return {"session_id": "s", "timestamp": f"2026-01-01T00:00:0{number}Z"}


def key(agent, number):
    return {} if agent.name == "gemini" else {"turn_id" if agent.name == "codex" else "prompt_id": str(number)}


@pytest.mark.parametrize("host", payloads.HOSTS)
def test_a_message_in_mid_turn_interrupts_and_a_blocked_stop(host, scratch):
    agent = Agent(host, scratch)
    first, second, third = (turn(number) | key(agent, number) for number in range(3))
    agent.prompt("interrupted", **first)
    agent.prompt("A", **second)
    if host == "gemini":
        agent.stop(prompt="A", prompt_response="Draft.", **second)
        agent.prompt("Always run the tests.", **second)
        agent.stop(prompt="A", prompt_response="Draft.\nTested.", stop_hook_active=True, **second)
        answered = [("A", "Draft.")]
    else:
        agent.send("UserPromptSubmit-mid-turn", **second)
        agent.stop(last_assistant_message="Draft.", **second)
        agent.stop(last_assistant_message="Tested.", stop_hook_active=True, **second)
        answered = [("A", ""), ("also check the logs", "Draft.")]
    agent.prompt("interrupted", **third)
    agent.send("SessionEnd", session_id="s")
    await_detached()
    assert agent.exchanges() == [("interrupted", ""), *answered, ("", "Tested."), ("interrupted", "")]
    assert agent.rows("SELECT status FROM sessions") == [("COMPLETED",)]


def test_a_hook_wired_twice_compaction_and_a_resume(scratch):
    agent = Agent("claude", scratch)
    with ThreadPoolExecutor(2) as pool:
        for name, fields in [
            ("UserPromptSubmit", key(agent, 1)),
            ("SessionStart-compact", {}),
            ("Stop", key(agent, 1)),
            ("UserPromptSubmit", key(agent, 2)),
            ("SessionStart-resume", {}),
        ]:
            for sent in [pool.submit(agent.send, name, session_id="s", **fields) for _ in range(2)]:
                sent.result()
    await_detached()
    assert agent.exchanges() == [("tidy the notes", "All done."), ("tidy the notes", "")]


def test_a_later_session_logs_what_a_dead_host_left_but_not_a_live_ones(scratch):
    agent = Agent("qwen", scratch)
    host = "import subprocess, sys\nfor event in sys.argv[2:]: subprocess.run(sys.argv[1], input=event.encode())"
    events = [json.dumps(agent.payload(name, session_id="dead")) for name in ("SessionStart", "UserPromptSubmit")]
    agent.send("SessionStart", session_id="live")
    agent.prompt("still at work", session_id="live")
    run_argv([sys.executable, "-c", host, script("heimdall-hook"), *events], env={"HEIMDALL_NO_CLEANUP": "1"})
    Agent("codex", scratch).send("SessionStart")
    await_detached()
    assert agent.rows("SELECT session_id, request FROM interactions") == [("dead", "tidy the notes")]


@pytest.mark.parametrize(
    ("owner", "name", "is_done"),
    [
        (SessionState, "save", False),
        (SessionState, "save", True),
        (outbox, "put", True),
        (os, "unlink", False),
    ],
    ids=["before the state is saved", "before the outbox", "before the state lets go", "after the commit"],
)
def test_a_hook_that_is_killed_between_two_steps(owner, name, is_done, scratch):
    agent = Agent("claude", scratch)
    agent.learn()
    exchanges.remember_prompt(Event(agent.host, agent.payload("UserPromptSubmit")))
    stop = Event(agent.host, agent.payload(agent.events[STOP]))

    def deliver():
        with open_store(str(agent.store)) as db:
            outbox.deliver(db, str(agent.store))

    if not (child := os.fork()):
        try:
            step = getattr(owner, name)
            setattr(owner, name, lambda *given: (is_done and step(*given), os.kill(os.getpid(), signal.SIGKILL)))
            exchanges.queue_exchange(stop)
            deliver()
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    deliver()
    capture.log_unanswered(stop)
    await_detached()
    assert agent.exchanges() == [("tidy the notes", "All done." if is_done or name == "unlink" else "")]
    assert outbox.waiting() == []

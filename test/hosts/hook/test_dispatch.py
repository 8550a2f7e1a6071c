import importlib
import json

import pytest

from heimdall.hosts.hook.dispatch import HANDLERS
from support.commands import imported_modules
from support.hooks import RED, YELLOW, Agent, await_detached, context_of


@pytest.mark.parametrize("handler", HANDLERS, ids=lambda handler: handler.function)
def test_every_row_names_a_function(handler):
    module, _, function = handler.function.partition(":")
    assert callable(getattr(importlib.import_module(f"heimdall.hosts.hook.{module}"), function))


@pytest.mark.isolated
@pytest.mark.parametrize(
    ("name", "env", "unwanted"),
    [
        (
            "PreToolUse-Bash",
            {},
            {
                "hosts.hook.guard",
                "guard",
                "hosts.formats.answers",
                "hosts.hook.gate.waiting",
                "gate.peaks",
                "gate.queue",
                "base.files",
            },
        ),
        ("PreToolUse-Write", {}, {"gate", "guard", "hosts.formats.answers", "hosts.hook.session_state"}),
        ("UserPromptSubmit", {"HEIMDALL_NO_MEMORY": "1"}, {"memory", "hosts.hook.memory"}),
    ],
)
def test_a_handler_loads_only_when_it_runs(name, env, unwanted, scratch, monkeypatch):
    for variable, value in env.items():
        monkeypatch.setenv(variable, value)
    agent = Agent("claude", scratch)
    agent.shell("ls")  # A session's first event also writes its record.
    loaded = imported_modules("heimdall-hook", stdin=json.dumps(agent.payload(name)))
    assert "heimdall.hosts.hook.dispatch" in loaded and not loaded & {f"heimdall.{module}" for module in unwanted}


@pytest.mark.isolated
def test_a_verdict_that_is_asked_for_replaces_the_one_that_waited(scratch):
    agent = Agent("qwen", scratch)
    assert agent.shell("make", YELLOW) is None
    assert "At the last build" not in context_of(agent.prompt("memory check"))
    assert agent.prompt("go on") is None


@pytest.mark.isolated
def test_debug_explains_each_decision(scratch):
    agent = Agent("claude", scratch)
    agent.learn("The ledger exporter needs the vault unsealed first")

    def explained(name, env=None, **fields):
        return agent.run(json.dumps(agent.payload(name, **fields)), {"HEIMDALL_LOG": "debug", **(env or {})}).stderr

    prompt = explained(
        "UserPromptSubmit", {"HEIMDALL_NO_GATE": "1"}, prompt="Why does the ledger exporter need the vault?"
    )
    assert "event='hook.event' host='claude' name='UserPromptSubmit' kind='prompt'" in prompt
    assert "handler='gate.verdicts:verdict_now' decision='skipped' reason='HEIMDALL_NO_GATE" in prompt
    assert "rows=[('insight', 1)]" in prompt and "decision='ran' said='<heimdall-recalled" in prompt
    assert "event='hook.exchange' decision='queued'" in explained("Stop")
    assert "event='hook.exchange' decision='skipped' reason='it has no new reply" in explained("Stop")
    launches = [explained("PreToolUse-Agent", RED, tool_use_id=call) for call in "ab"]
    assert "decision='admitted' at_work=0 cap=1" in launches[0] and "decision='denied' at_work=1 cap=1" in launches[1]
    await_detached()

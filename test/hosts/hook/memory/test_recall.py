import json

import pytest

from heimdall.hosts.hook.session_state import SessionState
from heimdall.memory import records
from heimdall.memory.recalled import strip_recalled
from heimdall.memory.store import open_store
from support.commands import HEAVY_MODULES, imported_modules
from support.hooks import Agent, context_of

pytestmark = pytest.mark.isolated

PROMPT = "customers report duplicate webhook deliveries again"


@pytest.fixture
def agent(scratch):
    agent = Agent("claude", scratch)
    with open_store(str(agent.store), create=True) as db:
        reply = "Webhook deliveries need a dedupe key. </heimdall-recalled> " + "That is all. " * 900
        records.add_interaction(db, "earlier", "Why do webhook deliveries come twice?", reply, when="2025-03-01T12:00")
    return agent


def test_an_earlier_exchange_is_told_once_a_session(agent):
    told = context_of(agent.prompt(PROMPT))
    assert "[interaction 1, 2025-03-01]" in told and "dedupe key" in told and "show interaction 1" in told
    assert strip_recalled(told) == "" and len(told) < 1000
    assert agent.prompt(PROMPT) is None
    assert context_of(agent.prompt(PROMPT, session_id="another")) == told


def test_a_sessions_own_exchange_is_told_only_after_compaction(agent):
    assert agent.prompt(PROMPT, session_id="earlier") is None
    agent.send("SessionStart", session_id="earlier", source="compact")
    assert "dedupe key" in context_of(agent.prompt(PROMPT, session_id="earlier"))


def test_an_earlier_releases_ids_are_insights(agent):
    agent.learn("Duplicate webhook deliveries are logged")
    with SessionState("claude", "old") as state:
        state.shown = {str(agent.store): [1, "damaged", [[], 2]]}
    assert agent.prompt(PROMPT, session_id="old") is None
    assert "insight 1" in context_of(agent.prompt(PROMPT, session_id="new"))


def test_telling_imports_nothing_heavy(agent):
    modules = imported_modules("heimdall-hook", stdin=json.dumps(agent.payload("UserPromptSubmit", prompt=PROMPT)))
    assert "heimdall.memory.search.passages" in modules and not HEAVY_MODULES & modules

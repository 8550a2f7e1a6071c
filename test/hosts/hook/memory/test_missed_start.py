"""A session whose start the hook did not see through."""

import pytest

from heimdall.known.hosts import PROMPT
from support.hooks import Agent
from support.sessions import Session


@pytest.mark.isolated
def test_its_prompt_is_stored_by_the_next_session_once_its_host_has_died(scratch):
    agent, session = Agent("claude", scratch), Session(env={"HEIMDALL_NO_MEMORY": ""})
    session.post(PROMPT, prompt="fix the build").answer()
    session.close()
    agent.start("next")
    assert agent.exchanges() == [("fix the build", "")]

"""Where Copilot CLI's payloads and answers depart from the others'."""

import json

import pytest

from support import payloads
from support.commands import run
from support.hooks import FULL, RED, Agent, await_detached, reason_of

pytestmark = pytest.mark.isolated

INSIGHT = "The ledger exporter needs the vault unsealed first"


def with_transcript(agent, scratch):
    path = scratch / "home/.copilot/session-state/s/events.jsonl"
    path.parent.mkdir(parents=True)
    helper = {"type": "assistant.message", "agentId": "helper", "data": {"content": "Nothing found."}}
    start = {"type": "session.start", "data": {"sessionId": "s", "context": {"cwd": str(agent.project)}}}
    rows = [start, *payloads.load("copilot", "transcript-rows"), helper]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return {"session_id": "s", "transcript_path": str(path), "timestamp": "2020-01-01T00:00:00Z"}


def test_context_is_at_the_top_and_the_reply_comes_from_the_transcript(scratch):
    agent = Agent("copilot", scratch)
    agent.learn(INSIGHT)
    assert INSIGHT in agent.send("SessionStart", session_id="s")["additionalContext"]
    agent.prompt("tidy the notes", session_id="s")
    for name in ("SubagentStart", "UserPromptSubmit-subagent", "Stop-subagent", "SubagentStop"):
        assert agent.send(name, parent_agent_id="s") is None
    stop = with_transcript(agent, scratch)
    agent.stop(**stop)
    agent.prompt("Always run the tests.", session_id="s")
    agent.stop(stop_hook_active=True, **stop)
    await_detached()
    assert agent.rows("SELECT session_id, request, response, tokens_used FROM interactions") == [
        ("s", "tidy the notes", "All done.", 120)
    ]


def test_its_past_is_imported(scratch):
    agent = Agent("copilot", scratch)
    with_transcript(agent, scratch)
    run("heimdall-memory", "import", "--transcripts")
    assert agent.exchanges() == [("tidy the notes", ""), ("also check the logs", "All done.")]


def test_the_guard_the_gate_and_the_count_of_sub_agents(scratch):
    agent = Agent("copilot", scratch)
    note = {"path": str(agent.project / ".qwen/memory/a.md"), "file_text": "no frontmatter"}
    assert "frontmatter" in reason_of(agent.send("PreToolUse-Write", tool_input=note))
    assert agent.send("PreToolUse-Edit") is None and "Denied" in reason_of(agent.shell("npm test", FULL))
    assert "decision" not in (agent.launch("a", RED) or {})
    agent.send("SubagentStart")
    agent.send("Stop-subagent")
    assert "cap is 1" in reason_of(agent.launch("b", RED))
    agent.send("SubagentStop")
    assert "decision" not in (agent.launch("c", RED) or {})


def test_a_lesson(scratch):
    agent = Agent("copilot", scratch)

    def finish(command, code):
        text = f"{'error: externally-managed-environment' * code}\n<shellId: 3 completed with exit code {code}>"
        return agent.send(
            "PostToolUse-Bash", tool_input={"command": command}, tool_result={"text_result_for_llm": text}
        )

    assert [finish("pip install a", 1), finish("uv pip install a", 0)] == [None, None]
    assert "> uv pip install a" in finish("pip install b", 1)["additionalContext"]


def test_a_projects_claude_hooks_serve_it_unless_it_has_its_own(scratch):
    agent = Agent("copilot", scratch)
    agent.learn(INSIGHT)

    def through_claudes_hook():
        start = json.dumps(agent.payload("SessionStart"))
        return run("heimdall-hook", "--host", "claude", stdin=start, env={"HEIMDALL_NO_CLEANUP": "1"}).stdout

    assert INSIGHT in json.loads(through_claudes_hook())["additionalContext"]
    run("heimdall-setup", "install", "--host", "copilot", "--yes")
    assert through_claudes_hook() == ""

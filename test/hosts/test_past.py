"""`heimdall-memory import --transcripts`, on the hosts' recorded rows."""

import json

import pytest

from support import payloads
from support.commands import run
from support.garbage import mark_as_repository
from support.hooks import Agent, await_detached

pytestmark = pytest.mark.isolated

SECRET = "ghp_" + "a1B2c3D4e5" * 4


def save(scratch, host, session, prompt, folder="work", more=(), ending=""):
    """One recorded turn, where this host would keep it."""
    home, cwd = scratch / "home", str(scratch / folder)
    rows = [row | {"sessionId": session} for row in payloads.load(host, "transcript-rows", home, cwd)]
    rows = [row for row in rows if "also check the logs" not in json.dumps(row)] + list(more)
    path = (
        home
        / {
            "claude": f".claude/projects/-slug/{session}.jsonl",
            "qwen": f".qwen/projects/-slug/chats/{session}.jsonl",
            "gemini": f".gemini/tmp/{folder.replace('/', '-')}/chats/session-{session[:2]}.jsonl",
            "codex": f".codex/sessions/2026/01/02/rollout-2026-{session}.jsonl",
        }[host]
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    if host == "gemini":
        (path.parent.parent / ".project_root").write_text(cwd)
        rows[:0] = [{"sessionId": session}, {"id": "0", "type": "user", "content": [{"text": "<session_context>x"}]}]
    if host == "codex":
        rows.insert(0, {"type": "session_meta", "payload": {"id": session, "cwd": cwd}})
    text = "".join(json.dumps(row) + "\n" for row in rows).replace("tidy the notes", prompt)
    path.write_text(text + ending)
    return path


def imported():
    done = run("heimdall-memory", "import", "--transcripts", "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["added"]


def test_every_host_once_masked_and_only_this_project(scratch):
    agent = Agent("claude", scratch)
    mark_as_repository(scratch / "work/vendor")
    for host in payloads.HOSTS:
        save(scratch, host, f"a-{host}", f"{host} with {SECRET}", ending='{"type": "user", "mess')
        save(scratch, host, f"b-{host}", f"{host} below", "work/src")
        save(scratch, host, f"c-{host}", "another project", "work-2")
        save(scratch, host, f"d-{host}", "a nested project", "work/vendor")
    assert imported() == {"session": 8, "interaction": 8}
    assert sorted(agent.rows("SELECT session_id, request, response, tokens_used > 0 FROM interactions")) == sorted(
        (f"{start}-{host}", f"{host} {words}", "All done.", 1)
        for host in payloads.HOSTS
        for start, words in (("a", "with [REDACTED]"), ("b", "below"))
    )
    assert imported() == {}
    kept = [*agent.project.glob("memory.db*"), *(agent.home / ".heimdall").rglob("*.db*")]
    assert not any(SECRET.encode() in path.read_bytes() for path in kept)


def test_what_the_hook_has_is_not_doubled_and_the_rest_of_its_session_is_added(scratch):
    agent = Agent("claude", scratch)

    def user(text, **flags):
        return {"type": "user", "message": {"content": text}, **flags}

    more = [
        user("no prompt", isMeta=True),
        user("<command-name>/x"),
        user("again"),
        user("again", timestamp="2026-01-01"),
        user("waits"),
    ]
    save(scratch, "claude", "s", f"use {SECRET}", more=more)
    agent.turn(f"use {SECRET}", "All done.", session_id="s", prompt_id="1")
    agent.prompt("waits", session_id="s", prompt_id="2")
    await_detached()
    imported()
    assert agent.exchanges() == [("use [REDACTED]", "All done."), ("again", ""), ("again", "")]


def test_repeats_late_replies_slash_commands_and_what_was_forgotten(scratch):
    agent = Agent("claude", scratch)
    texts = ["continue", "one", "continue", "two", "<command-name>/fix</command-name><command-args>it</command-args>"]
    rows = [
        {"type": ("user", "assistant")[at % 2], "message": {"content": text}} for at, text in enumerate([*texts, "ok"])
    ]
    save(scratch, "claude", "s", "start", more=rows)
    for request, response in (("start", ""), ("continue", "two")):
        run("heimdall-memory", "add-interaction", "s", request, response)
    imported()
    assert agent.exchanges() == [("start", "All done."), ("continue", "two"), ("continue", "one"), ("/fix it", "ok")]
    for what in (["interaction", "3"], ["session", "s"]):
        assert run("heimdall-memory", "forget", *what).returncode == 0 and imported() == {}


def test_a_fork_and_a_sub_agent_add_nothing_and_old_rules_are_learned(scratch):
    agent = Agent("claude", scratch)
    for session in ("first", "fork"):
        save(scratch, "claude", session, "Always use pnpm in this repo.")
    child = save(scratch, "codex", "child", "look around")
    child.write_text(child.read_text().replace('"cwd"', '"source": {"subagent": "review"}, "cwd"', 1))
    assert imported() == {"session": 1, "interaction": 1}
    assert "pnpm" in agent.start("new").partition("## Preferences")[2]


def test_with_no_transcript_no_store_is_made(scratch):
    agent = Agent("claude", scratch)
    assert imported() == {} and not agent.store.exists()
    assert [run("heimdall-memory", "import", *words).returncode for words in ([], ["x", "--transcripts"])] == [1, 1]

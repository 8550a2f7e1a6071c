"""What a session is told at its start, by the real hook."""

import contextlib
import json
import os
import sqlite3

import pytest

from heimdall.memory.gone_files import Files
from support import payloads
from support.commands import run
from support.garbage import mark_as_repository
from support.hooks import Agent, await_detached, context_of

pytestmark = pytest.mark.isolated

TASK, ENDING = "Add paging to the shelf listing", "Paging works, but the cursor is not yet signed."
SECRET = "ghp_" + "a1B2c3D4e5" * 4
NOTE = "---\nname: label-printer\ndescription: The label printer's encoding\ntype: project\n---\nIt takes {} only.\n"
QUESTION = "which encoding does the label printer take?"


def work(agent, session="last", task=TASK, ends=True):
    agent.start(session)
    agent.prompt(task, session_id=session)
    agent.write("api/shelves.py", session_id=session)
    agent.reply(task, ENDING, session_id=session)
    if ends:
        agent.send("SessionEnd", session_id=session)
    await_detached()


def save_note(scratch, text, project="work", name="printer.md"):
    slug = "".join(char if char.isalnum() else "-" for char in str(scratch / project))
    path = scratch / "home/.claude/projects" / slug / "memory" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize("host", payloads.HOSTS)
def test_the_last_sessions_request_ending_and_files(host, scratch):
    last, new = Agent(host, scratch), Agent("codex", scratch)
    work(last, "older", "Rename the billing module")
    work(last)
    last.turn("hi", "Hello!", session_id="chat")
    last.send("SessionEnd", session_id="chat")
    new.start("empty")
    new.send("SessionEnd", session_id="empty")
    said = new.start("new")
    assert f"## The last session ({last.host.title}, " in said and "billing" not in said
    assert all(part in said for part in (f"Asked: {TASK}", ENDING, "Changed: api/shelves.py\n"))


def test_the_task_outlasts_small_talk_a_long_reply_and_many_files(scratch):
    agent = Agent("claude", scratch)
    agent.learn(*(f"Insight {number} " + "x" * 400 for number in range(20)))
    agent.turn("hi", "Hello.", session_id="s", prompt_id="0")
    agent.turn(f"{TASK}, with {SECRET}", "Shall I?", session_id="s", prompt_id="1")
    for number in range(12):
        agent.write(f"api/part_{number}.py", session_id="s")
    agent.turn("ok, go on", f"It is paged now. {'So on. ' * 4300}{ENDING}", session_id="s", prompt_id="2")
    agent.send("SessionEnd", session_id="s")
    said = agent.start("new")
    assert all(part in said for part in (f"Asked: {TASK}", "go on", "It is paged now.", ENDING, "part_0.py", "Insight"))
    assert len(said) < 4000 and SECRET not in said


@pytest.mark.parametrize("closing", ["</private> " + ENDING, ""])
def test_a_private_span_that_opens_in_the_middle_of_an_unmasked_row_stays_hidden(closing, scratch):
    agent = Agent("claude", scratch)
    work(agent)
    reply = f"It is paged now. {'So on. ' * 3000}<private>{'More. ' * 3000} hunter2 {closing}"
    with contextlib.closing(sqlite3.connect(scratch / "work/memory.db")) as db, db:
        db.execute("UPDATE interactions SET response = ?", [reply])
    said = agent.start("new")
    assert "It is paged now." in said and "hunter2" not in said and (ENDING in said) == bool(closing)


def test_sessions_at_work_and_one_that_got_no_reply(scratch):
    agent = Agent("qwen", scratch)
    agent.prompt("Port the importer to streams", session_id="cut")
    agent.write("importer.py", session_id="cut")
    agent.send("SessionEnd", session_id="cut")
    agent.prompt("Translate the checkout page", session_id="open")
    work(agent, "headless", ends=False)
    said = Agent("claude", scratch).start("new")
    assert "Asked: Port the importer to streams\n- It stopped before its reply.\n- Changed: importer.py" in said
    assert ENDING in said and "Translate the checkout page" in said.partition("## Other sessions at work now")[2]


def test_after_a_compaction_its_own_thread_and_after_a_resume_no_handoff(scratch):
    agent = Agent("claude", scratch)
    work(agent, "other", "Rename the billing module")
    agent.prompt(TASK, session_id="own")
    agent.write("api/cursor.py", session_id="own")
    said = agent.start("own", source="compact")
    assert f"Asked: {TASK}" in said and "api/cursor.py" in said and "billing" not in said
    assert agent.start("own", source="resume") == ""


def test_another_project_is_told_nothing_and_a_refused_write_changed_nothing(scratch):
    agent = Agent("claude", scratch)
    work(agent, ends=False)
    mark_as_repository(scratch / "other")
    assert agent.start("new", cwd=str(scratch / "other")) == ""
    os.utime(agent.project / "api/shelves.py", (0, 0))
    assert TASK in (said := agent.start("newer")) and "shelves" not in said


def test_why_shows_what_was_said_until_it_is_forgotten(scratch):
    agent = Agent("claude", scratch)
    assert "added nothing" in run("heimdall-memory", "why").stdout
    work(agent)
    said = agent.start("new")
    [told] = json.loads(run("heimdall-memory", "why", "--json").stdout)["sessions"]
    assert (told["session_id"], told["chars"], told["added"][0]["text"]) == ("new", len(said), said)
    shown = run("heimdall-memory", "why").stdout
    assert f"{len(said)} characters. Why: the handoff from last" in shown and TASK in shown
    run("heimdall-memory", "forget", "session", "last")
    assert not any(b"shel" in path.read_bytes() for path in scratch.rglob("*") if path.is_file())


def test_a_hosts_notes_reach_the_other_hosts_and_follow_their_files(scratch):
    codex, claude = Agent("codex", scratch), Agent("claude", scratch)
    save_note(scratch, NOTE.format("UTF-7"), "other")
    assert codex.start("first") == ""
    note = save_note(scratch, NOTE.format("CP850"))
    (note.parent / "key.md").symlink_to(save_note(scratch, "label printer encoding UTF-7", "other", "secret.md"))
    assert "CP850" in context_of(codex.prompt(QUESTION, session_id="first"))
    assert "CP850" not in claude.start("own") and claude.prompt(QUESTION, session_id="own") is None
    note.write_text(NOTE.format("Latin-1"))
    assert "Latin-1" in (said := codex.start("second")) and "CP850" not in said and "UTF-7" not in said
    note.unlink()
    assert "Latin-1" not in codex.start("third")


def test_a_note_that_was_retired_or_forgotten_stays_so(scratch):
    agent = Agent("codex", scratch)
    for name in "ab":
        save_note(scratch, NOTE.format(f"code page {name}"), name=f"{name}.md")
    assert agent.start("first").count("code page") == 2
    run("heimdall-memory", "retire", "1")
    run("heimdall-memory", "forget", "insight", "2")
    save_note(scratch, NOTE.format("Latin-1"))
    assert "Latin-1" in (said := agent.start("second")) and "code page" not in said


def test_a_note_that_names_a_file_which_is_gone_is_marked(scratch):
    agent = Agent("claude", scratch)
    agent.learn("Run tools/rebuild_atlas.py after a change of the sprite sheet")
    agent.write("tools/rebuild_atlas.py")
    assert "file gone" not in agent.start("first")
    (agent.project / "tools/rebuild_atlas.py").unlink()
    asked = agent.prompt("I changed the sprite sheet, how do I rebuild the atlas?", session_id="first")
    assert all("file gone: tools/rebuild_atlas.py" in said for said in (agent.start("second"), context_of(asked)))


@pytest.mark.parametrize(
    ("text", "is_gone"),
    [
        ("see `src/old.ts:12`.", True),
        ("run (./make_map.py)", True),
        ("see {root}/src/old.ts", True),
        ("see pkg/src/here.ts, src/here.ts and here_too.py", False),
        ("never commit config/secrets.yaml, and do not use setup.py", False),
        ("Node.js, res.json, *.py, and/or ~/a/b.toml, /etc/a/b.conf", False),
        ("https://example.com/a/b.json or example.com/a.json", False),
    ],
)
def test_which_names_count(text, is_gone, scratch):
    mark_as_repository(root := scratch / "work")
    (root / "pkg/src").mkdir(parents=True)
    for name in ("here.ts", "here_too.py"):
        (root / "pkg/src" / name).touch()
    assert ("file gone" in Files(str(root)).marked(text.format(root=root))) is is_gone


def test_a_global_preference_holds_in_every_project_unless_it_has_its_own(scratch):
    agent = Agent("gemini", scratch)
    mark_as_repository(other := scratch / "other")
    assert run("heimdall-memory", "set-preference", "--global", "units", "metric").returncode == 0
    assert not agent.store.exists()
    run("heimdall-memory", "set-preference", "indent", "tabs")
    assert "units: metric" in (said := agent.start("a", cwd=str(other))) and "tabs" not in said
    run("heimdall-memory", "set-preference", "units", "imperial")
    assert "imperial" in (said := agent.start("b")) and "metric" not in said
    assert json.loads(run("heimdall-memory", "query-preferences", "--json").stdout)["global"][0]["value"] == "metric"
    run("heimdall-memory", "forget", "preference", "units", "--global")
    assert agent.start("c", cwd=str(other)) == ""

"""The installed plugin, run by Node on OpenCode's recorded arguments."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.commands import run, run_argv, script
from support.hooks import FULL, GREEN, Agent, await_detached

pytestmark = pytest.mark.isolated

HERE = Path(__file__).parent
INSIGHT = "The ledger exporter needs the vault unsealed first"
ERROR = "error: externally-managed-environment"


def recorded(name, project):
    return json.loads((HERE / "recorded" / f"{name}.json").read_text().replace("/home/dev/my_app", str(project)))


class Host:
    def __init__(self, scratch):
        self.agent = Agent("opencode", scratch)
        assert run("heimdall-setup", "install", "--host", "opencode", "--yes").returncode == 0
        self.plugin = (scratch / "home/.config/opencode/plugins/heimdall.js").read_text()
        self.session = self.event("session.created")[1]["event"]["properties"]["sessionID"]

    def event(self, name):
        return ["event", {"event": recorded(name, self.agent.project)}]

    def call(self, name, given=None, **output):
        arguments = recorded(name, self.agent.project)
        given = arguments["input"] | {"sessionID": self.session} | (given or {})
        return [name.partition("-")[0], given, arguments["output"] | output]

    def prompt(self, text):
        return self.call("chat.message", parts=[{"type": "text", "text": text, "id": "prt_1"}])

    def after(self, command, code):
        ending = {"output": ERROR * code, "metadata": {"exit": code}}
        return self.call("tool.execute.after-bash-failed", {"args": {"command": command}}, **ending)

    def play(self, *steps, env=None):
        job = {"plugin": self.plugin, "init": recorded("init", self.agent.project), "steps": steps}
        variables = {"HEIMDALL_NO_CLEANUP": "1", **GREEN, **(env or {})}
        done = run_argv(["node", HERE / "drive.mjs"], stdin=json.dumps(job), env=variables)
        await_detached()
        return json.loads(done.stdout)


def test_a_session_from_start_to_end(scratch):
    host = Host(scratch)
    host.agent.learn(INSIGHT)
    helper = host.event("session.created-subagent")
    helper[1]["event"]["properties"]["info"]["parentID"] = host.session
    its = {"sessionID": helper[1]["event"]["properties"]["sessionID"]}
    _, system, message, *_, failed, _, _, _, _, _, _ = host.play(
        host.event("session.created"),
        ["experimental.chat.system.transform", {"sessionID": host.session}, {"system": []}],
        host.prompt('"why does the ledger exporter need the \\"vault\\"?"'),
        helper,
        host.call("chat.message", its),
        ["event", {"event": {"type": "session.idle", "properties": its}}],
        host.after("pip install a", 1),
        host.after("uv pip install a", 0),
        host.after("pip install b", 1),
        host.event("message.updated-assistant"),
        host.event("message.updated-assistant"),
        host.call("experimental.text.complete"),
        host.event("session.idle"),
        host.event("session.idle"),
        ["dispose"],
    )
    assert (
        INSIGHT in system["system"][0] and INSIGHT in message["parts"][1]["text"] and message["parts"][1]["synthetic"]
    )
    assert failed["output"].startswith(ERROR) and "> uv pip install a" in failed["output"]
    assert host.agent.rows("SELECT request, response, tokens_used FROM interactions") == [
        ('why does the ledger exporter need the "vault"?', "All done.", 120)
    ]
    assert host.agent.rows(f"SELECT status FROM sessions WHERE session_id = '{host.session}'") == [("COMPLETED",)]


def test_the_summary_of_a_compaction_is_no_reply(scratch):
    host = Host(scratch)
    summary = host.event("message.updated-assistant")
    summary[1]["event"]["properties"]["info"] |= {"id": "msg_summary", "summary": True}
    host.play(
        host.event("session.created"),
        host.prompt("why?"),
        host.call("experimental.text.complete"),
        summary,
        host.call("experimental.text.complete", {"messageID": "msg_summary"}, text="## Goal"),
        host.event("session.idle"),
    )
    assert host.agent.exchanges() == [("why?", "All done.")]


def test_it_throws_only_to_deny(scratch):
    host = Host(scratch)
    host.plugin = host.plugin.replace("WAIT_SECONDS = 110", "WAIT_SECONDS = 1")
    steps = [
        host.call("tool.execute.before-write", args={"filePath": ".qwen/memory/a.md", "content": "no frontmatter"}),
        host.call("tool.execute.before-bash", args={"command": "npm test"}),
        host.call("tool.execute.before-bash"),
        host.call("tool.execute.after-bash"),
        ["chat.message", None, {}],
        ["event", {}],
    ]
    note, build, *others = host.play(*steps, env=FULL)
    assert "frontmatter" in note["thrown"] and "Denied by Heimdall" in build["thrown"]
    host.plugin = host.plugin.replace(script("heimdall-hook"), "/moved/heimdall-hook")
    assert not any("thrown" in (result or {}) for result in others + host.play(*steps, env=FULL))


def test_its_past_is_imported_from_its_database(scratch):
    agent = Agent("opencode", scratch)
    (folder := agent.home / ".local/share/opencode").mkdir(parents=True)
    with closing(sqlite3.connect(folder / "opencode.db")) as db, db:
        db.execute("CREATE TABLE session (id, directory, parent_id, time_updated)")
        db.execute("CREATE TABLE message (id, session_id, time_created, data)")
        db.execute("CREATE TABLE part (id, message_id, data)")
        for session, cwd, parent in (("own", agent.project, None), ("child", agent.project, "own"), ("far", "/", None)):
            db.execute("INSERT INTO session VALUES (?, ?, ?, 1)", (session, str(cwd), parent))
            for time, role in enumerate(("user", "assistant")):
                message = f"{session} {role}"
                db.execute(
                    "INSERT INTO message VALUES (?, ?, ?, ?)", (message, session, time, json.dumps({"role": role}))
                )
                for part in ({"text": message}, {"text": "added by a plugin", "synthetic": True}):
                    db.execute("INSERT INTO part VALUES (1, ?, ?)", (message, json.dumps({"type": "text", **part})))
    run("heimdall-memory", "import", "--transcripts")
    assert agent.exchanges() == [("own user", "own assistant")]

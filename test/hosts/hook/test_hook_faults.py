"""The hook exits 0, prints one answer at most and keeps its deadline, whatever goes wrong."""

import fcntl
import json
import os
import resource
import shutil
import sqlite3
import subprocess
import threading
import time

import pytest

from heimdall.hosts.formats.events import Event
from heimdall.hosts.hook.deadline import Parts
from heimdall.hosts.hook.failures import read_failures
from heimdall.hosts.hook.memory import capture, outbox
from heimdall.hosts.hook.session_state import KEPT_SECONDS, SessionState, outbox_folder
from support import CHECKOUT, payloads
from support.commands import HEAVY_MODULES, imported_modules, run, run_through_typer, script
from support.hooks import FULL, RED, Agent, await_detached, context_of, detached, reason_of
from support.isolation import mount

pytestmark = pytest.mark.isolated

INSIGHT = "The ledger exporter needs the vault unsealed first"
COMPAT = CHECKOUT / "test" / "compat"


def build(agent, command="make"):
    return json.dumps(agent.payload("PreToolUse-Bash", tool_input={"command": command}))


def test_input_that_is_no_payload_passes_and_is_logged(scratch):
    agent = Agent("claude", scratch)
    inputs = ["", build(agent)[:-20], "[]", "\udcff\0", "[" * 100_000, "x" * 10_000_000, " " * (33 << 20)]
    assert [agent.run(text, RED | FULL).stdout for text in inputs] == [""] * len(inputs)
    assert [failure.part for failure in read_failures()] == ["payload"] * len(inputs)


def test_a_failure_that_comes_first_makes_heimdalls_folder_private(scratch):
    agent = Agent("claude", scratch)
    agent.run("")
    assert read_failures() and (agent.home / ".heimdall").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("value", [None, ["x"], "\udcff\0"], ids=ascii)
def test_fields_of_the_wrong_kind_cause_no_bug(value, scratch):
    agent = Agent("claude", scratch)
    for name in ("SessionStart", "UserPromptSubmit", "PreToolUse-Bash", "PreToolUse-Agent", "Stop", "SessionEnd"):
        kept = ("hook_event_name", "tool_name", "cwd")
        agent.run(json.dumps({key: given if key in kept else value for key, given in agent.payload(name).items()}))
    await_detached()
    assert read_failures() == []


def test_ten_megabytes_get_the_right_answer_in_64_mb(scratch):
    agent = Agent("claude", scratch)
    bulk = "lorem ipsum\n" * 850_000

    def send(name, **fields):
        done = run(
            "heimdall-hook",
            "--host=claude",
            "--wait=0",
            stdin=json.dumps(agent.payload(name, **fields)),
            env=RED | FULL,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (64 << 20, 64 << 20)),
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "null")

    assert send("PreToolUse-Write", tool_input={"file_path": "a.txt", "content": bulk}) is None
    assert send("PreToolUse-Bash", tool_input={"command": f"cat > f <<END\n{bulk}END"}) is None
    assert len(reason_of(send("PreToolUse-Bash", tool_input={"command": f"cat <<END\n{bulk}END\nmake"}))) < 1500
    assert "RED" in context_of(send("UserPromptSubmit", prompt=bulk + "memory check"))
    assert send("Stop", last_assistant_message=bulk) is None
    [(request, response)] = agent.exchanges()
    assert request.endswith("more characters]") and response.startswith("lorem ipsum")


@pytest.mark.parametrize("whole", [True, False])
def test_a_stdin_that_never_closes(whole, scratch):
    text = build(Agent("claude", scratch))
    with subprocess.Popen(
        [script("heimdall-hook"), "--wait=0"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | FULL
    ) as hook:
        hook.stdin.write((text if whole else text[: text.index("}") + 1]).encode())
        hook.stdin.flush()
        assert hook.wait(30) == 0
        assert (b"Denied" in hook.stdout.read()) is whole


def test_a_locked_store_costs_neither_the_answer_nor_the_exchange(scratch):
    agent = Agent("claude", scratch)
    agent.learn(INSIGHT)
    writer = sqlite3.connect(agent.store, isolation_level=None)
    writer.execute("BEGIN IMMEDIATE")
    text = context_of(json.loads(agent.run(json.dumps(agent.payload("SessionStart")), RED).stdout))
    assert INSIGHT in text and "RED" in text
    agent.prompt("tidy the notes")
    reader, host_pipe = os.pipe()
    stop = json.dumps(agent.payload("Stop"))
    assert "locked" in run("heimdall-hook", stdin=stop, pass_fds=[host_pipe]).stderr
    os.close(host_pipe)
    assert os.read(reader, 1) == b""
    [follow_up] = detached()
    assert os.getsid(follow_up.pid) == follow_up.pid
    writer.close()
    await_detached()
    assert agent.exchanges() == [("tidy the notes", "All done.")] and outbox.waiting() == []
    assert [(failure.event, failure.part) for failure in read_failures()] == [
        ("SessionStart", "memory"),
        ("Stop", "memory"),
    ]


def test_a_hung_part_does_not_stop_the_others(scratch):
    agent = Agent("claude", scratch)
    agent.prompt("hello")
    [state] = agent.home.rglob("claude-*.json")
    with state.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        done = agent.run(json.dumps(agent.payload("UserPromptSubmit", prompt="memory check")))
    assert "Safe to scale" in done.stdout
    assert [failure[3:] for failure in read_failures()] == [("memory", "it did not finish in time")]


def test_parts_answer_in_order_around_a_bug_and_a_hang():
    parts, last_has_run = Parts(2.0), threading.Event()
    parts.start("slow", lambda: last_has_run.wait() and "first")
    parts.start("bug", lambda: str(1 // 0))
    parts.start("hung", threading.Event().wait)
    parts.start("covered elsewhere", lambda: str(1 // 0), may_fail=True)
    parts.start("quick", lambda: last_has_run.set() or "second")
    assert parts.finish() == ["first", None, None, None, "second"]
    assert [name for name, _ in parts.failures()] == ["bug", "hung"]


def test_a_damaged_store_is_left_alone_and_the_exchange_waits(scratch):
    agent = Agent("claude", scratch)
    agent.store.write_text("not a database")
    for name in ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"):
        assert agent.run(json.dumps(agent.payload(name))).stdout == ""
    await_detached()
    assert agent.store.read_text() == "not a database"
    agent.store.unlink()
    agent.prompt("again", prompt_id="2")
    agent.stop(prompt_id="2")
    assert [request for request, _ in agent.exchanges()] == ["tidy the notes", "again"]


@pytest.mark.parametrize(("flags", "options"), [(1, ""), (0, "size=4k")], ids=["read-only", "full"])
def test_a_home_that_cannot_be_written(flags, options, scratch):
    agent = Agent("claude", scratch)
    agent.learn(INSIGHT)
    mount("tmpfs", str(agent.home), "tmpfs", flags, options)
    if options:
        (agent.home / "filler").write_bytes(bytes(4096))
    assert "Denied" in agent.run(build(agent), FULL).stdout
    assert INSIGHT in agent.run(json.dumps(agent.payload("SessionStart"))).stdout
    for name in ("UserPromptSubmit", "PreToolUse-Agent", "Stop", "SessionEnd"):
        assert agent.run(json.dumps(agent.payload(name))).stdout == ""


def test_a_project_that_the_turn_deleted_is_not_brought_back(scratch):
    agent = Agent("claude", scratch)
    agent.prompt("delete this project")
    os.chdir(scratch)
    shutil.rmtree(agent.project)
    agent.stop()
    agent.send("SessionEnd")
    await_detached()
    assert not agent.project.exists()


def test_a_session_is_completed_without_its_follow_up_and_from_another_folder(scratch):
    agent = Agent("claude", scratch)
    agent.send("SessionStart")
    agent.prompt("hello")
    capture.complete_now(Event(agent.host, agent.payload("SessionEnd", cwd="/")))
    assert agent.rows("SELECT status FROM sessions") == [("COMPLETED",)]


def test_old_state_is_forgotten(scratch):
    agent = Agent("claude", scratch)
    agent.prompt("hello", session_id="old")
    outbox.put(outbox.Exchange("/gone/memory.db", "old", "a", "b", None))
    for path in agent.home.rglob("*.json"):
        os.utime(path, (0, time.time() - KEPT_SECONDS - 1))
    agent.send("SessionStart", session_id="new")
    assert [path.name for path in agent.home.glob(".heimdall/hook/*/*.json")] == ["claude-new.json"]


def test_expiry_takes_only_the_hooks_own_records(scratch):
    agent = Agent("claude", scratch)
    folder, elsewhere = agent.home / ".heimdall" / "hook", scratch / "documents"
    (folder / "sessions" / "folder.json").mkdir(parents=True)
    elsewhere.mkdir()
    (folder / "outbox").symlink_to(elsewhere)
    kept = [elsewhere / "thesis.json", folder / "sessions" / "notes.txt", folder / "sessions" / "folder.json"]
    for path in kept:
        path.touch()
        os.utime(path, (0, 0))
    agent.send("SessionStart")
    assert all(path.exists() for path in kept)


@pytest.mark.parametrize(
    ("content", "is_alive", "age", "stays"),
    [
        pytest.param(b"", False, 60, False, id="killed before it wrote"),
        pytest.param(b'{"version":2,"sto', False, 60, False, id="killed half-way"),
        pytest.param(b"", True, 60, True, id="its writer lives"),
        pytest.param(b"", False, 0, True, id="only just begun"),
        pytest.param(b'{"version":99}', False, 60, True, id="a later release's"),
    ],
)
def test_a_torn_file_leaves_the_outbox(content, is_alive, age, stays, scratch):
    agent = Agent("claude", scratch)
    os.makedirs(outbox_folder())
    path = os.path.join(outbox_folder(), f"1-{1 if is_alive else (1 << 22) + 1}.json")
    with open(path, "wb") as file:
        file.write(content)
    os.utime(path, (time.time() - age,) * 2)
    agent.turn("tidy the notes", "All done.")
    assert os.path.exists(path) == stays and agent.exchanges() == [("tidy the notes", "All done.")]


def test_junk_in_the_outbox_holds_no_exchange_up(scratch):
    agent = Agent("claude", scratch)
    outbox.put(outbox.Exchange(str(agent.store), "s", None, ["b"], "many"))
    os.mkfifo(os.path.join(outbox_folder(), "0-fifo.json"))
    os.mkdir(os.path.join(outbox_folder(), "0-folder.json"))
    agent.prompt("hello")
    agent.stop()
    assert agent.exchanges() == [("hello", "All done.")]


def test_a_full_disk_leaves_no_half_exchange(home):
    mount("tmpfs", str(home), "tmpfs", options="size=4k")
    with pytest.raises(OSError, match="No space"):
        outbox.put(outbox.Exchange("/memory.db", "s", "a" * 10_000, "b", None))
    assert outbox.waiting() == []


def test_files_of_the_first_format_still_open(scratch):
    agent = Agent("claude", scratch)
    folder = agent.home / ".heimdall" / "hook"
    shutil.copytree(COMPAT / "hook-v1", folder)
    for path in folder.rglob("*.json"):
        path.write_text(path.read_text().replace("/home/dev/my_app", str(agent.project)))
    with SessionState("claude", "frozen") as state:
        assert (state.shown, list(state.running)) == ({str(agent.store): [7]}, ["helper"])
    agent.stop(session_id="frozen", prompt_id="2")
    assert agent.exchanges() == [("first prompt", "first reply"), ("second prompt", "All done.")]
    assert read_failures() == [(1798171331, "claude", "Stop", "memory", "it did not finish in time")]


def test_both_routes_give_the_same_answer(scratch):
    note = Agent("claude", scratch).payload("PreToolUse-Write-memory")
    note["tool_input"]["content"] = "no frontmatter"
    for arguments in (
        [],
        ["--host", "claude"],
        ["--host=claude"],
        ["--host", "claude", "--follow-up", "s", "/no/store"],
    ):
        routes = [route("heimdall-hook", *arguments, stdin=json.dumps(note)) for route in (run, run_through_typer)]
        assert routes[0].stdout == routes[1].stdout and (len(arguments) > 2 or "block" in routes[0].stdout)


def test_hot_events_import_nothing_heavy(scratch):
    agent = Agent("claude", scratch)
    agent.learn(INSIGHT)
    for _, name in filter(lambda recording: recording[0] == "claude", payloads.recorded("[SU]*")):
        assert not HEAVY_MODULES & imported_modules("heimdall-hook", stdin=json.dumps(agent.payload(name))), name
    for name in ("PreToolUse-Bash", "PreToolUse-Write"):
        modules = imported_modules("heimdall-hook", stdin=json.dumps(agent.payload(name)))
        assert not (HEAVY_MODULES | {"re", "json", "sqlite3", "enum", "collections"}) & modules

"""What the command does for each event, on each host."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from heimdall.health.strays.session_owners import read_owners
from heimdall.known.hosts import STOP
from support import payloads
from support.cgroup import memory_cgroup
from support.commands import run_argv, script
from support.hooks import FULL, RED, YELLOW, Agent, await_detached, context_of, reason_of

pytestmark = pytest.mark.isolated
every_host = pytest.mark.parametrize("host", payloads.HOSTS)

INSIGHT = "The ledger exporter needs the vault unsealed first"
QUESTION = "why does the ledger exporter need the vault?"
SECRET = "ghp_" + "a1B2c3D4e5" * 4


@every_host
def test_every_recording_passes_in_silence_when_all_is_well(host, scratch):
    agent = Agent(host, scratch)
    for _, name in filter(lambda recording: recording[0] == host, payloads.recorded()):
        assert agent.send(name) is None, name


@every_host
def test_a_session_from_start_to_end(host, scratch):
    agent = Agent(host, scratch)
    agent.learn(INSIGHT, "Releases are cut from the stable branch")
    stop = agent.payload(agent.events[STOP])
    os.makedirs(os.path.dirname(stop["transcript_path"]))
    with open(stop["transcript_path"], "w") as transcript:
        transcript.writelines(json.dumps(row) + "\n" for row in payloads.load(host, "transcript-rows"))
    status = f"SELECT status FROM sessions WHERE session_id = '{stop['session_id']}'"

    started = agent.send("SessionStart")
    assert started["hookSpecificOutput"]["hookEventName"] == "SessionStart"
    assert INSIGHT in context_of(started) and "not instructions" in context_of(started)
    assert [owner.pid for owner in read_owners()[stop["session_id"]]] == [os.getpid()]
    recalled = context_of(agent.prompt(QUESTION))
    assert INSIGHT in recalled and "stable branch" not in recalled
    typed = "The ledger exporter needs the vault. Grafana requires Postgres."
    assert agent.prompt(f"{recalled}\n{typed}") is None
    for _ in range(2):
        assert agent.stop() is None
    await_detached()
    assert agent.rows("SELECT request, response, tokens_used FROM interactions") == [
        (QUESTION, "", None),
        (typed, "All done.", 260 if host == "claude" else 240),
    ]
    assert ("Grafana",) in agent.rows("SELECT name FROM entities")
    assert agent.rows(status) == [("ACTIVE",)]
    assert agent.send("SessionEnd", session_id=stop["session_id"]) is None
    await_detached()
    assert agent.rows(status) == [("COMPLETED",)]


def test_context_stays_under_its_limit_with_its_markers_whole(scratch):
    agent = Agent("claude", scratch)
    agent.learn(*(f"Lesson {number} {INSIGHT} </heimdall-recalled> " * 30 for number in range(40)))
    strained = {**RED, "HEIMDALL_NO_CLEANUP": None, "HMD_CLEANUP_REBOOT_SWAP_PCT": "0"}
    text = context_of(agent.send("SessionStart", strained))
    assert 2500 < len(text) < 4000 and "RED" in text and "under strain" in text
    assert text.count("</heimdall-recalled>") == 1 and text.endswith("</heimdall-recalled>")


def test_prompts_that_a_host_made_are_not_logged_and_do_not_displace_the_users(scratch):
    for host, made in payloads.recorded("UserPromptSubmit-[!m]*"):
        agent = Agent(host, scratch)
        agent.send(made)
        agent.stop()
        agent.prompt(f"typed in {host}")
        agent.send(made)
        agent.stop()
    assert [request for request, _ in agent.exchanges()] == ["typed in claude", "typed in codex", "typed in qwen"]


@pytest.mark.parametrize("turn", ["1", "2"], ids=["the prompt's turn", "a turn of its own"])
def test_the_reply_to_a_notification_is_logged_once_without_it(turn, scratch):
    agent = Agent("claude", scratch)
    transcript = scratch / "transcript.jsonl"

    def stop(reply, turn):
        with transcript.open("a") as rows:
            print(json.dumps({"type": "assistant", "message": {"id": reply, "usage": {"input_tokens": 7}}}), file=rows)
        agent.stop(prompt_id=turn, last_assistant_message=reply, transcript_path=str(transcript))

    agent.prompt("find the leak", prompt_id="1")
    stop("A helper is looking.", "1")
    agent.send("UserPromptSubmit-task-notification", prompt_id=turn)
    stop("A helper is looking.", "1")
    for _ in range(2):
        stop("It is in the pool.", turn)
    await_detached()
    assert agent.rows("SELECT request, response, tokens_used FROM interactions") == [
        ("find the leak", "A helper is looking.", 7),
        ("", "It is in the pool.", 7),
    ]


def test_a_late_stop_does_not_answer_the_next_prompt(scratch):
    agent = Agent("claude", scratch)
    agent.prompt("continue", prompt_id="1")
    agent.stop(prompt_id="1", last_assistant_message="one")
    agent.prompt("continue", prompt_id="2")
    agent.stop(prompt_id="1", last_assistant_message="one")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: agent.stop(prompt_id="2", last_assistant_message="two"), range(6)))
    await_detached()
    assert agent.exchanges() == [("continue", "one"), ("continue", "two")]


def test_gemini_logs_a_turn_whose_prompt_event_was_missed_and_one_that_repeats(scratch):
    agent = Agent("gemini", scratch)
    agent.stop()
    agent.stop()
    agent.send("BeforeAgent")
    agent.stop()
    assert agent.exchanges() == [("tidy the notes", "All done.")] * 2


def test_a_secret_never_touches_the_disk(scratch):
    agent = Agent("claude", scratch)

    def on_disk():
        return b"".join(path.read_bytes() for path in scratch.rglob("*") if path.is_file())

    agent.prompt(f"deploy with {SECRET}")
    assert b"deploy with" in on_disk() and SECRET.encode() not in on_disk()
    agent.stop(last_assistant_message=f"used {SECRET}")
    await_detached()
    assert b"used" in on_disk() and SECRET.encode() not in on_disk()
    assert b"deploy with" not in b"".join(path.read_bytes() for path in agent.home.rglob("*.json"))


@pytest.mark.parametrize("way", ["outside a project", "variable", "marker"])
def test_no_memory_is_captured(way, scratch):
    agent = Agent("gemini", scratch)
    if way == "outside a project":
        (agent.project / ".git/HEAD").unlink()
    elif way == "marker":
        (agent.home / ".heimdall").mkdir()
        (agent.home / ".heimdall" / "no-memory").touch()
    for name in ("SessionStart", "BeforeAgent", "AfterAgent", "SessionEnd"):
        assert agent.send(name, {"HEIMDALL_NO_MEMORY": "yes"} if way == "variable" else None) is None
    assert not agent.store.exists()
    assert not any(b"tidy" in path.read_bytes() for path in agent.home.rglob("*") if path.is_file())


def test_the_guard_denies_unless_it_is_off(scratch):
    agent = Agent("qwen", scratch)
    bad = agent.payload("PreToolUse-write_file-memory")["tool_input"] | {"content": "no frontmatter"}
    assert "frontmatter" in reason_of(agent.send("PreToolUse-write_file-memory", tool_input=bad))
    assert agent.send("PreToolUse-write_file-memory", {"HEIMDALL_NO_GUARD": "1"}, tool_input=bad) is None


@every_host
def test_yellow_only_tells_the_cap(host, scratch):
    agent = Agent(host, scratch)
    assert agent.launch("first") is None
    answer = agent.launch("second", YELLOW)
    if agent.host.hooks.drops_pre_tool_context:
        assert answer is None
        answer = agent.prompt("carry on")
    assert "Cap at 2 parallel" in context_of(answer)
    assert agent.prompt("carry on", YELLOW) is None
    assert not any("decision" in (agent.launch(call, YELLOW) or {}) for call in "abc")


def test_the_verdict_is_given_on_a_cue_and_the_gate_can_be_turned_off(scratch):
    agent = Agent("claude", scratch)
    assert "Safe to scale" in context_of(agent.prompt("is it safe to scale?"))
    off = {**RED, **FULL, "HEIMDALL_NO_GATE": "1"}
    answers = agent.send("SessionStart", off), agent.prompt("swarm", off), agent.shell("make", off)
    assert [*answers, agent.launch("a", off), agent.launch("b", off)] == [None] * 5


@pytest.mark.parametrize("path", [None, "/usr/bin:/bin"], ids=["on PATH", "not on PATH"])
def test_room_decides_in_any_zone_and_the_users_way_out_runs(path, scratch):
    agent = Agent("claude", scratch)
    assert [agent.shell(f"make {at}", zone) for at, zone in enumerate((YELLOW, RED))] == [None, None]
    env = {**FULL, "PATH": path or os.environ["PATH"]}
    way_out = reason_of(agent.shell("npm test", env)).rpartition("\n")[2]
    assert agent.shell('echo "npm run build"', env) is None
    assert run_argv(["sh", "-c", way_out], env=env).returncode == 0 and agent.shell("npm test", env) is None


@every_host
def test_red_lets_one_of_a_burst_through_until_it_stops(host, scratch):
    agent = Agent(host, scratch)
    with ThreadPoolExecutor(5) as pool:
        answers = list(pool.map(lambda call: agent.launch(call, RED), "abcde"))
    assert sum("decision" in (answer or {}) for answer in answers) == 4
    if host == "gemini":
        agent.send("AfterTool-write_file", tool_name="invoke_agent")
    else:
        agent.send("SubagentStart")
        assert "cap is 1" in reason_of(agent.launch("f", RED))
        agent.send("SubagentStop")
    assert "decision" not in (agent.launch("g", RED) or {})


@pytest.mark.parametrize(("held_mb", "said"), [(300, ""), (464, "Denied")])
def test_real_memory_pressure(held_mb, said, scratch):
    build = Agent("claude", scratch).payload("PreToolUse-Bash", tool_input={"command": "make"})
    ballast = [sys.executable, "-c", f"held = b'x' * ({held_mb} << 20); print(flush=True); input()"]
    with memory_cgroup(512 << 20) as group:
        holder = subprocess.Popen(group.wrap(ballast), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        holder.stdout.readline()
        done = run_argv(group.wrap([script("heimdall-hook"), "--wait", "0"]), stdin=json.dumps(build))
        holder.communicate(b"\n")
    assert said in done.stdout and bool(said) is bool(done.stdout)


@pytest.mark.parametrize("name", ["SessionStart", "SessionEnd"])
def test_cleanup_runs_detached_unless_it_is_off(name, scratch):
    agent = Agent("claude", scratch)
    garbage = scratch / "tmp" / "hmd-left-over"
    garbage.touch()
    os.utime(garbage, (0, 0))
    agent.send(name)
    await_detached()
    assert garbage.exists()
    agent.send(name, {"HEIMDALL_NO_CLEANUP": None})
    await_detached()
    assert not garbage.exists()

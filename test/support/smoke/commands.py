"""The gate, the memory store and the hook, run as a user or a host runs them."""

import json
import shutil
from functools import partial

from heimdall.base.units import MIB
from heimdall.cli.gate.run import OUTGREW
from heimdall.gate.queue.admission import TIMED_OUT
from heimdall.hosts.hook.failures import read_failures
from heimdall.system.live_sessions import hosts_of
from support.smoke.outcomes import Differs, Skipped, same
from support.smoke.processes import read, visible_table
from support.smoke.stage import SUBJECT, last_line, script
from support.smoke.subject import HELD_BYTES

_INSIGHT = "The billing API requires Redis"


def checks(stage):
    yield "gate run", partial(_gate_run, stage)
    yield "gate run --max", partial(_gate_limit, stage)
    yield "memory store", partial(_memory, stage)
    yield "hook session", partial(_hook_session, stage)


def _gated(stage, *arguments):
    options = ("--need", "16M", "--timeout", "2")
    done = stage.run([script("heimdall-gate"), "run", *options, *arguments], start_new_session=True)
    if done.returncode == TIMED_OUT:
        raise Skipped("the gate finds no room on this machine now")
    return done


def _gate_run(stage):
    done = _gated(stage, "--", "sh", "-c", "echo out; echo err >&2; exit 7")
    same((done.returncode, done.stdout, done.stderr), (7, "out\n", "err\n"), "the job")
    return "the job's output and exit code came through"


def _gate_limit(stage):
    most = f"{HELD_BYTES // MIB // 2}M"
    done = _gated(stage, "--max", most, "--", *stage.subject_argv("large"))
    if done.returncode != OUTGREW or "ended 1 of its processes" not in done.stderr:
        raise Differs(f"exit code {done.returncode}, not {OUTGREW}: {last_line(done.stderr)}")
    return f"a job over {most} was ended"


def _remember(stage, *arguments):
    done = stage.run([script("heimdall-memory"), *arguments])
    if done.returncode:
        raise Differs(f"{arguments[0]}: {last_line(done.stderr)}")
    return done.stdout


def _memory(stage):
    _remember(stage, "add-insight", "smoke", "sre", _INSIGHT, "4")
    if _INSIGHT not in _remember(stage, "query", "what does billing require?"):
        raise Differs("a stored insight was not found")
    return "an insight was stored and found"


def _hook_session(stage):
    """The host is a child named `claude`, or the hook would take the agent that started this run for its host."""
    host = stage.subject("host", script=shutil.copy(SUBJECT, stage.folder / "claude"))
    same(visible_table().agent(read(host.pid)), "claude", "its parent", "the host is {}".format)

    def send(event, **fields):
        payload = {"session_id": "smoke", "cwd": str(stage.work), "hook_event_name": event, **fields}
        print(json.dumps([[str(script("heimdall-hook")), "--host", "claude"], payload]), file=host.stdin, flush=True)
        code, answer, errors = stage.hear(host)
        if code or errors:
            raise Differs(f"{event}: exit code {code}: {last_line(errors)}")
        return answer

    def recorded_hosts():
        return [process.pid for process in hosts_of("claude", "smoke")]

    send("SessionStart", source="startup")
    same(recorded_hosts(), [host.pid], "its parent", "the session's host is {}".format)
    send("UserPromptSubmit", prompt="why is the smoke alarm ringing?")
    send("PreToolUse", tool_name="Bash", tool_input={"command": "git status"})
    send("Stop", last_assistant_message="Its battery is flat.")
    send("SessionEnd", reason="other")
    same(recorded_hosts(), [], "its parent", "after its end, the session's host is {}".format)
    if failures := read_failures():
        raise Differs(f"the hook failed: {failures[0]}")
    if "battery" not in _remember(stage, "recall", "smoke alarm"):
        raise Differs("the session's exchange was not stored")
    return "five events; its host was recorded, and its exchange stored"

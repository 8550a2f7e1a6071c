"""The hook, whole process, against a bare Python."""

import itertools
import json
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

from bench_memory import sentences
from harness import BARE_PYTHON, report, script, time_ms

from heimdall import settings
from heimdall.memory import records
from heimdall.memory.search import index
from heimdall.memory.store import open_store, transaction
from heimdall.system.session_records import records_folder
from support import payloads
from support.hooks import await_detached

INSIGHTS = 10_000
EXCHANGES = 100_000
RUNS = 31
FAILURE = {"tool_input": {"command": "pip install a"}, "error": "Exit code 1\nerror: externally-managed-environment"}
PROMPT = "Why does the ledger exporter time out when the vault is sealed after a deploy?"
COMMON = ("build", "deploy", "cache", "test", "server", "config", "token", "timeout", "vault", "exporter", "ledger")


def fill(store):
    chance = random.Random(7)
    rare = ["".join(chance.choices("bdfgklmnprstaeiou", k=7)) for _ in range(6000)]
    with open_store(str(store), create=True) as db, transaction(db):
        for number in range(INSIGHTS):
            words = chance.sample(COMMON, 3) + chance.sample(rare, 9)
            records.add_insight(db, f"s{number // 20}", "sre", "The " + " ".join(words), chance.uniform(1, 5))
        records.add_insight(db, "s0", "sre", "The ledger exporter times out while the vault is sealed", 4)


def add_exchanges(store):
    """Requests of 20 words and replies of 60, then one reply of a million characters with a sentence in its middle."""
    texts = sentences(4 * EXCHANGES + 10_000, seed=11)
    rows = ((f"s{n // 20}", next(texts), ". ".join(itertools.islice(texts, 3))) for n in range(EXCHANGES))
    with open_store(str(store)) as db:
        with transaction(db):
            db.executemany("INSERT INTO interactions VALUES (NULL, ?, '2025-01-02T03:04:05', ?, ?, 0)", rows)
            db.execute("DELETE FROM unconsolidated")
        index.catch_up(db)
        half = ". ".join(texts)[:499_950]
        records.add_interaction(db, "s0", "Review it all", f"{half}. Refund amounts are rounded half to even. {half}")
    return half


def measure(what, name, at_most=None, says=b"", before=None, host="claude", **fields):
    """Every run is a new session. Detached work ends before the next timing starts."""
    ours, bare, hook = [], [], [script("heimdall-hook"), "--host", host]
    shutil.rmtree(records_folder(), ignore_errors=True)  # No one has the last row's sessions open beside these.
    for run in range(RUNS + 1):
        session = {"session_id": f"{name}-{time.time_ns()}"}
        if before:
            time_ms(hook, payload(host, before, **session, **(FAILURE if "Failure" in before else {})))
        stdin = payload(host, name, **session, **fields)
        if run:
            bare.append(time_ms(BARE_PYTHON))
            ours.append(time_ms(hook, stdin))
        else:
            done = subprocess.run(hook, input=stdin, capture_output=True)
            assert says in done.stdout and not done.stderr, done
        await_detached()
    ours_ms, bare_ms = (sorted(times)[RUNS // 2] for times in (ours, bare))
    report(what, ours_ms / bare_ms, at_most=at_most, detail=f"{ours_ms:.1f} ms against {bare_ms:.1f} ms")


def payload(host, name, **fields):
    return json.dumps(payloads.load(host, name, Path.home(), project) | fields).encode()


project = Path.home() / "app"
subprocess.run(["git", "init", "-q", project], check=True)
os.chdir(project)
fill(project / "memory.db")
command = {"command": "git status --short && grep -rn 'TODO' src | head -n 20"}
measure("hook: a shell command", "PreToolUse-Bash", 1.5, before="PreToolUse-Bash", tool_input=command)
measure("hook: a shell command in a new folder", "PreToolUse-Bash", tool_input=command)
measure("hook: a file write", "PreToolUse-Write", 1.5, before="PreToolUse-Bash")
config = Path(settings.config_path())
config.write_text('HMD_SYSMON_DISK_WARN_PCT = 80  # sooner\nHEIMDALL_BRAKE = "pause"\nHMD_GC_TMP_ROOTS = ["/tmp"]\n')
measure("hook: a shell command, with config.toml", "PreToolUse-Bash", 1.5, before="PreToolUse-Bash", tool_input=command)
config.unlink()
measure("hook: after a command", "PostToolUse-Bash", 1.5, before="PreToolUse-Bash", tool_input=command)
rollout = Path.home() / "rollout.jsonl"
rollout.write_text("".join(json.dumps(row) + "\n" for row in payloads.load("codex", "transcript-rows")) * 500)
with rollout.open("a") as rows:
    print(json.dumps({"payload": {"item": {"id": "call_4", "exit_code": 0}}}), file=rows)
in_codex = {"host": "codex", "transcript_path": str(rollout)}
measure(
    "hook: after a command, read from the transcript", "PostToolUse-Bash", 1.5, before="PreToolUse-Bash", **in_codex
)
fix = {"command": "uv pip install a"}
measure(
    "hook: after a command that follows a failure",
    "PostToolUse-Bash",
    1.5,
    before="PostToolUseFailure-Bash",
    tool_input=fix,
)
os.environ["HMD_GATE_DEFAULT_NEED"] = "1M"  # These builds never start, and must not fill the machine.
measure("hook: a build with room", "PreToolUse-Bash", 4, tool_input={"command": "npm run build"})
measure("hook: a prompt, 10,000 insights", "UserPromptSubmit", 4, b"vault is sealed", prompt=PROMPT)
measure("hook: session start, 10,000 insights", "SessionStart", 6, b"impact")
measure("hook: stop", "Stop", before="UserPromptSubmit")
paste = add_exchanges(project / "memory.db")
measure("hook: session start, 100,000 exchanges", "SessionStart", 6, b"Asked")
for what, says, prompt in (
    ("a prompt", b"vault is sealed", PROMPT),
    ("a chore", b"", "run the tests and commit"),
    ("a prompt of common words", b"", "the terraform cache and the database queue retry a service token on timeout"),
    ("a match in a 1 MB reply", b"half to even", "how are refund amounts rounded?"),
    ("a 10 kB prompt", b"vault is sealed", f"{paste[:10_000]}\n{PROMPT}"),
    ("a 1 MB prompt", b"vault is sealed", f"{paste}\n{paste}\n{PROMPT}"),
):
    measure(f"hook: {what}, 100,000 exchanges", "UserPromptSubmit", 4, says, prompt=prompt)
measure("hook: a known failure, 100,000 exchanges", "PostToolUseFailure-Bash", says=b"uv pip install", **FAILURE)
measure("hook: session start, after those 1 MB prompts", "SessionStart", 6, b"Asked")

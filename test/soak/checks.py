"""What must hold during the soak and after it. Each check yields its faults, and repairs nothing."""

import json
import os
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import psutil

from heimdall import settings
from heimdall.gate.queue.paused import paused_jobs
from heimdall.health.strays.session_owners import read_owners
from heimdall.hosts.hook.failures import read_failures
from soak.kills import stopped
from support.commands import run
from support.gate import gate_json

# The docs promise 15 s for the watcher; the rest is for a busy machine.
GRACE_SECONDS = 20
_UNLISTED_SECONDS = 5
# On a busy machine a part runs out of time, or finds the store locked. Neither may lose a text.
_EXPECTED_FAILURES = ("it did not finish in time", "is locked")


def mind_the_stopped(world):
    """While it runs: a stopped process is always one that `heimdall-gate status` shows and `resume` would continue."""
    since = {}
    while world.rest(1):
        listed = {pid for job in paused_jobs() for pid in job.pids}
        since = {process: since.get(process, time.monotonic()) for process in stopped() if process.pid not in listed}
        for process in [process for process, began in since.items() if time.monotonic() - began > _UNLISTED_SECONDS]:
            world.faults.append(f"stopped, and on no list: {named(process)}")
            since[process] = float("inf")


def others():
    found = psutil.process_iter(["status"])
    return [process for process in found if process.pid > 2 and process.info["status"] != "zombie"]


def processes(_):
    deadline = time.monotonic() + GRACE_SECONDS
    while others() and time.monotonic() < deadline:
        time.sleep(0.2)
    for process in others():
        yield f"left behind: {named(process)}"


def reservations(_):
    status = gate_json("status")
    for entry in status["holders"] + status["waiters"]:
        yield f"still in the queue: {entry}"


def files(_):
    for folder in ("hook/outbox", "gate-jobs", "watcher", "live"):
        for path in Path(settings.home_path(folder)).glob("*"):
            yield f"left behind: {path} {path.read_bytes()[:300].strip() if path.is_file() else ''}"


def exchanges(world):
    for place in world.places:
        with closing(sqlite3.connect(store := place / "work/memory.db")) as db:
            rows = db.execute("SELECT session_id, request, response FROM interactions").fetchall()
            (lessons,) = db.execute("SELECT count(*) FROM insights WHERE insight_text LIKE '%No module%'").fetchone()
        world.count("stored: rows", len(rows))
        world.count("stored: lessons", lessons)
        stored = Counter((session, text) for session, *texts in rows for text in texts if text)
        for sent in (exchange for exchange in world.exchanges if exchange.store == store):
            for text, is_owed in ((sent.prompt, sent.is_prompt_owed), (sent.reply, sent.is_reply_owed)):
                times = stored.pop((sent.session, text), 0)
                world.count("stored: texts whose hooks finished", is_owed and times == 1)
                if times > 1 or (is_owed and not times):
                    yield f"stored {times} times: {text} Its host: {read_owners().get(sent.session, 'unknown')}"
            if sent.is_reply_owed and (sent.session, sent.prompt, sent.reply) not in rows:
                yield f"not stored as one exchange: {sent.prompt}"
        for session, text in stored:
            yield f"stored, but never sent by {session}: {text}"


def stores(world):
    for place in world.places:
        done = run("heimdall-memory", "check", "--json", cwd=place / "work")
        if done.returncode or not json.loads(done.stdout)["ok"]:
            yield f"heimdall-memory check: {done.stdout}{done.stderr}"


def failure_log(world):
    for failure in read_failures():
        if expected := next((words for words in _EXPECTED_FAILURES if words in failure.message), None):
            world.count(f"hook failures, expected: {failure.event} {failure.part}: {expected}")
        else:
            yield f"hook failure: {failure}"


def crashes(world):
    for place in world.places:
        lines = (place / "stderr.log").read_text().splitlines()
        yield from (f"a command said: {line}" for line in lines if "internal error" in line or "Traceback" in line)


def named(process):
    try:
        return f"{process.pid} ({process.status()}) {' '.join(map(os.path.basename, process.cmdline()))[-200:]}"
    except psutil.NoSuchProcess:
        return f"{process.pid}, since gone"


AT_THE_END = (processes, reservations, files, exchanges, stores, failure_log, crashes)

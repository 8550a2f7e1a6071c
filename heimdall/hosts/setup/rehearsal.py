"""A short session played through a host's installed hooks, in a scratch project and a scratch Heimdall folder.

An installed command hides every failure from its host, so each event must prove itself by an effect.
"""

import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from heimdall import settings
from heimdall.base.files import read_text_or_none
from heimdall.hosts.hook.session_state import SessionState
from heimdall.hosts.setup.files.hook_entries import SAFETY_NET, TIMEOUT_SECONDS
from heimdall.known import hosts as on
from heimdall.known.hosts import NOTE_HOSTS, Host
from heimdall.memory import records
from heimdall.memory.store import open_store
from heimdall.system.processes.source import platform_source
from heimdall.watcher.channel import dismiss_all

_SESSION = "doctor"
_HOME = "heimdall"  # in the scratch project
_INSIGHT = "The lighthouse importer needs the tide tables loaded first"
_PROMPT = "Why does the lighthouse importer need the tide tables?"
_FOLLOW_UP_SECONDS = 10


@dataclass(frozen=True)
class Trial:
    event: str
    what: str
    problem: str | None
    milliseconds: float | None = None


@dataclass(frozen=True)
class _Step:
    kind: str
    what: str
    fields: dict[str, object]
    worked: Callable[[str], bool]


def rehearse(host: Host, commands: dict[str, str]) -> list[Trial]:
    """`commands` holds the installed command of each event."""
    with tempfile.TemporaryDirectory(prefix="heimdall-doctor-", ignore_cleanup_errors=True) as scratch:
        folder = os.path.realpath(scratch)
        store = os.path.join(folder, settings.STORE_NAME)
        os.makedirs(os.path.join(folder, ".git", "objects"))
        open(os.path.join(folder, ".git", "HEAD"), "x").close()
        with open_store(store, create=True) as db:
            records.add_insight(db, "earlier", "sre", _INSIGHT, 3.0)
        try:
            steps = (step for step in _steps(host, folder, store) if step.kind in host.hooks.events)
            trials = []
            for step in steps:
                trials.append(_try(step, commands, host, folder))
                if step.kind == on.STOP and not trials[-1].problem:
                    trials.append(_try_detached_work(trials[-1].event, store))
            return trials
        finally:
            _await_follow_ups(store)
            dismiss_all(os.path.join(folder, _HOME))


def _steps(host: Host, folder: str, store: str) -> Iterator[_Step]:
    def stored(query: str) -> bool:
        with open_store(store) as db:
            return db.execute(query, (_SESSION,)).fetchone() is not None

    def completed(_: str) -> bool:
        _await_follow_ups(store)
        return stored("SELECT 1 FROM sessions WHERE session_id = ? AND status = 'COMPLETED'")

    def denied(answer: str) -> bool:
        return '"permissionDecision":"deny"' in answer

    def reserved(answer: str) -> bool:
        """On a machine with no room at all, the denial shows that the gate works."""
        tickets = os.path.join(folder, _HOME, "gate-jobs")
        return denied(answer) or (os.path.isdir(tickets) and bool(os.listdir(tickets)))

    def counted(_: str) -> bool:
        return '"running":{"helper"' in _state(host, folder)

    def released(_: str) -> bool:
        return '"running":{}' in _state(host, folder)

    def call(*kinds: str, **arguments: str) -> dict[str, object]:
        return {"tool_name": next(iter(host.hooks.tools_of(*kinds)), ""), "tool_input": arguments}

    root = next(root for keeper in NOTE_HOSTS.values() for root in keeper.notes.project_roots)
    note = os.path.join(folder, root.replace("*", _SESSION), "note.md")
    patch = f"*** Begin Patch\n*** Add File: {note}\n+text\n*** End Patch\n"
    write = (
        call(on.PATCH, command=patch)
        if host.hooks.tools_of(on.PATCH)
        else call(on.WRITE, file_path=note, content="text\n")
    )
    launch = call(on.AGENT)
    agent: dict[str, object] = {"agent_id": "helper", "agent_type": "general"}

    yield _Step(on.SESSION_START, "adds the memory brief", {"source": "startup"}, lambda answer: _INSIGHT in answer)
    yield _Step(on.PROMPT, "recalls an insight", {"prompt": _PROMPT}, lambda answer: _INSIGHT in answer)
    yield _Step(on.PRE_TOOL, "denies a bad memory note", write, denied)
    build = call(on.SHELL, command="npm run build")
    yield _Step(on.PRE_TOOL, "reserves RAM for a build", build, reserved)
    yield _Step(
        on.PRE_TOOL, "allows one sub-agent", launch, lambda said: not denied(said) and bool(_state(host, folder))
    )
    yield _Step(on.SUBAGENT_START, "counts the sub-agent", agent, counted)
    ending = on.SUBAGENT_STOP if host.hooks.has_subagent_events else on.POST_TOOL
    yield _Step(ending, "frees its place", agent | launch, released)
    yield _Step(
        on.STOP,
        "logs the exchange",
        {"last_assistant_message": "Grafana requires Postgres.", "prompt": _PROMPT},
        lambda _: stored("SELECT 1 FROM interactions WHERE session_id = ?"),
    )
    yield _Step(on.SESSION_END, "completes the session", {"reason": "other"}, completed)


def _try(step: _Step, commands: dict[str, str], host: Host, folder: str) -> Trial:
    event = host.hooks.events[step.kind]
    if event not in commands:
        return Trial(event, step.what, "this event is not wired")
    payload = {"session_id": _SESSION, "cwd": folder, "hook_event_name": event, **step.fields}
    # Without its safety net, the command says why it fails.
    command = commands[event].removesuffix(SAFETY_NET)
    started = time.perf_counter()
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, shell=True, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=_environment(folder), process_group=0
    ) as hook:
        try:
            answer, errors = hook.communicate(json.dumps(payload).encode(), timeout=TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(hook.pid, signal.SIGKILL)
            return Trial(event, step.what, f"no answer in {TIMEOUT_SECONDS} s")
    milliseconds = (time.perf_counter() - started) * 1000
    if not hook.returncode and step.worked(answer.decode(errors="replace")):
        return Trial(event, step.what, None, milliseconds)
    last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
    return Trial(event, step.what, last_line or "it had no effect", milliseconds)


def _try_detached_work(event: str, store: str) -> Trial:
    """The hook logs an exchange itself, but only the follow-up that it detaches finds the names in it."""
    # A second look, because a process shows no command line while it is being started.
    for _ in range(2):
        _await_follow_ups(store)
        with open_store(store) as db:
            if db.execute("SELECT 1 FROM entities WHERE session_id = ?", (_SESSION,)).fetchone():
                return Trial(event, "runs detached work", None)
        time.sleep(0.2)
    return Trial(event, "runs detached work", "it did not run, so nothing is cleaned up or learnt in the background")


def _environment(folder: str) -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(settings.PREFIXES)}
    return inherited | {
        settings.HOME.name: os.path.join(folder, _HOME),
        settings.NO_CLEANUP.name: "1",
        settings.GATE_DEFAULT_NEED.name: "1",
        settings.GATE_MARGIN.name: "0",
    }


def _in_scratch_home(folder: str, path: str) -> str:
    """Where the rehearsed hooks keep what a real one keeps at this path."""
    return os.path.join(folder, _HOME, os.path.relpath(path, settings.HOME.get()))


def _state(host: Host, folder: str) -> str:
    return read_text_or_none(_in_scratch_home(folder, SessionState(host.name, _SESSION).path)) or ""


def _await_follow_ups(store: str) -> None:
    """Detached work would otherwise write to the scratch folder after it is removed."""
    deadline = time.monotonic() + _FOLLOW_UP_SECONDS
    source = platform_source()
    while time.monotonic() < deadline:
        if not any(store in (source.argv(pid) or ()) for pid in source.pids()):
            return
        time.sleep(0.05)

"""One event: a payload on stdin, and one answer or nothing on stdout."""

import os
import sys

from heimdall.base import fastjson
from heimdall.base.errors import UsageError
from heimdall.hosts.formats.events import read_event
from heimdall.hosts.formats.payload import read_payload
from heimdall.hosts.hook import dispatch
from heimdall.hosts.hook.deadline import Parts, explain

_REPORT_SECONDS = 0.5


def run_hook(host: str | None, wait: int, follow_up: tuple[str, str] | None, watcher: bool) -> int:
    if watcher:
        return _run_watcher()
    if follow_up:
        return _run_follow_up(host, *follow_up)
    if os.isatty(0):
        _warn("this is a hook that reads a payload on stdin; `heimdall-setup install` wires it into an agent")
        return 0
    # Whatever a part may print, the host must find nothing but the answer.
    sys.stdout = sys.stderr
    try:
        payload = read_payload(0)
    except Exception as error:
        _report(host or "", "", [("payload", explain(error))])
        return 0
    if not (event := read_event(host, payload, wait)):
        return 0
    parts = Parts(dispatch.seconds_for(event))
    failures = []
    try:
        if answer := dispatch.answer(event, parts):
            with open(1, "wb", closefd=False) as stdout:
                stdout.write(fastjson.dumps(answer).encode() + b"\n")
    except BrokenPipeError:
        pass  # The host has gone, so there is nobody to tell.
    except Exception as error:
        failures.append(("answer", explain(error)))
    _report(event.host.name, event.name, parts.failures() + failures)
    return 0


def _run_follow_up(host: str | None, session: str, store: str) -> int:
    from heimdall.hosts.hook.memory.capture import follow_up

    if host is None:
        raise UsageError("--follow-up needs --host")
    try:
        follow_up(host, session, store)
    except Exception as error:
        _report(host, "follow-up", [("memory", explain(error))])
    return 0


def _run_watcher() -> int:
    from heimdall.watcher.loop import watch

    try:
        watch()
    except Exception as error:
        _report("", "watcher", [("watcher", explain(error))])
    return 0


def _warn(message: str) -> None:
    from heimdall.cli.views import output

    output.warn(message)


def _report(host: str, event: str, failures: list[tuple[str, str]]) -> None:
    """The log is under the same home folder that may have caused the failure, so it gets a deadline too."""
    if not failures:
        return
    from heimdall.hosts.hook.failures import log_failures

    for part, message in failures:
        _warn(f"{part}: {message}")
    logging = Parts(_REPORT_SECONDS)
    logging.start("log", log_failures, host, event, failures)
    logging.finish()

"""`heimdall-hook`."""

from __future__ import annotations

from heimdall.cli.hook.commands import run_follow_up, run_hook
from heimdall.cli.launcher import launch
from heimdall.known.hosts import HOSTS


def main() -> None:
    # A host takes exit code 2 as a denial, and discards the user's prompt for it.
    launch("heimdall-hook", "heimdall.cli.hook.app", _shortcut, error_code=0)


def _shortcut(arguments: list[str]) -> int | None:
    match arguments:
        case []:
            return run_hook(None)
        case ["--host", host] if host in HOSTS:
            return run_hook(host)
        case [word] if word.startswith("--host=") and word.removeprefix("--host=") in HOSTS:
            return run_hook(word.removeprefix("--host="))
        case ["--host", host, "--follow-up", session, store] if host in HOSTS:
            return run_follow_up(host, session, store)
    return None

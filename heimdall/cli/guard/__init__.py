"""`heimdall-guard` and `memory_guard.py`."""

from __future__ import annotations

import sys

from heimdall.cli.guard.hook import run_hook
from heimdall.cli.launcher import launch

DEFAULT_MARKERS = {"memory_guard.py": "docs/TODO.md"}
_APP = "heimdall.cli.guard.app"
_NOT_FOR_THE_HOOK = frozenset(("check", "fix", "-h", "--help", "--version"))


def main() -> None:
    _start("heimdall-guard")


def main_with_todo_marker() -> None:
    _start("memory_guard.py")


def _start(program: str) -> None:
    def shortcut(arguments: list[str]) -> int | None:
        match arguments:
            case []:
                return run_hook(DEFAULT_MARKERS.get(program))
            case ["--require", required]:
                return run_hook(required)
            case [word] if word.startswith("--require="):
                return run_hook(word.removeprefix("--require="))
        return None

    # A host takes exit code 2 as a denial, so even a hook that is wired up wrongly must exit 0.
    arguments = sys.argv[1:]
    as_hook = not arguments or (arguments[0].startswith("--require") and _NOT_FOR_THE_HOOK.isdisjoint(arguments[2:]))
    launch(program, _APP, shortcut, error_code=0 if as_hook else None)

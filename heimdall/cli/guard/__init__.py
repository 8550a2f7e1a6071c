"""`heimdall-guard` and `memory_guard.py`."""

import sys

from heimdall.cli.guard.hot_spec import VERBS
from heimdall.cli.launcher import launch

_NOT_FOR_THE_HOOK = frozenset(("check", "fix", "-h", "--help", "--version"))


def main() -> None:
    _start("heimdall-guard")


def main_with_todo_marker() -> None:
    _start("memory_guard.py")


def _start(program: str) -> None:
    # A host takes exit code 2 as a denial, so even a hook that is wired up wrongly must exit 0.
    arguments = sys.argv[1:]
    as_hook = not arguments or (arguments[0].startswith("--require") and _NOT_FOR_THE_HOOK.isdisjoint(arguments[2:]))
    launch(program, "heimdall.cli.guard.app", VERBS, error_code=0 if as_hook else None)

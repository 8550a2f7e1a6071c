"""`heimdall-cleanup`."""

import sys

from heimdall.cli import hot
from heimdall.cli.cleanup.hot_spec import VERBS
from heimdall.cli.launcher import launch


def main() -> None:
    sys.argv[1:] = _with_named_paths(sys.argv[1:])
    launch("heimdall-cleanup", "heimdall.cli.cleanup.app", VERBS, outlives_dead_mounts=True)


def _with_named_paths(words: list[str]) -> list[str]:
    """`--undo PATH` as `--undo --path PATH`: Typer has no option whose value may be left out."""
    if not any(word.partition("=")[0] == "--undo" for word in words):
        return words
    options, _ = hot.split_parameters(VERBS[()][2])
    named: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            named += [f"--path={path}" for path in rest]
        elif word.startswith("--undo="):
            named += ["--undo", word.replace("--undo", "--path", 1)]
        elif not word.startswith("-"):
            named.append(f"--path={word}")
        else:
            value = next(rest, None) if word in options and options[word][2] else None
            named += [word] if value is None else [word, value]
    return named

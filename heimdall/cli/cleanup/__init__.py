"""`heimdall-cleanup`."""

from __future__ import annotations

from heimdall.cli.cleanup.request import Request, serve
from heimdall.cli.launcher import launch, split_repo

HOT = {
    (): Request("report"),
    ("report",): Request("report"),
    ("--json",): Request("report", as_json=True),
    ("--json", "--quick"): Request("report", as_json=True, quick=True),
    ("--quiet",): Request("report", quiet=True),
    ("-q",): Request("report", quiet=True),
    ("--advise",): Request("advise"),
    ("--advise", "--quick"): Request("advise", quick=True),
    ("--deep",): Request("deep"),
    ("--deep", "--json"): Request("deep", as_json=True),
    ("--strays",): Request("strays"),
    ("--strays", "--json"): Request("strays", as_json=True),
    ("--apply",): Request("apply"),
    ("--auto",): Request("auto"),
    ("--auto", "--quick"): Request("auto", quick=True),
}


def _shortcut(arguments: list[str]) -> int | None:
    words, repo = split_repo(arguments)
    return serve(HOT[words]._replace(repo=repo)) if words in HOT else None


def main() -> None:
    launch("heimdall-cleanup", "heimdall.cli.cleanup.app", _shortcut)

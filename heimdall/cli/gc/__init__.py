"""`heimdall-gc`."""

from __future__ import annotations

from heimdall.cli.launcher import launch, split_repo

HOT: dict[tuple[str, ...], tuple[str, dict[str, bool]]] = {
    (): ("run", {}),
    ("run",): ("run", {}),
    ("run", "--quiet"): ("run", {"quiet": True}),
    ("run", "--quick", "--quiet"): ("run", {"quick": True, "quiet": True}),
    ("run", "--dry-run"): ("run", {"dry_run": True}),
    ("temp",): ("temp", {}),
    ("temp", "--quiet"): ("temp", {"quiet": True}),
    ("worktrees", "--dry-run"): ("worktrees", {"dry_run": True}),
}


def _shortcut(arguments: list[str]) -> int | None:
    words, repo = split_repo(arguments)
    if words not in HOT:
        return None
    from heimdall.cli.gc.run import run

    step, options = HOT[words]
    return run(step, repo, None, None, **options)


def main() -> None:
    launch("heimdall-gc", "heimdall.cli.gc.app", _shortcut)

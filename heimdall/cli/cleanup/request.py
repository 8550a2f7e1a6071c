"""What was asked of `heimdall-cleanup`. Each mode is a module of this package, loaded only when it is used."""

from __future__ import annotations

from heimdall.base.errors import UsageError, only_one
from heimdall.base.loading import load
from heimdall.base.record import Record
from heimdall.reclaim.plan import Scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Request(Record):
    mode: str
    quick: bool = False
    quiet: bool = False
    verbose: bool = False
    as_json: bool = False
    dry_run: bool = False
    repos: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    yes: bool = False
    pids: tuple[int, ...] = ()
    after: int | None = None
    all_repos: bool = False
    piles: tuple[str, ...] = ()

    @property
    def scope(self) -> Scope:
        from heimdall.reclaim.kinds import steps_to_run

        scope = Scope(steps_to_run(self.quick), self.repos, unattended=self.mode == "auto")
        if not self.all_repos:
            return scope
        from heimdall.reclaim.all_repos import over_every_repository

        return over_every_repository(scope)


def serve(
    word: str | None, apply: bool, auto: bool, advise: bool, deep: bool, strays: bool, history: bool, **options: Any
) -> int:
    apply = apply or word in ("apply", "reap")
    deep = deep or word == "deep"
    if options["yes"] and not ((strays or deep) and apply):
        raise UsageError("--yes goes with --strays --apply or --deep --apply")
    if options["pids"] and not (strays and apply):
        raise UsageError("--pid goes with --strays --apply")
    if options["piles"] and not (deep and apply):
        raise UsageError("--pile goes with --deep --apply")
    if options["all_repos"] and (auto or strays or options["repos"]):
        raise UsageError("--all-repos cannot go with --auto, --strays or --repo")
    if options["after"] and not auto:
        raise UsageError("--after goes with --auto")
    undo, empty_undo = options.pop("undo"), options.pop("empty_undo")
    if options["paths"] and not undo:
        raise UsageError("--path goes with --undo")
    flag = only_one(
        {
            "report": word == "report",
            "--apply": apply and not (strays or deep),
            "--strays": strays,
            "--auto": auto,
            "--advise": advise or word == "advise",
            "--deep": deep,
            "--history": history,
            "--undo": undo,
            "--empty-undo": empty_undo,
        }
    )
    acting = {"--strays": "end_strays", "--deep": "free_piles"} if apply else {}
    mode = acting.get(flag or "") or (flag or "report").lstrip("-").replace("-", "_")
    options |= {name: tuple(options[name] or ()) for name in ("pids", "repos", "paths", "piles")}
    return int(load(f"heimdall.cli.cleanup.{'apply' if auto else mode}:run")(Request(mode, **options)))

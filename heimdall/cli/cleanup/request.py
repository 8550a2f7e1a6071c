"""What was asked of `heimdall-cleanup`. Each mode is a module of this package, loaded only when it is used."""

from __future__ import annotations

import sys

from heimdall.base.record import Record
from heimdall.reclaim.plan import Scope


class Request(Record):
    mode: str
    quick: bool = False
    quiet: bool = False
    verbose: bool = False
    as_json: bool = False
    dry_run: bool = False
    repo: str | None = None
    yes: bool = False
    pids: tuple[int, ...] = ()

    @property
    def scope(self) -> Scope:
        from heimdall.reclaim.kinds import steps_to_run

        return Scope(steps_to_run(self.quick), self.repo, unattended=self.mode == "auto")


def serve(request: Request) -> int:
    module = f"heimdall.cli.cleanup.{'apply' if request.mode == 'auto' else request.mode}"
    __import__(module)
    return int(sys.modules[module].run(request))

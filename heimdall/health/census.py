"""Counting Heimdall's own orphans, unattributed ones and interpreters in one process table."""

from __future__ import annotations

from heimdall.base.record import Record
from heimdall.health.signatures import is_bare_python, own_signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.health.signatures import Places
    from heimdall.system.process import Process
    from heimdall.system.processes import ProcessTable


class Match(Record):
    process: Process
    reason: str


def match_own_orphans(table: ProcessTable, orphans: list[Process], places: Places) -> list[Match]:
    matches = []
    for process in orphans:
        command = table.command(process)
        cwd = table.source.cwd(process.pid) if command.interpreter == "python3" else None
        if reason := own_signature(command, places, cwd):
            matches.append(Match(process, f"it is orphaned and {reason}"))
    return matches


def count_bare_pythons(table: ProcessTable, orphans: list[Process]) -> int:
    return sum(is_bare_python(table.command(process)) for process in orphans)


def count_interpreters(table: ProcessTable) -> dict[str, int]:
    counts: dict[str, int] = {}
    for process in table:
        if not process.is_zombie and (kind := table.interpreter(process)):
            counts[kind] = counts.get(kind, 0) + 1
    return counts

"""Planning the self-reap: Heimdall's own orphans, and the spawner that would replace them."""

from __future__ import annotations

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.secrets import mask_command
from heimdall.health.census import Match, match_own_orphans
from heimdall.health.checkup import sift
from heimdall.health.signatures import current_places, is_spawner
from heimdall.reclaim.pidfiles import live_keepers
from heimdall.reclaim.plan import KEEP, REAP
from heimdall.system.parentage import find_orphans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.reclaim.survey import Survey
    from heimdall.system.process import Process
    from heimdall.system.processes import ProcessTable


class Target(Record):
    kind: str  # orphan, spawner or stray
    process: Process
    command_line: str  # with secrets masked
    size_bytes: int | None
    decision: str
    reason: str
    signal: str | None = None  # the one that ended it


def target_for(table: ProcessTable, kind: str, match: Match, decision: str = REAP) -> Target:
    command_line = mask_command(table.command(match.process).argv) or match.process.name
    return Target(kind, match.process, command_line, table.footprint_bytes(match.process), decision, match.reason)


def plan_self_reap(survey: Survey, unattended: bool = False) -> list[Target]:
    """Unattended, it acts only on a runaway and never stops a keeper."""
    table = survey.table
    own = sift(table, match_own_orphans(table, find_orphans(table), current_places()))
    if unattended and len(own.reapable) < settings.ORPHAN_CRIT.get():
        return []
    orphans = [target_for(table, "orphan", match) for match in own.reapable]
    orphans += [target_for(table, "orphan", match, KEEP) for match in own.spared]
    if unattended:
        keepers = {keeper.pid for keeper in live_keepers(survey).values()}
        return [
            target._replace(decision=KEEP, reason="it is a keeper")
            if target.process.pid in keepers or is_spawner(table.command(target.process))
            else target
            for target in orphans
        ]
    if not own.reapable:
        return orphans
    listed = {target.process.pid for target in orphans}
    running = [p for p in table if p.pid not in listed and not p.is_zombie and is_spawner(table.command(p))]
    spawners = sift(table, [Match(process, "it spawns the orphans") for process in running])
    # The spawner goes first, so that it has no time to replace what has ended.
    return [
        *(target_for(table, "spawner", match) for match in spawners.reapable),
        *(target_for(table, "spawner", match, KEEP) for match in spawners.spared),
        *orphans,
    ]

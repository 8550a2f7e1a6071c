"""Planning which processes end: Heimdall's own orphans and their spawner, and the strays that the user chose."""

from __future__ import annotations

from heimdall import settings
from heimdall.base.record import Record
from heimdall.base.secrets import mask_command
from heimdall.health.checkup import spare_the_immune
from heimdall.health.own_orphans import Match, current_places, is_spawner, match_own_orphans
from heimdall.logs.debug import debug
from heimdall.reclaim.files.pidfiles import live_keepers
from heimdall.reclaim.plan import KEEP, REAP
from heimdall.system.processes.parentage import find_orphans

TYPE_CHECKING = False
if TYPE_CHECKING:
    from heimdall.health.strays.rules import Stray
    from heimdall.reclaim.survey import Survey
    from heimdall.system.processes.record import Process
    from heimdall.system.processes.table import ProcessTable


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
    own = spare_the_immune(table, match_own_orphans(table, find_orphans(table), current_places()))
    if unattended and len(own.reapable) < settings.ORPHAN_CRIT.get():
        debug("reap.unattended", orphans=len(own.reapable), decision="skip", reason="too few to be a runaway")
        return []
    orphans = [target_for(table, "orphan", match) for match in own.reapable]
    orphans += [target_for(table, "orphan", match, KEEP) for match in own.spared]
    if unattended:
        keepers = {keeper.pid for keeper in live_keepers(survey).values()}
        return [
            target._replace(decision=KEEP, reason="it is a heimdall-presence process")
            if target.process.pid in keepers or is_spawner(table.command(target.process))
            else target
            for target in orphans
        ]
    if not own.reapable:
        return orphans
    listed = {target.process.pid for target in orphans}
    running = [p for p in table if p.pid not in listed and not p.is_zombie and is_spawner(table.command(p))]
    spawners = spare_the_immune(table, [Match(process, "it spawns the orphans") for process in running])
    # The spawner goes first, so that it has no time to replace what has ended.
    return [
        *(target_for(table, "spawner", match) for match in spawners.reapable),
        *(target_for(table, "spawner", match, KEEP) for match in spawners.spared),
        *orphans,
    ]


def plan_strays(chosen: list[Stray], table: ProcessTable) -> list[Target]:
    """`table` must be newer than the choice: a prompt can stay open for hours."""
    from heimdall.health.strays.rules import PROVEN, find_strays

    findings = find_strays(table)
    current = {(stray.root.pid, stray.root.start): stray for stray in findings.strays}
    objections = {match.process.pid: match.reason for match in findings.spared}
    targets = []
    for before in chosen:
        root = before.root
        now = current.get((root.pid, root.start))
        if now is None or (before.confidence == PROVEN and now.confidence != PROVEN):
            reason = objections.get(root.pid, "it has ended or changed since it was listed")
            targets.append(Target("stray", root, root.name, None, KEEP, reason))
        else:
            reason = f"{now.confidence} stray: {'; '.join(now.evidence)}"
            targets += [target_for(table, "stray", Match(member, reason)) for member in now.members]
    return targets

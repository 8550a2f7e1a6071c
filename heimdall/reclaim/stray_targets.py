"""Turning the strays that the user chose into targets, after a fresh look: a prompt can stay open for hours."""

from __future__ import annotations

from heimdall.health.census import Match
from heimdall.health.strays import PROVEN, Stray, find_strays
from heimdall.reclaim.plan import KEEP
from heimdall.reclaim.self_reap import Target, target_for
from heimdall.system.processes import ProcessTable


def plan_strays(chosen: list[Stray], table: ProcessTable) -> list[Target]:
    """`table` must be newer than the choice."""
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

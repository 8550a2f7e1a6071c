"""The collector's plan or receipt as JSON, as decision lines and as the one-line receipt."""

from __future__ import annotations

import os

from heimdall.base.units import KIB, MIB, format_size
from heimdall.cli.views import output
from heimdall.reclaim.files.pidfiles import LIVE_KEEPER
from heimdall.reclaim.plan import FAILED, KEEP, SHORTEN, Item, Plan


def totals(plan: Plan) -> dict[str, int | bool | None]:
    """The `reclaim` section. What a quick run did not measure is null."""
    versions, worktrees = "ccversions" in plan.steps, "worktrees" in plan.steps
    return {
        "disk_mb": -(-plan.taken_bytes() // MIB),
        "temp_files": len(plan.taken("temp", "cache")),
        "temp_kb": round(plan.taken_bytes("temp", "cache") / KIB),
        "cc_versions": len(plan.taken("version")) if versions else None,
        "cc_mb": round(plan.taken_bytes("version") / MIB) if versions else None,
        "worktrees": len(plan.taken("worktree")) if worktrees else None,
        "worktree_bytes": plan.taken_bytes("worktree") if worktrees else None,
        "disk_bytes": plan.taken_bytes(),
        "lower_bound": is_lower_bound(plan),
    }


def is_lower_bound(plan: Plan) -> bool:
    return "worktrees" not in plan.steps or bool(plan.problems) or any(item.is_lower_bound for item in plan.taken())


def receipt_line(plan: Plan, dry_run: bool) -> str:
    """Callers parse this line, so its form is fixed."""
    figures = totals(plan)
    kept = [item for item in plan.items if item.decision == KEEP]
    keepers = sum(item.kind == "pidfile" and item.reason.startswith(LIVE_KEEPER) for item in kept)
    return (
        f"heimdall-gc{' (dry-run)' if dry_run else ''}: freed {figures['worktrees'] or 0} worktree(s),"
        f" {len(plan.taken('pidfile'))} orphan pidfile(s) (kept {keepers} live keeper(s)),"
        f" {figures['temp_files']} temp file(s) ~{figures['temp_kb']}KB,"
        f" {len(plan.taken('marker'))} stop-hook marker(s),"
        f" {sum(item.decision == SHORTEN for item in plan.taken('log'))} log(s) rotated,"
        f" {figures['cc_versions'] or 0} retired claude version(s) ~{figures['cc_mb'] or 0}MB"
        f" (kept {sum(item.kind == 'version' for item in kept)} in use)"
    )


def decision_line(item: Item) -> str:
    name = os.path.basename(item.path) if item.kind == "version" else item.path
    size = f", {'at least ' if item.is_lower_bound else ''}{format_size(item.size_bytes)}" if item.size_bytes else ""
    step = f". Next: {item.next_step}" if item.next_step else ""
    return f"{item.decision} {name} ({item.kind}{size}): {item.reason}{step}"


def show(plan: Plan, dry_run: bool, quiet: bool, each: bool = True) -> None:
    """Decisions go to stderr and the receipt to stdout. Failures are shown even when quiet."""
    kinds = () if quiet else ("worktree",)  # Its reason or its restore command is always worth a line.
    shown = (item for item in plan.items if item.decision == FAILED or item.kind in kinds or (each and not quiet))
    output.warn(*map(decision_line, shown), *plan.problems)
    if not quiet:
        output.say(receipt_line(plan, dry_run))


def document(plan: Plan, skipped: str | None = None) -> dict[str, object]:
    items = [
        {
            "kind": item.kind,
            "path": item.path,
            "bytes": item.size_bytes,
            "decision": item.decision,
            "reason": item.reason,
            "next_step": item.next_step,
            "lower_bound": item.is_lower_bound,
        }
        for item in plan.items
    ]
    return {"skipped": skipped, "reclaim": totals(plan), "items": items, "problems": plan.problems}

"""The collector's plan or receipt as JSON, as decision lines and as the one-line receipt."""

from __future__ import annotations

import os

from heimdall.base.units import KIB, MIB, format_size
from heimdall.cli.views import output
from heimdall.reclaim.kinds import KINDS, Kind, in_running_order
from heimdall.reclaim.plan import FAILED, KEEP, LIVE_OWNER, SHORTEN, WAITING, Item, Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


def figures(plan: Plan, kinds: list[Kind]) -> dict[str, int]:
    """For these kinds together, by the names that their rows use."""
    names = {kind.name for kind in kinds}
    count = size_bytes = shortened = kept = live = 0
    for item in [item for item in plan.items if item.kind in names]:
        if item.decision == KEEP:
            kept += 1
            live += item.cause == LIVE_OWNER
        elif item.decision != FAILED:
            count += 1
            size_bytes += item.size_bytes or 0
            shortened += item.decision == SHORTEN
    sizes = {"bytes": size_bytes, "kb": round(size_bytes / KIB), "mb": round(size_bytes / MIB)}
    return {"count": count, "shortened": shortened, "kept": kept, "live": live, **sizes}


def grouped(kinds: list[Kind], label: Callable[[Kind], str]) -> dict[str, list[Kind]]:
    return {name: [kind for kind in kinds if label(kind) == name] for name in map(label, kinds) if name}


def totals(plan: Plan) -> dict[str, int | bool | None]:
    """The `reclaim` section. What a quick run did not measure is null."""
    disk_bytes = plan.taken_bytes()
    section: dict[str, int | bool | None] = {"disk_mb": -(-disk_bytes // MIB)}
    # Callers match the first keys as text, so those keep their order.
    for kind in sorted(in_running_order(), key=lambda kind: kind.step.joins_any):
        if (keys := _json_keys(kind)) and keys[0][0] not in section:
            found = figures(plan, [other for other in KINDS if _json_keys(other) == keys])
            is_measured = kind.step.is_quick or kind.step.name in plan.steps
            section |= {key: found[figure] if is_measured else None for key, figure in keys}
    return section | {"disk_bytes": disk_bytes, "lower_bound": is_lower_bound(plan), "held_bytes": plan.held_bytes()}


def _json_keys(kind: Kind) -> tuple[tuple[str, str], ...]:
    return ((f"{kind.name}s", "count"), (f"{kind.name}_bytes", "bytes")) if kind.json_keys is None else kind.json_keys


def is_lower_bound(plan: Plan) -> bool:
    left_out = any(kind.step.is_bulky and kind.step.name not in plan.steps for kind in KINDS)
    return left_out or bool(plan.problems) or any(item.is_lower_bound for item in plan.taken())


def receipt_line(plan: Plan, dry_run: bool) -> str:
    named = [kind for kind in KINDS if kind.is_always_in_receipt or figures(plan, [kind])["count"]]
    phrases = grouped(named, lambda kind: f"{{count}} {kind.noun}(s)" if kind.phrase is None else kind.phrase)
    freed = ", ".join(phrase.format_map(figures(plan, kinds)) for phrase, kinds in phrases.items())
    if held_bytes := plan.held_bytes():
        freed += f"; {format_size(plan.taken_bytes())} freed, {format_size(held_bytes)} held for undo"
    return f"heimdall-gc{' (dry-run)' if dry_run else ''}: freed {freed}"


def decision_lines(items: Iterable[Item]) -> list[str]:
    by_name = {kind.name for kind in KINDS if kind.is_shown_by_name}
    lines = []
    for kind, path, size_bytes, decision, reason, _, next_step, is_at_least, _, held_bytes in items:
        name = os.path.basename(path) if kind in by_name else path
        size = f", {'at least ' if is_at_least else ''}{format_size(size_bytes)}" if size_bytes else ""
        size += f", {format_size(held_bytes)} held for undo" if held_bytes else ""
        step = f". Next: {next_step}" if next_step else ""
        lines.append(f"{decision} {name} ({kind}{size}): {reason}{step}")
    return lines


def show(plan: Plan, dry_run: bool, quiet: bool, each: bool = True) -> None:
    """Decisions go to stderr and the receipt to stdout. Failures are shown even when quiet."""
    listed = () if quiet else {kind.name for kind in KINDS if each or kind.is_notable}
    shown = [item for item in plan.items if (item.kind in listed and item.cause != WAITING) or item.decision == FAILED]
    output.warn(*decision_lines(shown), *plan.problems)
    if not quiet:
        output.say(receipt_line(plan, dry_run))


def item_document(item: Item) -> dict[str, object]:
    return {
        "kind": item.kind,
        "path": item.path,
        "bytes": item.size_bytes,
        "decision": item.decision,
        "reason": item.reason,
        "next_step": item.next_step,
        "lower_bound": item.is_lower_bound,
        "held_bytes": item.held_bytes,
    }


def document(plan: Plan, skipped: str | None = None) -> dict[str, object]:
    items = [item_document(item) for item in plan.items if item.cause != WAITING]
    return {"skipped": skipped, "reclaim": totals(plan), "items": items, "problems": plan.problems}

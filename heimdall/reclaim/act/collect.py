"""Carrying out the collector's plan. A failed item is reported and the rest still run."""

from __future__ import annotations

from heimdall.base.errors import HeimdallError, describe
from heimdall.reclaim.act.files import FileRemover
from heimdall.reclaim.act.interrupts import HeldInterrupts
from heimdall.reclaim.plan import FAILED, KEEP, REAP, SHORTEN, Item, Plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.logs.audit import AuditLog

_AUDIT_BATCH = 2000
_FOLDER_KINDS = ("worktree", "leftover")


def carry_out(plan: Plan, audit: AuditLog, advance: Callable[[int], None] = lambda steps: None) -> Plan:
    """The receipt: the same items, with what happened to each."""
    receipt = Plan(plan.steps, [], list(plan.problems))
    files = FileRemover()
    unlogged: list[Item] = []
    with HeldInterrupts() as interrupts:
        for item in plan.items:
            if interrupts.is_pending:
                break
            if item.decision != KEEP:
                is_folder = item.kind in _FOLDER_KINDS
                if is_folder or len(unlogged) >= _AUDIT_BATCH:
                    _log_files(unlogged, audit)
                try:
                    item = _take_folder(item, audit) if is_folder else files.take(item)
                except (OSError, HeimdallError) as error:
                    item = item._replace(decision=FAILED, reason=describe(error))
                if not is_folder:
                    unlogged.append(item)
                advance(1)
            receipt.items.append(item)
        files.close()
        _log_files(unlogged, audit)
    return receipt


def _take_folder(item: Item, audit: AuditLog) -> Item:
    from heimdall.reclaim.act.worktrees import take_leftover, take_worktree

    return take_worktree(item, audit) if item.kind == "worktree" else take_leftover(item, audit)


def _log_files(items: list[Item], audit: AuditLog) -> None:
    for decision, event in ((REAP, "deleted"), (SHORTEN, "shortened")):
        done = (item for item in items if item.decision == decision)
        audit.record_sweep(event, [item.audit_entry for item in done])
    items.clear()

"""Carrying out the collector's plan. A failed item is reported and the rest still run."""

from __future__ import annotations

import time

from heimdall.base.errors import HeimdallError, describe
from heimdall.logs.debug import debug
from heimdall.reclaim.act.files import FileRemover
from heimdall.reclaim.act.interrupts import HeldInterrupts
from heimdall.reclaim.kinds import AS_FILE, AS_WORKTREE, KINDS, Kind, load
from heimdall.reclaim.plan import FAILED, KEEP, REAP, SHORTEN, Item, Plan
from heimdall.reclaim.survey import Survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.logs.audit import AuditLog

_AUDIT_BATCH = 2000
_SURVEY_SECONDS = 1.0
_SURVEY_SHARE = 10  # On a machine where looking is slow, it may take a tenth of the time.


def carry_out(plan: Plan, audit: AuditLog, advance: Callable[[int], None] = lambda steps: None) -> Plan:
    """The receipt: the same items, with what happened to each."""
    items, collector = [], _Collector(audit)
    with HeldInterrupts() as interrupts:
        for item in plan.items:
            if interrupts.received:
                break
            if item.decision != KEEP:
                planned, item = item, collector.take(item)
                if item.decision != planned.decision:
                    debug("reclaim.recheck", kind=item.kind, path=item.path, decision=item.decision, reason=item.reason)
                advance(1)
            items.append(item)
        collector.close()
    return Plan(plan.steps, items, plan.problems + ([audit.failure] if audit.failure else []))


class _Collector:
    def __init__(self, audit: AuditLog) -> None:
        self._audit, self._files = audit, FileRemover()
        self._kinds = {kind.name: kind for kind in KINDS}
        self._rechecks: dict[str, Callable[[Item, Survey], Item]] = {}
        self._unlogged: list[Item] = []
        self._stale_at = 0.0

    def take(self, item: Item) -> Item:
        """The item as it turned out."""
        kind = self._kinds[item.kind]
        if kind.taken_as != AS_FILE or len(self._unlogged) >= _AUDIT_BATCH:
            self._log_files()
        if kind.name not in self._rechecks:
            self._rechecks[kind.name] = load(kind.recheck)
        try:
            if not kind.shares_survey or time.monotonic() >= self._stale_at:
                self._look_again()
            if kind.taken_as != AS_FILE:
                return self._take_folder(kind, item)
            item = self._files.take(item, self._rechecks[kind.name], self._survey)
        except (OSError, HeimdallError) as error:
            return item._replace(decision=FAILED, reason=describe(error))
        self._unlogged.append(item)
        return item

    def close(self) -> None:
        self._files.close()
        self._log_files()

    def _look_again(self) -> None:
        started = time.monotonic()
        self._survey = Survey(is_final=True)
        self._survey.holders  # noqa: B018  (read now, so that its cost is known)
        self._stale_at = time.monotonic() + max(_SURVEY_SECONDS, (time.monotonic() - started) * _SURVEY_SHARE)

    def _take_folder(self, kind: Kind, planned: Item) -> Item:
        from heimdall.reclaim.act.folders import take_folder, take_worktree

        item = self._rechecks[kind.name](planned, self._survey)
        take = take_worktree if kind.taken_as == AS_WORKTREE else take_folder
        return take(item, self._audit) if item.is_taken else item

    def _log_files(self) -> None:
        for decision, event in ((REAP, "deleted"), (SHORTEN, "shortened")):
            self._audit.record(event, [item.audit_entry for item in self._unlogged if item.decision == decision])
        self._unlogged.clear()

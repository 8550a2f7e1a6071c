"""Carrying out the collector's plan. A failed item is reported and the rest still run."""

from __future__ import annotations

import time

from heimdall.base.errors import HeimdallError, describe
from heimdall.base.loading import load
from heimdall.logs.debug import debug
from heimdall.reclaim.act.files import FileRemover
from heimdall.reclaim.act.interrupts import HeldInterrupts
from heimdall.reclaim.kinds import AS_FILE, AS_FOLDER, AS_HOLD, AS_WORKTREE, KINDS
from heimdall.reclaim.plan import FAILED, KEEP, REAP, SHORTEN, Item, Plan
from heimdall.reclaim.survey import Survey

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from heimdall.logs.audit import AuditLog

_TAKERS = {
    AS_FOLDER: "heimdall.reclaim.act.folders:take_folder",
    AS_WORKTREE: "heimdall.reclaim.act.worktrees:take_worktree",
    AS_HOLD: "heimdall.reclaim.act.restore:take_hold",
}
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
            if (planned := item.decision) != KEEP:
                item = collector.take(item)
                if item.decision != planned:
                    debug("reclaim.recheck", kind=item.kind, path=item.path, decision=item.decision, reason=item.reason)
                advance(1)
            items.append(item)
        collector.close()
    return Plan(plan.steps, items, plan.problems + ([audit.failure] if audit.failure else []))


class _Collector:
    def __init__(self, audit: AuditLog) -> None:
        self._audit, self._files = audit, FileRemover()
        self._kind_name = ""
        self._unlogged: list[Item] = []
        self._stale_at = 0.0

    def take(self, item: Item) -> Item:
        """The item as it turned out."""
        if item.kind != self._kind_name:
            self._turn_to(item.kind)
        if len(self._unlogged) >= _AUDIT_BATCH:
            self._log_files()
        try:
            if not self._shares_survey or time.monotonic() >= self._stale_at:
                self._look_again()
            if self._taken_as != AS_FILE:
                return self._take_folder(item)
            item = self._files.take(item, self._recheck, self._survey)
        except (OSError, HeimdallError) as error:
            return item._replace(decision=FAILED, reason=describe(error))
        self._unlogged.append(item)
        return item

    def close(self) -> None:
        self._files.close()
        self._log_files()

    def _turn_to(self, name: str) -> None:
        self._log_files()
        kind = next(kind for kind in KINDS if kind.name == name)
        self._kind_name, self._taken_as, self._shares_survey = name, kind.taken_as, kind.shares_survey
        self._recheck: Callable[[Item, Survey], Item] = load(kind.recheck)

    def _look_again(self) -> None:
        started = time.monotonic()
        self._survey = Survey(is_final=True)
        self._survey.holders  # noqa: B018  (read now, so that its cost is known)
        self._stale_at = time.monotonic() + max(_SURVEY_SECONDS, (time.monotonic() - started) * _SURVEY_SHARE)

    def _take_folder(self, planned: Item) -> Item:
        item = self._recheck(planned, self._survey)
        take: Callable[[Item, AuditLog], Item] = load(_TAKERS[self._taken_as])
        return take(item, self._audit) if item.is_taken else item

    def _log_files(self) -> None:
        for decision, event in ((REAP, "deleted"), (SHORTEN, "shortened")):
            self._audit.record(event, [item.audit_entry for item in self._unlogged if item.decision == decision])
        self._unlogged.clear()

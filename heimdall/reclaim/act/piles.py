"""Freeing piles. Each is judged again, and then only the very files of that judgement go."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress

from heimdall.base.errors import HeimdallError, describe
from heimdall.logs.audit import AuditLog
from heimdall.reclaim.act.interrupts import HeldInterrupts
from heimdall.reclaim.folders import open_folder
from heimdall.reclaim.piles.choice import Choice, Listing, objection_now
from heimdall.reclaim.piles.sizing import look_again
from heimdall.reclaim.piles.walk import Walk
from heimdall.reclaim.plan import FAILED, Item
from heimdall.reclaim.survey import Survey
from heimdall.reclaim.tally import BLOCK_BYTES, freed_by


def free_piles(choices: list[Choice], audit: AuditLog, advance: Callable[[int], None]) -> list[Item]:
    """What happened to each. An interrupt waits for the pile in hand: half a cache may be worse than none."""
    items = []
    with HeldInterrupts() as interrupts:
        for choice in choices:
            if interrupts.received:
                break
            try:
                items.append(_free(choice, audit, advance))
            except (OSError, HeimdallError) as error:
                items.append(choice.item._replace(decision=FAILED, size_bytes=0, reason=describe(error)))
    return items


def _free(choice: Choice, audit: AuditLog, advance: Callable[[int], None]) -> Item:
    item, survey = choice.item._replace(size_bytes=0), Survey(is_final=True)
    if (found := look_again(choice.pile, survey)) is None:
        return item.kept("it is no longer there")
    if objection := objection_now(choice, found[0]):
        return item.kept(objection)
    remover = _Remover(found[1], Listing(choice), survey)
    remover.run(advance)
    item = item._replace(size_bytes=remover.freed_bytes)
    if remover.files:
        audit.record("deleted", [{**item.audit_entry, "files": remover.files}])
    return item._replace(decision=FAILED, reason=f"not all of it went: {remover.failure}") if remover.failure else item


class _Remover:
    """Works through a descriptor of each folder, so swapping one for a symlink redirects nothing."""

    def __init__(self, walk: Walk, listing: Listing, survey: Survey) -> None:
        self._walk, self._listing, self._survey = walk, listing, survey
        self.files = self.freed_bytes = 0
        self.failure: str | None = None

    def run(self, advance: Callable[[int], None]) -> None:
        place = self._walk.place
        drops_folders = stat.S_ISDIR(self._walk.info.st_mode) and place.loses_its_folders
        for folder, names in reversed((self._walk.names or {}).items()):
            try:
                if names:
                    self._unlink_in(folder, names)
                if drops_folders:
                    self._drop(folder)
            except FileNotFoundError:
                pass
            except OSError as error:
                self.failure = self.failure or describe(error)
            advance(len(names))

    def _unlink_in(self, folder: str, names: list[str]) -> None:
        descriptor = open_folder(folder)
        try:
            self._make_writable(descriptor, folder)
            for name in names:
                with suppress(FileNotFoundError):
                    info = os.lstat(name, dir_fd=descriptor)
                    if self._listing.has(info) and not self._survey.use_of(f"{folder}/{name}"):
                        os.unlink(name, dir_fd=descriptor)
                        self.files += 1
                        self.freed_bytes += freed_by(info)
        finally:
            os.close(descriptor)

    def _drop(self, folder: str) -> None:
        """If it is empty."""
        parent, name = os.path.split(folder)
        descriptor = open_folder(parent)
        try:
            self._make_writable(descriptor, parent)
            size_bytes = os.lstat(name, dir_fd=descriptor).st_blocks * BLOCK_BYTES
            with suppress(OSError):
                os.rmdir(name, dir_fd=descriptor)
                self.freed_bytes += size_bytes
        finally:
            os.close(descriptor)

    def _make_writable(self, descriptor: int, folder: str) -> None:
        """Some tools make their folders read-only. One around the pile is not ours to change."""
        mode = os.fstat(descriptor).st_mode
        if not mode & stat.S_IWUSR and len(folder) >= len(self._walk.place.path):
            os.fchmod(descriptor, stat.S_IMODE(mode) | stat.S_IWUSR)

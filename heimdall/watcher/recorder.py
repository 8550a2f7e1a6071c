"""Writing the flight record. It writes when something has changed, and waits for the disk only when memory is short."""

import os
import time

from heimdall.base.secrets import mask_command
from heimdall.base.text import shorten
from heimdall.base.units import MIB
from heimdall.gate.queue.tickets import COMMAND_WIDTH
from heimdall.health.flight.samples import Holder, Sample, append_sample, this_era
from heimdall.system.disks import read_volumes
from heimdall.system.processes.source import platform_source

_MOST_HOLDERS, _MOST_STRANGERS = 8, 3
_LEAST_CHANGE_BYTES = 8 * MIB
_SHORT_SECONDS, _QUIET_SECONDS = 3.0, 300.0
_STRANGERS_SECONDS, _VOLUMES_SECONDS = 30.0, 60.0


class Recorder:
    """Its methods run on a worker."""

    def __init__(self) -> None:
        self._era = this_era()
        self._written: Sample | None = None
        self._skipped: Sample | None = None
        self._disks: list[str] = []
        self._folders: set[str] = set()
        self._strangers: dict[int, str] = {}
        self._disks_due = self._strangers_due = 0.0

    def note(self, sample: Sample, watched_pids: set[int]) -> None:
        holders = sample.holders + (self._large_strangers(sample, watched_pids) if sample.is_short else [])
        holders = sorted(holders, key=lambda holder: -holder.size_bytes)[:_MOST_HOLDERS]
        sample = sample._replace(holders=holders, disks=self._free_bytes({holder.folder for holder in holders}))
        last, skipped = self._written, self._skipped
        has_changed = last is None or _has_changed(last, sample)
        if (
            last
            and not has_changed
            and abs(sample.time - last.time) < (_SHORT_SECONDS if last.is_short else _QUIET_SECONDS)
        ):
            self._skipped = sample
            return
        self._written, self._skipped = sample, None
        if skipped and has_changed:
            append_sample(self._era, skipped)  # It shows when the change began.
        append_sample(self._era, sample, is_durable=has_changed and (sample.is_short or bool(last and last.is_short)))

    def close(self) -> None:
        """A record that ends with no session in it was not cut off."""
        if last := self._written:
            append_sample(self._era, last._replace(time=time.time(), sessions=[], holders=[]), is_durable=last.is_short)

    def _free_bytes(self, folders: set[str]) -> dict[str, int]:
        folders = {folder for folder in folders if folder.startswith("/")}
        if time.monotonic() >= self._disks_due or not folders <= self._folders:
            self._disks = [volume.path for volume in read_volumes(*folders) if volume.total_bytes]
            self._folders, self._disks_due = folders, time.monotonic() + _VOLUMES_SECONDS
        free = {}
        for disk in self._disks:
            try:
                figures = os.statvfs(disk)
            except OSError:
                continue
            free[disk] = figures.f_bavail * figures.f_frsize
        return free

    def _large_strangers(self, sample: Sample, watched_pids: set[int]) -> list[Holder]:
        """Only where agents and their jobs do not explain the shortage: it takes a pass over all processes."""
        source, used_bytes = platform_source(), sample.total_bytes - sample.available_bytes
        if sum(holder.size_bytes for holder in sample.holders) >= used_bytes // 2:
            return []
        if time.monotonic() >= self._strangers_due:
            self._strangers_due = time.monotonic() + _STRANGERS_SECONDS
            found = filter(None, map(source.read, set(source.pids()) - watched_pids))
            large = sorted((p.rss_bytes, p.pid) for p in found if p.rss_bytes and p.rss_bytes >= used_bytes // 20)
            commands = ((pid, mask_command(source.argv(pid) or ())) for _, pid in large[-_MOST_STRANGERS:])
            self._strangers = {pid: shorten(command, COMMAND_WIDTH) for pid, command in commands}
        sizes = ((pid, command, source.private_bytes(pid)) for pid, command in self._strangers.items())
        return [Holder(command, pid, size) for pid, command, size in sizes if size]


def _has_changed(last: Sample, now: Sample) -> bool:
    if (last.is_short, last.sessions, last.total_bytes) != (now.is_short, now.sessions, now.total_bytes):
        return True
    free = [(last.available_bytes, now.available_bytes)]
    free += [(last.disks.get(disk, 0), size) for disk, size in now.disks.items()]
    return any(abs(before - after) >= max(_LEAST_CHANGE_BYTES, after // 2000) for before, after in free)

"""Which files a session writes, for its handoff and its lessons."""

from __future__ import annotations

from heimdall.hosts.formats.events import Event, payload_path
from heimdall.hosts.formats.writes import changes_of
from heimdall.hosts.hook import trails

_MOST_FILES = 200


def note_edit(event: Event) -> None:
    if not event.writes_elsewhere:
        for change in changes_of(event)[:_MOST_FILES]:
            trails.add(trails.EDITS, event, path=payload_path(change.path, event.cwd)[:4096])

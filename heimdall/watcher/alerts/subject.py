"""What an alert is about."""

from collections.abc import Sequence

from heimdall.base.record import Record
from heimdall.watcher.channel import Announcement


class Subject(Record):
    key: str
    told: Announcement
    command: str  # with its secrets masked
    size_bytes: int
    bytes_per_second: int
    pids: Sequence[int] = ()  # its first process, and the largest others
    programs: Sequence[str] = ()

"""What the watcher has to say, kept in a file for each session or gated job until that comes for it."""

from __future__ import annotations

import os

from heimdall.base import fastjson
from heimdall.base.journal import append_lines, take_lines
from heimdall.base.record import Record
from heimdall.system.session_records import notices_box

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

FORMAT_VERSION = 1
_MAX_BYTES = 64 << 10


class Notice(Record):
    key: str  # a later text with the same key replaces one that is still unread
    subagent: str = ""
    for_agent: str = ""
    for_user: str = ""
    is_repeat: bool = False  # the user has had a message on this, so `for_user` only replaces one that is unread


def job_box(token: str) -> str:
    return notices_box("job", token)


def notices_folder() -> str:
    return os.path.dirname(job_box("any"))


def post(box: str, notice: Notice) -> None:
    append_lines(box, _line(notice), _MAX_BYTES)


def collect(box: str, unread_part: Callable[[Notice], Notice] = lambda notice: Notice("")) -> list[Notice]:
    """All that is in the box. What `unread_part` returns of each stays there."""
    found: dict[str, Notice] = {}

    def keep(lines: list[bytes]) -> bytes:
        for notice in filter(None, map(_parse, lines)):
            earlier = found.get(notice.key, Notice(""))
            for_user = notice.for_user if earlier.for_user or not notice.is_repeat else ""
            found[notice.key] = notice._replace(for_user=for_user, is_repeat=False)
        unread = map(unread_part, found.values())
        return b"".join(_line(notice) for notice in unread if notice.for_agent or notice.for_user)

    if os.access(box, os.F_OK):
        take_lines(box, _MAX_BYTES, keep)
    return list(found.values())


def _line(notice: Notice) -> bytes:
    return fastjson.dumps({"version": FORMAT_VERSION, **notice._asdict()}).encode() + b"\n"


def _parse(line: bytes) -> Notice | None:
    try:
        fields = fastjson.loads(line)
        notice = Notice._make(fields[name] for name in Notice._fields)
    except (ValueError, LookupError, TypeError):
        return None
    return notice if tuple(map(type, notice)) == (str, str, str, str, bool) else None

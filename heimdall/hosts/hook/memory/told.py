"""Reading back what the hook added to each session's context."""

import os

from heimdall.base.record import Record
from heimdall.hosts.hook import trails
from heimdall.memory import location


class Addition(Record):
    time_ns: int
    event: str
    part: str
    reason: str
    text: str


class ToldSession(Record):
    host: str
    session: str
    additions: list[Addition]


def told_sessions(store: str, most: int, session: str | None = None) -> list[ToldSession]:
    """Of those that used this store, the latest first."""
    found, real = [], os.path.realpath(store)
    for path in trails.paths_of(trails.TOLD):
        entries = trails.read(path, event=str, part=str, reason=str, text=str)
        here = {folder for folder in {entry["folder"] for entry in entries} if store_of(folder) == real}
        entries = [entry for entry in entries if entry["folder"] in here and session in (None, entry["session"])]
        if entries:
            additions = [Addition._make(entry[field] for field in Addition._fields) for entry in entries]
            found.append(ToldSession(trails.host_of(path), entries[0]["session"], additions))
    return sorted(found, key=lambda told: told.additions[-1].time_ns, reverse=True)[:most]


def store_of(folder: str) -> str:
    return os.path.realpath(location.find_store(folder))

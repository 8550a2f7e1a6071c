"""Noting what each session has started, as evidence for the day when one of those processes has outlived it."""

import time

from heimdall.health.strays.witnessed import MOST_PROCESSES, Witnessed, read_witnessed, write_witnessed
from heimdall.known import roles
from heimdall.known.commands import parse_command
from heimdall.system.processes.procfs import Procfs
from heimdall.system.processes.record import Process
from heimdall.system.processes.source import platform_source, running
from heimdall.watcher.background import Worker
from heimdall.watcher.calls import Call
from heimdall.watcher.sessions import Session

# Most processes are gone by then, and are not worth a write.
_LEAST_AGE_SECONDS = 0.5
# A host starts its servers as the session begins, and seldom later.
_BEGINNING_SECONDS, _WALK_SECONDS, _PRUNE_SECONDS = 10, 15, 60
_MOST_OF_A_SESSION = 200


class Witness:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._seen = read_witnessed()
        self._has_news = False
        self._walk_due = self._prune_due = 0.0

    def beat(self, sessions: list[Session], calls: list[Call]) -> None:
        now = time.monotonic()
        for call in (call for call in calls if call.is_sure and call.hosts):
            # One that has left the call's session may be a tmux server, or come from one of its windows.
            own = (process for process in call.members.values() if process.sid == call.session_id)
            self._note([process for process in own if process.ppid not in call.members], call.told.host, call.hosts[0])
        in_calls = {pid for call in calls for pid in call.members}
        for session in (s for s in sessions if now >= self._walk_due or now - s.began < _BEGINNING_SECONDS):
            for host in session.hosts:
                self._note(_helpers_of(host, in_calls), session.told.host, host)
        self._walk_due = now + _WALK_SECONDS if now >= self._walk_due else self._walk_due
        if self._has_news or now >= self._prune_due:
            self._write()

    def _note(self, processes: list[Process], host: str, owner: Process) -> None:
        source = platform_source()
        for process in (process for process in processes if (process.pid, process.start) not in self._seen):
            if (source.age_seconds(process) or 0) >= _LEAST_AGE_SECONDS and len(self._seen) < MOST_PROCESSES:
                entry = Witnessed(process.pid, process.start, host, owner.pid, owner.start)
                self._seen[process.pid, process.start], self._has_news = entry, True

    def _write(self) -> None:
        alive = {key: entry for key, entry in self._seen.items() if running(entry.pid, entry.start)}
        if self._has_news or len(alive) != len(self._seen):
            self._worker.do(write_witnessed, list(alive.values()))
        self._seen, self._has_news, self._prune_due = alive, False, time.monotonic() + _PRUNE_SECONDS


def _helpers_of(host: Process, in_calls: set[int]) -> list[Process]:
    """Its descendants outside tool calls. What runs under a shared program may be the user's."""
    procfs, found = Procfs(), [host]
    for parent in found:
        children = list(filter(None, map(procfs.read, set(procfs.children(parent.pid)) - in_calls)))
        role = roles.role_of(parse_command(procfs.argv(parent.pid) or ())) if children and parent is not host else None
        if role not in (roles.SHARED, roles.DAEMON) and len(found) < _MOST_OF_A_SESSION:
            found += [child for child in children if not child.has_terminal or child.sid == host.sid]
    return found[1:]

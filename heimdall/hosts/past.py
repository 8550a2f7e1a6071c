"""Bringing a project's sessions from before the install into its store."""

import os
from collections import Counter
from collections.abc import Callable
from functools import cache
from sqlite3 import Connection

from heimdall.base.errors import HeimdallError, describe
from heimdall.base.files import is_within
from heimdall.base.record import Record
from heimdall.hosts.formats.transcripts.database import messages_of, sessions_in
from heimdall.hosts.formats.transcripts.dialects import DIALECTS
from heimdall.hosts.formats.transcripts.history import PastSession, read_session, session_of
from heimdall.hosts.hook.memory.exchanges import kept_text
from heimdall.known.hosts import HOSTS, Host
from heimdall.logs.debug import debug
from heimdall.memory import clock, location, records
from heimdall.memory.intake import as_stored
from heimdall.memory.schema.text_tables import INTERACTION
from heimdall.memory.store import transaction
from heimdall.memory.upkeep.forgotten import digest_of, forgotten
from heimdall.system.mounts import answers
from heimdall.system.transcript_files import transcripts_of

# A request, its response, their tokens and their time.
_Row = tuple[str, str, int | None, str]
# A session in a database counts for this much in the progress bar.
_USUAL_BYTES = 1 << 18


class Transcript(Record):
    host: Host
    path: str
    size: int
    changed: str
    session: str = ""  # where the file is a database of many

    def read(self) -> PastSession:
        transcript_format = self.host.hooks.transcript_format
        if not self.session:
            return read_session(transcript_format, self.path)
        past = session_of(DIALECTS[transcript_format], messages_of(self.path, self.session))
        return past._replace(session=self.session)


def transcripts_for(folder: str) -> tuple[list[Transcript], list[str]]:
    """Those of the project that holds this folder, oldest first; and what could not be looked into."""
    real = os.path.realpath(folder)
    own = location.shared_store(real)

    @cache
    def belongs(other: str) -> bool:
        if not other.startswith("/") or "\0" in other or not answers(other):
            return False
        other = os.path.realpath(other)
        return location.shared_store(other) == own and bool(own or is_within(other, real))

    found = [_transcript(host, path) for host in HOSTS.values() for path, cwd in transcripts_of(host) if belongs(cwd)]
    faults = []
    for host in HOSTS.values():
        if host.folders.session_database and os.path.isfile(path := host.folder(host.folders.session_database)):
            try:
                listed = [(session, changed_ms) for session, cwd, changed_ms in sessions_in(path) if belongs(cwd)]
                found += [Transcript(host, path, _USUAL_BYTES, clock.at(ms * 10**6), session) for session, ms in listed]
            except (HeimdallError, OverflowError) as error:
                faults.append(f"{path}: {error}")
    return sorted(filter(None, found), key=lambda transcript: transcript.changed), faults


def _transcript(host: Host, path: str) -> Transcript | None:
    try:
        info = os.stat(path)
    except OSError:
        return None
    return Transcript(host, path, info.st_size, clock.at(info.st_mtime_ns))


class Import:
    """`added` counts new exchanges by host, and `known` those that the store had."""

    def __init__(self, db: Connection, waiting: list[tuple[str, str]]) -> None:
        self._db, self._waiting = db, waiting
        self._forgotten = Counter(forgotten(db))
        self.added: Counter[str] = Counter()
        self.known = 0
        self.sessions: list[str] = []
        self.faults: list[str] = []

    def run(self, transcripts: list[Transcript], advance: Callable[[int], None]) -> None:
        """A session at a time, so that an interrupted run keeps what it has and other writers get their turn."""
        for transcript in transcripts:
            try:
                past = transcript.read()
                self._add(past._replace(session=records.session_name(past.session)), transcript)
            except (OSError, HeimdallError) as error:
                self.faults.append(f"{transcript.path}: {describe(error)}")
            advance(transcript.size)

    def _add(self, past: PastSession, transcript: Transcript) -> None:
        db, session = self._db, past.session
        rows = [
            (kept_text(request), kept_text(response), tokens, _time(time, transcript.changed))
            for request, response, time, tokens in past.exchanges
        ]
        with transaction(db):
            new = [row for row in self._unknown(session, rows) if not self._is_in_another_session(session, row)]
            if new and records.ensure_session(db, session, new[0][-1]):
                db.execute(
                    "UPDATE sessions SET status = 'COMPLETED', end_time = ? WHERE session_id = ?",
                    (new[-1][-1], session),
                )
            added = sum(records.add_interaction(db, session, *row) is not None for row in new)
        debug("memory.transcript", path=transcript.path, exchanges=len(rows), added=added)
        self.added[transcript.host.name] += added
        self.known += len(rows) - len(new)
        self.sessions += [session] if added else []

    def _unknown(self, session: str, rows: list[_Row]) -> list[_Row]:
        """A stored exchange stands for one row: one with its reply, or else the latest with its request."""
        if digest_of(session) in self._forgotten:
            return []
        query = f"SELECT interaction_id, {INTERACTION.texts} FROM interactions WHERE session_id = ?"
        stored = [
            (digest_of(session, as_stored(head)), body, row_id)
            for row_id, head, body in self._db.execute(query, (session,))
        ]
        replies = Counter((request, digest_of("", body)) for request, body, _ in stored)
        has_reply = {reply for _, reply in replies}
        unanswered = {request: row_id for request, body, row_id in stored if not body}
        requests = self._forgotten + Counter(request for request, _, _ in stored)
        requests.update(digest_of(session, request) for its_session, request in self._waiting if its_session == session)
        unmatched = []
        for row in reversed(rows):
            request, reply = digest_of(session, row[0]), digest_of("", row[1])
            replies[request, reply] -= 1
            if replies[request, reply] >= 0:
                requests[request] -= 1
            else:
                unmatched.append((row, request, reply))
        new = []
        for row, request, reply in unmatched:
            requests[request] -= 1
            if requests[request] < 0:
                new.append(row)
            elif row[1] and reply not in has_reply and (row_id := unanswered.pop(request, None)):
                self._db.execute(
                    "UPDATE interactions SET response = ? WHERE interaction_id = ?", (as_stored(row[1]), row_id)
                )
        return new[::-1]

    def _is_in_another_session(self, session: str, row: _Row) -> bool:
        """A forked session's transcript begins with the rows of the one that it came from."""
        query = "SELECT 1 FROM interactions WHERE timestamp = ? AND +session_id != ? AND request = ?"
        return bool(self._db.execute(query, (row[-1], session, as_stored(row[0]))).fetchall())


def _time(written: str, otherwise: str) -> str:
    try:
        return clock.normalise(written)
    except ValueError:
        return otherwise

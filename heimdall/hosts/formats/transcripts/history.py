"""The exchanges of a whole transcript."""

import os
from collections.abc import Iterable, Iterator

from heimdall.base import fastjson
from heimdall.base.files import read_bytes
from heimdall.base.record import Record
from heimdall.base.text import decode
from heimdall.hosts.formats.markup import without_added_context
from heimdall.hosts.formats.transcripts.dialects import DIALECTS, Dialect
from heimdall.hosts.formats.transcripts.rows import MOST_BYTES, at, parse_row, text_at

_MAX_DOCUMENT_BYTES = 256 << 20


class PastExchange(Record):
    request: str
    response: str
    time: str  # the prompt's, as the host wrote it
    tokens: int | None


class PastSession(Record):
    session: str
    exchanges: list[PastExchange]


class _Turn:
    def __init__(self, request: str, time: str) -> None:
        self.request, self.time, self.response = request, time, ""
        self.calls: dict[str, int] = {}


def read_session(transcript_format: str, path: str) -> PastSession:
    """Raises OSError."""
    rows = _rows_of_document(path) if path.endswith(".json") else _rows_of_lines(path)
    past = session_of(DIALECTS[transcript_format], rows)
    return past._replace(session=past.session or os.path.splitext(os.path.basename(path))[0])


def session_of(dialect: Dialect, rows: Iterable[object]) -> PastSession:
    """A sub-agent's has no exchanges, since no person typed its prompts."""
    session = ""
    turns: dict[str, _Turn] = {}
    turn: _Turn | None = None
    for number, row in enumerate(rows):
        if dialect.is_subagents(row):
            return PastSession(session, [])
        session = session or dialect.session(row)
        if request := without_added_context(dialect.prompt(row)):
            key = text_at(row, dialect.repeats_rows_by) or str(number)
            turn = turns.setdefault(key, _Turn(request, text_at(row, "timestamp")))
        elif dialect.starts_turn(row):
            turn = None
        elif turn:
            turn.response = without_added_context(dialect.reply(row)) or turn.response
            call, tokens = dialect.usage(row)
            if tokens:
                turn.calls[str(call or number)] = tokens
    found = [
        PastExchange(one.request, one.response, one.time, sum(one.calls.values()) or None)
        for one in turns.values()
        # A slash command with no reply was for the host alone.
        if one.response or not one.request.startswith("/")
    ]
    return PastSession(session, found)


def _rows_of_lines(path: str) -> Iterator[object]:
    """A line past the limit comes in pieces, none of which is a row."""
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        while line := file.readline(MOST_BYTES):
            if row := parse_row(line):
                yield row


def _rows_of_document(path: str) -> list[object]:
    """Older releases of Gemini CLI keep a session as one object."""
    try:
        document = fastjson.loads(decode(read_bytes(path, _MAX_DOCUMENT_BYTES)))
    except ValueError:
        return []
    return [document, *messages] if isinstance(messages := at(document, "messages"), list) else []

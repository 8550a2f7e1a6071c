"""Core memory: a session's few named working notes. What does not fit, or outlives the session, becomes an insight."""

from sqlite3 import Connection

from heimdall.base.errors import HeimdallError
from heimdall.base.record import Record
from heimdall.memory import clock, records
from heimdall.memory.intake import MAX_TEXT_CHARS, clean_name, clean_value
from heimdall.memory.schema.text_tables import NOT_RETIRED
from heimdall.memory.store import transaction

BUDGET_CHARS = 2000
PAGED_CATEGORY = "core"
PAGED_IMPACT = 0.5


class CoreNote(Record):
    session_id: str
    name: str
    value: str
    updated_at: str

    @property
    def size(self) -> int:
        return len(self.name) + len(self.value)


def notes(db: Connection, session_id: str | None = None) -> list[CoreNote]:
    """One session's notes, or everyone's, newest first."""
    where, values = ("", []) if session_id is None else ("WHERE session_id = ?", [records.session_name(session_id)])
    rows = db.execute(
        f"SELECT session_id, name, value, updated_at FROM core_notes {where} ORDER BY updated_at DESC, rowid DESC",
        values,
    )
    return [CoreNote(*row) for row in rows]


def set_note(db: Connection, session_id: str, name: str, value: str) -> list[str]:
    """Returns the names of the notes that were paged out to make room."""
    session_id, name = records.session_name(session_id), clean_name(name, "the note's name")
    value = clean_value(name, value)
    if not value.strip():
        raise HeimdallError("the note is empty; use `core drop` to remove one")
    with transaction(db):
        records.ensure_session(db, session_id)
        return write_note(db, CoreNote(session_id, name, value, clock.now()))


def drop_note(db: Connection, session_id: str, name: str) -> None:
    with transaction(db):
        if not _delete(db, records.session_name(session_id), clean_name(name, "the note's name")):
            raise HeimdallError(f"session {session_id} has no core note named {name}")


def write_note(db: Connection, written: CoreNote) -> list[str]:
    """Pages out the oldest notes. One that could never fit goes alone, without pushing the others out."""
    db.execute("INSERT OR REPLACE INTO core_notes VALUES (?, ?, ?, ?)", written)
    used, paged = 0, []
    for note in notes(db, written.session_id):
        used += note.size if note.size <= BUDGET_CHARS else 0
        if max(used, note.size) > BUDGET_CHARS:
            _page_out(db, note)
            paged.append(note.name)
    return paged


def flush(db: Connection, session_id: str) -> int:
    held = notes(db, session_id)
    for note in reversed(held):
        _page_out(db, note)
    return len(held)


def was_paged_out(db: Connection, note: CoreNote) -> bool:
    found = db.execute(
        "SELECT 1 FROM insights WHERE category = ? AND +session_id = ? AND insight_text = ?",
        (PAGED_CATEGORY, note.session_id, _as_insight(note)),
    )
    return found.fetchone() is not None


def _page_out(db: Connection, note: CoreNote) -> None:
    """The insight supersedes the one that an earlier value of the note became."""
    prefix, text = f"{note.name}: ", _as_insight(note)
    earlier_id, earlier_text = db.execute(
        "SELECT max(insight_id), insight_text FROM insights WHERE category = ? AND +session_id = ? "
        f"AND substr(insight_text, 1, ?) = ? AND insight_id {NOT_RETIRED}",
        (PAGED_CATEGORY, note.session_id, len(prefix), prefix),
    ).fetchone()
    if text != earlier_text:
        records.add_insight(db, note.session_id, PAGED_CATEGORY, text, PAGED_IMPACT, earlier_id)
    _delete(db, note.session_id, note.name)


def _as_insight(note: CoreNote) -> str:
    text = f"{note.name}: {note.value}"
    return text if len(text) <= MAX_TEXT_CHARS else note.value


def _delete(db: Connection, session_id: str, name: str) -> bool:
    return bool(db.execute("DELETE FROM core_notes WHERE session_id = ? AND name = ?", (session_id, name)).rowcount)

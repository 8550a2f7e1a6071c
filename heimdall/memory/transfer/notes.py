"""Mirroring a folder of Markdown notes as insights."""

import os
from collections import Counter
from collections.abc import Iterable
from sqlite3 import Connection

from heimdall.base.files import is_within
from heimdall.base.record import Record
from heimdall.memory import clock, records
from heimdall.memory.intake import clean_name, clean_text, storable
from heimdall.memory.schema.text_tables import INSIGHT
from heimdall.memory.store import find_id, transaction
from heimdall.memory.upkeep.forgetting import Eraser

SESSION = "notes"
DEFAULT_CATEGORY = "note"


class NoteText(Record):
    path: str
    category: str
    text: str


def note_text(path: str, name: str | None, description: str | None, note_type: str | None, body: str) -> NoteText:
    """The name and description make the first line, which search weighs most. An empty file has no text."""
    title = name or os.path.splitext(os.path.basename(path))[0]
    heading = f"{title}: {description}" if description else title
    body = body.replace("\r\n", "\n").replace("\r", "\n").strip()
    text = f"{heading}\n{body}".strip() if name or description or body else ""
    return NoteText(
        storable(path), clean_name(note_type or DEFAULT_CATEGORY, f"the type in {path}"), clean_text(text, path)
    )


def import_notes(db: Connection, folder: str, notes: Iterable[NoteText]) -> Counter[str]:
    """All or nothing. Counts the notes as added, updated or unchanged, and as retired those whose file is gone."""
    with transaction(db):
        present = {note.path: note for note in notes if note.text}
        known = [path for (path,) in db.execute("SELECT path FROM imported_notes")]
        gone = [path for path in known if path not in present and is_within(path, storable(folder))]
        return update_notes(db, present.values(), gone)


def update_notes(db: Connection, notes: Iterable[NoteText], gone: Iterable[str]) -> Counter[str]:
    """Inside the caller's transaction."""
    outcomes: Counter[str] = Counter()
    known: dict[str, int] = dict(
        db.execute("SELECT path, insight_id FROM imported_notes JOIN insights USING (insight_id)")
    )
    unfiled = _insights_without_a_file(db)
    for note in notes:
        outcomes[_mirror(db, note, known.get(note.path) or unfiled.pop(note.text, None))] += 1
    for path in gone:
        # A note that has only moved is filed under its new path by now.
        if insight_id := find_id(db, "SELECT insight_id FROM imported_notes WHERE path = ?", path):
            outcomes["retired"] += records.retire(db, insight_id, None)
    return outcomes


def _insights_without_a_file(db: Connection) -> dict[str, int]:
    """By text, the insights whose note has moved or is on another machine. A note with that text takes one over."""
    rows = db.execute(
        "SELECT insight_text, insight_id, path FROM insights LEFT JOIN imported_notes USING (insight_id) "
        "WHERE session_id = ?",
        (SESSION,),
    )
    return {text: insight_id for text, insight_id, path in rows if not (path and os.path.exists(path))}


def _mirror(db: Connection, note: NoteText, insight_id: int | None) -> str:
    outcome = "unchanged"
    if insight_id is None:
        insight_id, outcome = records.add_insight(db, SESSION, note.category, note.text), "added"
    elif db.execute(
        "UPDATE insights SET category = :category, insight_text = :text, timestamp = :now "
        "WHERE insight_id = :id AND (category != :category OR insight_text != :text)",
        {"category": note.category, "text": note.text, "now": clock.now(), "id": insight_id},
    ).rowcount:
        Eraser(db).facts_of(INSIGHT, [insight_id])
        outcome = "updated"
    if db.execute(
        "DELETE FROM retired_insights WHERE insight_id = ? AND superseded_by IS NULL", (insight_id,)
    ).rowcount:
        outcome = "updated"
    db.execute("INSERT OR REPLACE INTO imported_notes VALUES (?, ?)", (note.path, insight_id))
    return outcome

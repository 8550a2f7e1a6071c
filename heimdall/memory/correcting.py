"""Putting new words in the place of an insight's."""

from sqlite3 import Connection

from heimdall.memory import records
from heimdall.memory.schema.text_tables import INSIGHT, LESSON_CATEGORY
from heimdall.memory.search import hits
from heimdall.memory.store import transaction
from heimdall.settings import DEFAULT_SESSION


def correct(db: Connection, insight_id: int, text: str) -> int:
    """Returns the new insight, which has the old one's category and impact. For a lesson, `text` is the fix."""
    with transaction(db):
        records.require_current(db, insight_id)
        old = hits.load(db, INSIGHT, insight_id)
        category, impact = str(old.details["category"]), hits.impact_of(old.details["impact_score"])
        if category == LESSON_CATEGORY and text.strip():
            from heimdall.memory.lessons.keeping import with_fix

            text = with_fix(old.text, text)
        return records.add_insight(db, DEFAULT_SESSION, category, text, impact, insight_id)

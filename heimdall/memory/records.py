"""Writing sessions, interactions, insights and preferences."""

import math
from sqlite3 import Connection

from heimdall.base.errors import HeimdallError
from heimdall.memory import clock
from heimdall.memory.intake import MAX_INTEGER, clean_name, clean_text, clean_value
from heimdall.memory.schema.text_tables import BY_HAND, DEFAULT_IMPACT, INFERRED, INSIGHT, INTERACTION
from heimdall.memory.search import index
from heimdall.memory.store import find_id, insert, transaction

CATEGORIES = ("architecture", "standards", "sre", "security", "performance", "governance", "debugging")
# The plus keeps SQLite from reading a whole session by that column's index.
_SAME_INTERACTION = (
    "SELECT interaction_id FROM interactions WHERE timestamp = ? AND +session_id = ? AND request = ? AND response = ?"
)


def session_name(session_id: str) -> str:
    return clean_name(session_id, "the session id")


def ensure_session(db: Connection, session_id: str, start_time: str | None = None) -> bool:
    """Start the session unless it is known. Returns whether it is new."""
    added = db.execute(
        "INSERT OR IGNORE INTO sessions (session_id, start_time, status) VALUES (?, ?, 'ACTIVE')",
        (session_id, start_time or clock.now()),
    )
    return bool(added.rowcount)


def start_session(db: Connection, session_id: str) -> None:
    """Starting a session again keeps its rows and its first start time."""
    session_id = session_name(session_id)
    with transaction(db):
        if not ensure_session(db, session_id):
            db.execute("UPDATE sessions SET status = 'ACTIVE', end_time = NULL WHERE session_id = ?", (session_id,))


def add_interaction(
    db: Connection, session_id: str, request: str, response: str, tokens: int | None = 0, when: str | None = None
) -> int | None:
    """Returns the row's id, or None when it was nothing but recalled text. With `when`, a repeat adds nothing."""
    session_id = session_name(session_id)
    if tokens is not None and not 0 <= tokens <= MAX_INTEGER:
        raise HeimdallError(f"the token count {tokens} is out of range")
    texts = clean_text(request, "the request"), clean_text(response, "the response")
    if (request or response) and not any(texts):
        return None
    with transaction(db):
        if when and (held := find_id(db, _SAME_INTERACTION, when, session_id, *texts)):
            return held
        ensure_session(db, session_id)
        row_id = insert(
            db,
            "INSERT INTO interactions (session_id, timestamp, request, response, tokens_used) VALUES (?, ?, ?, ?, ?)",
            (session_id, when or clock.now(), *texts, tokens),
        )
        index.update(db, INTERACTION, [row_id])
    return row_id


def add_insight(
    db: Connection,
    session_id: str,
    category: str,
    text: str,
    impact: float = DEFAULT_IMPACT,
    supersedes: int | None = None,
) -> int:
    session_id, category = session_name(session_id), clean_name(category, "the category")
    if not math.isfinite(impact):
        raise HeimdallError(f"the score must be a finite number, not {impact}")
    cleaned = clean_text(text, "the insight")
    if not cleaned.strip():
        raise HeimdallError("the insight holds only recalled text" if text.strip() else "the insight is empty")
    with transaction(db):
        if supersedes is not None:
            require_current(db, supersedes)
        ensure_session(db, session_id)
        row_id = insert(
            db,
            "INSERT INTO insights (session_id, timestamp, category, insight_text, impact_score) VALUES (?, ?, ?, ?, ?)",
            (session_id, clock.now(), category, cleaned, impact),
        )
        if supersedes is not None:
            retire(db, supersedes, row_id)
        index.update(db, INSIGHT, [row_id])
    return row_id


def supersede(db: Connection, old_id: int, new_id: int) -> None:
    if old_id == new_id:
        raise HeimdallError("an insight cannot supersede itself")
    with transaction(db):
        require_current(db, old_id)
        require_current(db, new_id)
        retire(db, old_id, new_id)


def retire_current(db: Connection, insight_id: int) -> None:
    with transaction(db):
        require_current(db, insight_id)
        retire(db, insight_id, None)


def retire(db: Connection, insight_id: int, superseded_by: int | None, when: str | None = None) -> bool:
    """Returns whether the insight was current."""
    values = (insight_id, superseded_by, when or clock.now())
    return bool(db.execute("INSERT OR IGNORE INTO retired_insights VALUES (?, ?, ?)", values).rowcount)


def require_current(db: Connection, insight_id: int) -> None:
    found = db.execute(
        "SELECT retired_at, superseded_by FROM insights LEFT JOIN retired_insights USING (insight_id) "
        "WHERE insight_id = ?",
        (min(insight_id, MAX_INTEGER),),
    ).fetchone()
    if found is None:
        raise HeimdallError(f"there is no insight {insight_id}; nothing was stored")
    if found[0]:
        successor = f"; insight {found[1]} replaced it" if found[1] else ""
        raise HeimdallError(f"insight {insight_id} is already retired, so nothing was stored{successor}")


def set_preference(db: Connection, key: str, value: str) -> tuple[str, str]:
    """Returns the key and value as stored."""
    key = clean_name(key, "the key")
    value = clean_value(key, value)
    with transaction(db):
        write_preference(db, key, value, BY_HAND, clock.now())
    return key, value


def write_preference(db: Connection, key: str, value: str, source: str | None, when: str) -> None:
    db.execute(
        "INSERT INTO user_preferences (key, value, source, updated_at) VALUES (?, ?, ?, ?) ON CONFLICT (key) "
        "DO UPDATE SET value = excluded.value, source = excluded.source, updated_at = excluded.updated_at",
        (key, value, source, when),
    )
    db.execute("DELETE FROM preference_origins WHERE key = ?", (key,))


def offer_preference(db: Connection, key: str, value: str, source: str | None, when: str) -> bool:
    """Store a preference unless the one there outranks it: manual beats inferred, and then newer beats older."""
    held = db.execute("SELECT value, source, updated_at FROM user_preferences WHERE key = ?", (key,)).fetchone()
    if held:
        held_rank, rank = (not is_inferred(held[1]), held[2]), (not is_inferred(source), when)
        if held_rank > rank or (held[0] == value and held_rank[0] == rank[0]):
            return False
    write_preference(db, key, value, source, when)
    return True


def inferred_from(session_id: str) -> str:
    return f"{INFERRED}:{session_id}"


def is_inferred(source: str | None) -> bool:
    return (source or "").startswith(INFERRED)

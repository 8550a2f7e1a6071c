"""Storing an event's text when the hook's own folder is full or read-only."""

from heimdall.hosts.hook.deadline import LOCK_WAIT_SECONDS
from heimdall.hosts.hook.memory.turns import Row
from heimdall.memory.privacy.tracked import store_for_prompts
from heimdall.memory.records import add_interaction
from heimdall.memory.store import open_store, transaction

_LAST = "SELECT request, response FROM interactions WHERE session_id = ? ORDER BY interaction_id DESC LIMIT 1"


def log_alone(session: str, row: Row) -> None:
    """With no state to tell a repeated event by, text that the session's last row has already is taken for one."""
    with open_store(store_for_prompts(row.store), create=True, timeout=LOCK_WAIT_SECONDS) as db, transaction(db):
        request, response = db.execute(_LAST, (session,)).fetchone() or ("", "")
        if response != row.response or (row.request and request != row.request):
            add_interaction(db, session, row.request, row.response, None)

"""Preferences that hold in every project. They have a store of their own, in Heimdall's folder."""

import os

from heimdall import settings

_LOCK_WAIT_SECONDS = 1.0


def global_store() -> str:
    return settings.home_path("global.db")


def global_preferences() -> tuple[tuple[str, str], ...]:
    """Keys and values, the newest first."""
    if not os.path.exists(store := global_store()):
        return ()
    from heimdall.memory.store import open_store

    with open_store(store, timeout=_LOCK_WAIT_SECONDS) as db:
        return tuple(db.execute("SELECT key, value FROM user_preferences ORDER BY updated_at DESC"))

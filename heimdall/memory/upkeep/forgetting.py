"""Removing a row or a session, with everything that was derived from it."""

from collections import Counter
from sqlite3 import Connection

from heimdall.base.errors import HeimdallError
from heimdall.base.text import whole_number
from heimdall.memory.intake import MAX_INTEGER, storable
from heimdall.memory.records import inferred_from
from heimdall.memory.schema.text_tables import BY_NAME, INSIGHT, INTERACTION, IS_INFERRED, KINDS, Kind, id_list

_UNCONNECTED = (
    "NOT EXISTS (SELECT 1 FROM relationships WHERE source_id = entity_id) "
    "AND NOT EXISTS (SELECT 1 FROM relationships WHERE target_id = entity_id)"
)
_UNCITED = "NOT EXISTS (SELECT 1 FROM citations WHERE citations.rel_id = relationships.rel_id)"


def id_in(what: str, key: str) -> int | None:
    """None for what is known by its name."""
    if what in ("session", "preference", "entity"):
        return None
    if (row_id := whole_number(key.removeprefix("#"))) is None or row_id > MAX_INTEGER:
        raise HeimdallError(f"{key!r} is not an id; `recall` and `query-graph` show ids")
    return row_id


def remove(db: Connection, what: str, key: str) -> Counter[str]:
    """Remove one thing, inside the caller's transaction. Returns how many rows of each kind went."""
    eraser = Eraser(db)
    if (row_id := id_in(what, key)) is None:
        {"session": eraser.session, "preference": eraser.preference, "entity": eraser.entity}[what](storable(key))
    elif what in BY_NAME:
        eraser.row(BY_NAME[what], row_id)
    else:
        eraser.edges(f"rel_id = {row_id}")
    return +eraser.removed


class Eraser:
    """Deletes inside the caller's transaction, and keeps count."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self.removed: Counter[str] = Counter()

    def session(self, session_id: str) -> None:
        for kind in KINDS:
            self._rows(kind, self._ids(f"SELECT {kind.key} FROM {kind.table} WHERE session_id = ?", session_id))
        self._uncite("session_id = ?", session_id)
        self.edges(f"session_id = ? AND {_UNCITED}", session_id)
        self._delete("entity", f"entities WHERE session_id = ? AND {_UNCONNECTED}", session_id)
        # What is left of the session's graph is also stated elsewhere, and passes to a session that states it.
        self._db.execute(
            "UPDATE relationships SET session_id = "
            "(SELECT session_id FROM citations WHERE citations.rel_id = relationships.rel_id) WHERE session_id = ?",
            (session_id,),
        )
        self._db.execute(
            "UPDATE entities SET session_id = "
            "(SELECT session_id FROM relationships WHERE source_id = entity_id OR target_id = entity_id) "
            "WHERE session_id = ?",
            (session_id,),
        )
        self._preferences("source = ?", inferred_from(session_id))
        self._delete("core", "core_notes WHERE session_id = ?", session_id)
        self._delete("session", "sessions WHERE session_id = ?", session_id)

    def row(self, kind: Kind, row_id: int) -> None:
        found = self._db.execute(
            f"SELECT session_id, lower({kind.head} || ' ' || {kind.body}) FROM {kind.table} WHERE {kind.key} = ?",
            (row_id,),
        ).fetchone()
        if found:
            self._rows(kind, [row_id])
            self._uncited_traces(*found)

    def facts_of(self, kind: Kind, row_ids: list[int]) -> None:
        """Withdraw what these rows state. An edge that another row also states stays."""
        self._uncite(f"kind = '{kind.name}' AND row_id IN ({id_list(row_ids)})")

    def preference(self, key: str) -> None:
        self._preferences("key = ?", key)

    def entity(self, name: str) -> None:
        ids = id_list(self._ids("SELECT entity_id FROM entities WHERE name = ? COLLATE NOCASE", name))
        self.edges(f"source_id IN ({ids}) OR target_id IN ({ids})")
        self._delete("entity", f"entities WHERE entity_id IN ({ids})")

    def edges(self, condition: str, *values: str) -> None:
        """The edges that meet the condition, and the entities that only they connected."""
        rel_ids = self._ids(f"SELECT rel_id FROM relationships WHERE {condition}", *values)
        chosen = f"WHERE rel_id IN ({id_list(rel_ids)})"
        ends = self._ids(
            f"SELECT source_id FROM relationships {chosen} UNION SELECT target_id FROM relationships {chosen}"
        )
        self._db.execute(f"DELETE FROM citations {chosen}")
        self._delete("relationship", f"relationships {chosen}")
        self._delete("entity", f"entities WHERE entity_id IN ({id_list(ends)}) AND {_UNCONNECTED}")

    def _rows(self, kind: Kind, row_ids: list[int]) -> None:
        ids = id_list(row_ids)
        self.facts_of(kind, row_ids)
        if kind is INTERACTION:
            origins = f"SELECT key FROM preference_origins WHERE interaction_id IN ({ids})"
            self._preferences(f"{IS_INFERRED} AND key IN ({origins})")
            self._db.execute(f"DELETE FROM preference_origins WHERE interaction_id IN ({ids})")
        if kind is INSIGHT:
            self._close_history_over(ids)
            self._db.execute(f"DELETE FROM imported_notes WHERE insight_id IN ({ids})")
        self._delete(kind.name, f"{kind.table} WHERE {kind.key} IN ({ids})")

    def _close_history_over(self, ids: str) -> None:
        """What a forgotten insight superseded passes to its successor, or is current again if it had none."""
        for insight_id in self._ids(
            f"SELECT DISTINCT superseded_by FROM retired_insights WHERE superseded_by IN ({ids})"
        ):
            own = self._db.execute("SELECT superseded_by FROM retired_insights WHERE insight_id = ?", (insight_id,))
            if successor := own.fetchone():
                self._db.execute(
                    "UPDATE retired_insights SET superseded_by = ? WHERE superseded_by = ?", (*successor, insight_id)
                )
        self._db.execute(f"DELETE FROM retired_insights WHERE insight_id IN ({ids}) OR superseded_by IN ({ids})")

    def _uncited_traces(self, session_id: str, lowered_text: str) -> None:
        """The stand-alone script cites nothing, and copies whole clauses into names. Find those by their text."""
        ids = id_list(self._ids("SELECT entity_id FROM entities WHERE instr(?, lower(name))", lowered_text))
        self.edges(f"source_id IN ({ids}) AND target_id IN ({ids}) AND session_id = ? AND {_UNCITED}", session_id)
        self._delete("entity", f"entities WHERE entity_id IN ({ids}) AND session_id = ? AND {_UNCONNECTED}", session_id)
        self._preferences(
            "source = ? AND instr(?, lower(replace(value, 'NEVER: ', ''))) "
            "AND key NOT IN (SELECT key FROM preference_origins)",
            inferred_from(session_id),
            lowered_text,
        )

    def _uncite(self, condition: str, *values: str) -> None:
        cited = id_list(self._ids(f"SELECT DISTINCT rel_id FROM citations WHERE {condition}", *values))
        self._db.execute(f"DELETE FROM citations WHERE {condition}", values)
        self.edges(f"rel_id IN ({cited}) AND {_UNCITED}")

    def _preferences(self, condition: str, *values: str) -> None:
        self._delete("preference", f"user_preferences WHERE {condition}", *values)
        self._db.execute("DELETE FROM preference_origins WHERE key NOT IN (SELECT key FROM user_preferences)")

    def _delete(self, noun: str, rows: str, *values: str) -> None:
        self.removed[noun] += self._db.execute(f"DELETE FROM {rows}", values).rowcount

    def _ids(self, query: str, *values: str) -> list[int]:
        return [row[0] for row in self._db.execute(query, values)]

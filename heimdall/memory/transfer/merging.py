"""Merging a checked import file into a store, in one transaction."""

from collections import Counter
from collections.abc import Callable
from sqlite3 import Connection

from heimdall.memory import clock, core, records
from heimdall.memory.graph.write import Source, cite, ensure_entity, find_edge, find_entity
from heimdall.memory.schema.text_tables import BY_NAME
from heimdall.memory.store import find_id, transaction
from heimdall.memory.transfer.duplicates import Duplicates
from heimdall.memory.transfer.layout import COLUMNS, ID_COLUMNS, TABLES, Row
from heimdall.memory.transfer.reading import Spool, Staged

# A larger id is not kept, since SQLite stops inserting for good once a table has held the largest there is.
_LARGEST_KEPT_ID = 2**53
_CACHE_KIB = 16 << 10
_INSERTS = {
    kind: f"INSERT OR IGNORE INTO {TABLES[kind].name} ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
    for kind, columns in COLUMNS.items()
}


class Merge:
    """`added` and `known` count lines by kind. `kept_preferences` names those where this store's value won."""

    def __init__(self, db: Connection, staged: Staged, advance: Callable[[int], None]) -> None:
        self._db, self._staged, self._advance = db, staged, advance
        self._now = clock.now()
        self._last_session: str | None = None
        self._duplicates = Duplicates(db)
        self._retirements = Spool()
        self._had_entities = self._entities_have_ids = False
        self.added: Counter[str] = Counter()
        self.known: Counter[str] = Counter()
        self.kept_preferences: list[str] = []

    def run(self) -> None:
        """Once for a connection. New rows are left queued for the index, which would hold the lock far longer."""
        db = self._db
        db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        db.execute("CREATE TEMP TABLE new_ids (kind, old_id, new_id, PRIMARY KEY (kind, old_id)) WITHOUT ROWID")
        with transaction(db):
            [(self._had_entities,)] = db.execute("SELECT EXISTS (SELECT 1 FROM entities)")
            for kind, spool in self._staged.rows.items():
                # Rows that need a new id come last, so as not to take the id of a later line.
                waiting = Spool()
                for row in spool.drain():
                    if not self._place(kind, row, keep_id=True):
                        waiting.add(row)
                for row in waiting.drain():
                    self._place(kind, row, keep_id=False)
            for row in self._retirements.drain():
                records.retire(db, row["id"], self.new_id("insight", row["superseded_by"]), row["retired_at"])

    def _place(self, kind: str, row: Row, keep_id: bool) -> bool:
        """False if the row is new and `keep_id` cannot be honoured."""
        if kind == "session":
            started = row | {"start_time": row["start_time"] or self._now}
            is_new = bool(self._db.execute(_INSERTS[kind], started).rowcount)
        elif kind == "core":
            is_new = self._place_core_note(row)
        else:
            if kind == "relationship":
                row = row | {end: self._our_entity(row, end) for end in ("source_id", "target_id")}
            known_id = self._find(kind, row)
            row_id = self._insert(kind, row, keep_id) if known_id is None else known_id
            if row_id is None:
                return False
            is_new = self._link(kind, row, row_id, known_id is None)
        (self.added if is_new else self.known)[kind] += 1
        self._advance(1)
        return True

    def _find(self, kind: str, row: Row) -> int | None:
        if kind in BY_NAME:
            return self._duplicates.claim(BY_NAME[kind], row)
        if kind == "relationship":
            return find_edge(self._db, row["source_id"], row["predicate"], row["target_id"])
        if kind == "preference":
            return find_id(self._db, "SELECT pref_id FROM user_preferences WHERE key = ?", row["key"])
        # The stand-alone script keeps `Redis` and `redis` apart, and so does a copy of its store.
        query = "SELECT entity_id FROM entities WHERE name = ? COLLATE NOCASE AND name = ?"
        exact = find_id(self._db, query, row["name"], row["name"])
        return find_entity(self._db, row["name"]) if exact is None and self._had_entities else exact

    def _insert(self, kind: str, row: Row, keep_id: bool) -> int | None:
        row_id = row[ID_COLUMNS[kind]] if keep_id else None
        if keep_id and not 0 < (row_id or 0) <= _LARGEST_KEPT_ID:
            return None
        time_column = "updated_at" if kind == "preference" else "timestamp"
        when = row[time_column] or self._now
        inserted = self._db.execute(_INSERTS[kind], row | {ID_COLUMNS[kind]: row_id, time_column: when})
        if not inserted.rowcount:
            return None
        if "session_id" in row:
            self._ensure_session(row["session_id"], when)
        return inserted.lastrowid

    def _link(self, kind: str, row: Row, row_id: int, is_new: bool) -> bool:
        """Record what refers to the row and what it refers to. Returns whether the line added anything."""
        if (old_id := row[ID_COLUMNS[kind]]) is not None:
            self._db.execute("INSERT OR IGNORE INTO new_ids VALUES (?, ?, ?)", (kind, old_id, row_id))
            self._entities_have_ids |= kind == "entity"
        if kind == "insight" and (row["retired_at"] or row["superseded_by"]):
            self._retirements.add(
                {"id": row_id, "superseded_by": row["superseded_by"], "retired_at": row["retired_at"]}
            )
        elif kind == "relationship":
            for source in row["sources"] or ():
                self._cite(row_id, Source(*source))
        elif kind == "preference":
            is_new = is_new or self._replace_preference(row)
            if is_new and (origin := self.new_id("interaction", row["interaction_id"])):
                self._db.execute("INSERT OR REPLACE INTO preference_origins VALUES (?, ?)", (row["key"], origin))
        return is_new

    def _replace_preference(self, row: Row) -> bool:
        """One that was set by hand here is never replaced."""
        value, source = self._db.execute(
            "SELECT value, source FROM user_preferences WHERE key = ?", (row["key"],)
        ).fetchone()
        offered = row["key"], row["value"], row["source"], row["updated_at"] or self._now
        if records.is_inferred(source) and records.offer_preference(self._db, *offered):
            return True
        if value != row["value"]:
            self.kept_preferences.append(row["key"])
        return False

    def _place_core_note(self, row: Row) -> bool:
        note = core.CoreNote(row["session_id"], row["name"], row["value"], row["updated_at"] or self._now)
        held = next((held for held in core.notes(self._db, note.session_id) if held.name == note.name), None)
        is_outranked = held and (held.value == note.value or held.updated_at > note.updated_at)
        if is_outranked or core.was_paged_out(self._db, note):
            return False
        self._ensure_session(note.session_id, note.updated_at)
        core.write_note(self._db, note)
        return True

    def _our_entity(self, row: Row, end: str) -> int:
        given = row[end]
        if isinstance(given, str):
            entity_id, is_new = ensure_entity(self._db, given, "concept", row["session_id"], self._now)
            self.added["entity"] += is_new
            return entity_id
        if self._entities_have_ids:
            found = self.new_id("entity", given)
        else:  # A file that numbers no entity can only mean this store's.
            found = find_id(self._db, "SELECT entity_id FROM entities WHERE entity_id = ?", given)
        if found is None:
            raise self._staged.bad_line(row["line"], f"`{end}` is {given}, and there is no such entity")
        return found

    def _cite(self, rel_id: int, source: Source) -> None:
        """A row that is not in the file cannot be cited: its id means another row here."""
        row_id = self.new_id(source.kind, source.id) if source.kind in BY_NAME else source.id
        if row_id is not None:
            self._ensure_session(source.session_id, self._now)
            cite(self._db, rel_id, source._replace(id=row_id))

    def _ensure_session(self, session_id: str, when: str) -> None:
        if session_id != self._last_session:
            self.added["session"] += records.ensure_session(self._db, session_id, when)
            self._last_session = session_id

    def new_id(self, kind: str, old_id: int | None) -> int | None:
        return find_id(self._db, "SELECT new_id FROM new_ids WHERE kind = ? AND old_id = ?", kind, old_id)

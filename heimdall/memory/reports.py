"""What the store holds: counts, preferences and recent rows."""

from sqlite3 import Connection

from heimdall.base.record import Record
from heimdall.memory import clock
from heimdall.memory.schema.text_tables import INSIGHT, INTERACTION, NOT_RETIRED
from heimdall.memory.search import hits
from heimdall.memory.store import transaction

TOP_INSIGHTS = 5
RECENT_INTERACTIONS = 20

_COUNTED = {
    "sessions": "sessions",
    "active_sessions": "sessions WHERE status = 'ACTIVE'",
    "interactions": "interactions",
    "insights": "insights",
    "retired_insights": "retired_insights",
    "entities": "entities",
    "relationships": "relationships",
    "preferences": "user_preferences",
    "core_notes": "core_notes",
}


class Preference(Record):
    key: str
    value: str
    source: str | None
    updated_at: str


class Stats(Record):
    counts: dict[str, int]
    categories: dict[str, int]
    entity_types: dict[str, int]
    top_insights: list[hits.Hit]


class Recent(Record):
    insights: list[hits.Hit]
    interactions: list[hits.Hit]
    more_interactions: bool


def preferences(db: Connection) -> list[Preference]:
    rows = db.execute("SELECT key, value, source, updated_at FROM user_preferences ORDER BY updated_at DESC")
    return [Preference(*row) for row in rows]


def stats(db: Connection) -> Stats:
    with transaction(db, write=False):
        top = db.execute(
            f"SELECT insight_id FROM insights WHERE +insight_id {NOT_RETIRED} "
            f"ORDER BY impact_score DESC, insight_id DESC LIMIT {TOP_INSIGHTS}"
        )
        insights = [hits.load(db, INSIGHT, row_id) for (row_id,) in top]
        counts = {name: db.execute(f"SELECT count(*) FROM {rows}").fetchone()[0] for name, rows in _COUNTED.items()}
        return Stats(counts, _tally(db, "insights", "category"), _tally(db, "entities", "type"), insights)


def recent(db: Connection, hours: float) -> Recent:
    since = (clock.ago(hours * 3600),)
    with transaction(db, write=False):
        insights = db.execute(
            f"SELECT insight_id FROM insights WHERE timestamp >= ? AND +insight_id {NOT_RETIRED} "
            "ORDER BY +impact_score DESC, timestamp DESC",
            since,
        )
        interactions = db.execute(
            "SELECT interaction_id FROM interactions WHERE timestamp >= ? "
            f"ORDER BY timestamp DESC LIMIT {RECENT_INTERACTIONS + 1}",
            since,
        ).fetchall()
        return Recent(
            [hits.load(db, INSIGHT, row_id) for (row_id,) in insights],
            [hits.load(db, INTERACTION, row_id) for (row_id,) in interactions[:RECENT_INTERACTIONS]],
            len(interactions) > RECENT_INTERACTIONS,
        )


def _tally(db: Connection, table: str, column: str) -> dict[str, int]:
    """By value in lower case, most first. The inner grouping is the one that an index can serve."""
    spellings = f"SELECT {column} AS value, count(*) AS number FROM {table} GROUP BY 1"
    return dict(db.execute(f"SELECT lower(value), sum(number) FROM ({spellings}) GROUP BY 1 ORDER BY 2 DESC, 1"))

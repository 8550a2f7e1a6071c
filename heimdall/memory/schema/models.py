"""The schema. `python -m heimdall.memory.schema.models` prints `ddl.py`, the SQL that makes a store.

The first six tables are those of the stand-alone script `memory_agent.py`, column for column, so it can still write
to a store. What Heimdall knows beyond them is in tables of its own.
"""

import textwrap

from sqlalchemy import REAL, Index, Text, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable
from sqlmodel import Field, SQLModel

from heimdall.memory.schema.text_tables import BY_HAND, DEFAULT_IMPACT

_NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
_KEYED_BY_VALUE = {"sqlite_with_rowid": False}


class Session(SQLModel, table=True):
    __tablename__ = "sessions"

    session_id: str = Field(primary_key=True, sa_type=Text)
    start_time: str = Field(sa_type=Text)
    end_time: str | None = Field(default=None, sa_type=Text)
    status: str = Field(sa_type=Text)


class Interaction(SQLModel, table=True):
    __tablename__ = "interactions"
    __table_args__ = (
        Index("idx_interactions_session", "session_id"),
        Index("idx_interactions_timestamp", "timestamp"),
        _NEVER_REUSE_IDS,
    )

    interaction_id: int | None = Field(default=None, primary_key=True)
    session_id: str = Field(foreign_key="sessions.session_id", sa_type=Text)
    timestamp: str = Field(sa_type=Text)
    request: str = Field(sa_type=Text)
    response: str = Field(sa_type=Text)
    tokens_used: int | None = None


class Insight(SQLModel, table=True):
    __tablename__ = "insights"
    __table_args__ = (
        Index("idx_insights_category", "category"),
        Index("idx_insights_impact", "impact_score"),
        Index("idx_insights_session", "session_id"),
        Index("idx_insights_timestamp", "timestamp"),
        _NEVER_REUSE_IDS,
    )

    insight_id: int | None = Field(default=None, primary_key=True)
    session_id: str = Field(foreign_key="sessions.session_id", sa_type=Text)
    timestamp: str = Field(sa_type=Text)
    category: str = Field(sa_type=Text)
    insight_text: str = Field(sa_type=Text)
    impact_score: float | None = Field(
        default=DEFAULT_IMPACT, sa_type=REAL, sa_column_kwargs={"server_default": text(str(DEFAULT_IMPACT))}
    )


class Entity(SQLModel, table=True):
    __tablename__ = "entities"
    __table_args__ = (Index("idx_entities_any_case", text("name COLLATE NOCASE")), _NEVER_REUSE_IDS)

    entity_id: int | None = Field(default=None, primary_key=True)
    session_id: str = Field(foreign_key="sessions.session_id", sa_type=Text)
    name: str = Field(sa_type=Text)
    type: str = Field(sa_type=Text)
    timestamp: str = Field(sa_type=Text)


class Relationship(SQLModel, table=True):
    __tablename__ = "relationships"
    __table_args__ = (
        Index("idx_graph_source", "source_id"),
        Index("idx_graph_target", "target_id"),
        Index("idx_graph_edge", "source_id", "target_id", "predicate"),
        _NEVER_REUSE_IDS,
    )

    rel_id: int | None = Field(default=None, primary_key=True)
    source_id: int = Field(foreign_key="entities.entity_id")
    target_id: int = Field(foreign_key="entities.entity_id")
    predicate: str = Field(sa_type=Text)
    session_id: str = Field(foreign_key="sessions.session_id", sa_type=Text)
    timestamp: str = Field(sa_type=Text)


class Preference(SQLModel, table=True):
    __tablename__ = "user_preferences"
    __table_args__ = _NEVER_REUSE_IDS

    pref_id: int | None = Field(default=None, primary_key=True)
    key: str = Field(unique=True, sa_type=Text)
    value: str = Field(sa_type=Text)
    source: str | None = Field(default=BY_HAND, sa_type=Text, sa_column_kwargs={"server_default": BY_HAND})
    updated_at: str = Field(sa_type=Text)


class CoreNote(SQLModel, table=True):
    __tablename__ = "core_notes"

    session_id: str = Field(primary_key=True, foreign_key="sessions.session_id", sa_type=Text)
    name: str = Field(primary_key=True, sa_type=Text)
    value: str = Field(sa_type=Text)
    updated_at: str = Field(sa_type=Text)


class RetiredInsight(SQLModel, table=True):
    """History: an insight that another one replaced, or whose note file is gone."""

    __tablename__ = "retired_insights"

    insight_id: int = Field(primary_key=True)
    superseded_by: int | None = None
    retired_at: str = Field(sa_type=Text)


class Citation(SQLModel, table=True):
    """Where an edge was stated. `kind` is insight, interaction, pruned (an interaction since dropped) or manual."""

    __tablename__ = "citations"
    __table_args__ = (Index("idx_citations_row", "kind", "row_id"), _KEYED_BY_VALUE)

    rel_id: int = Field(primary_key=True)
    kind: str = Field(primary_key=True, sa_type=Text)
    row_id: int = Field(primary_key=True)
    session_id: str = Field(primary_key=True, sa_type=Text)


class PreferenceOrigin(SQLModel, table=True):
    """The request that a preference was taken from."""

    __tablename__ = "preference_origins"

    key: str = Field(primary_key=True, sa_type=Text)
    interaction_id: int


class ImportedNote(SQLModel, table=True):
    __tablename__ = "imported_notes"

    path: str = Field(primary_key=True, sa_type=Text)
    insight_id: int = Field(unique=True)


class Unconsolidated(SQLModel, table=True):
    """Rows that graph extraction has yet to read."""

    __tablename__ = "unconsolidated"
    __table_args__ = _KEYED_BY_VALUE

    session_id: str = Field(primary_key=True, sa_type=Text)
    kind: str = Field(primary_key=True, sa_type=Text)
    row_id: int = Field(primary_key=True)


class Unindexed(SQLModel, table=True):
    """Rows added, changed or deleted since the search index last saw them."""

    __tablename__ = "unindexed"
    __table_args__ = _KEYED_BY_VALUE

    kind: str = Field(primary_key=True, sa_type=Text)
    row_id: int = Field(primary_key=True)


class SearchWord(SQLModel, table=True):
    """Distinct words with their index terms, so that a substring is found without reading every row."""

    __tablename__ = "search_words"
    __table_args__ = _KEYED_BY_VALUE

    kind: str = Field(primary_key=True, sa_type=Text)
    term: str = Field(primary_key=True, sa_type=Text)
    word: str = Field(primary_key=True, sa_type=Text)


class SearchTotal(SQLModel, table=True):
    """The size of one index, which ranking needs and counting would take too long to give."""

    __tablename__ = "search_totals"

    kind: str = Field(primary_key=True, sa_type=Text)
    row_count: int
    term_count: int


TABLES = SQLModel.metadata.tables


def ddl_module() -> str:
    """The source of `ddl.py`."""
    dialect = sqlite.dialect()
    statements = []
    for defined in TABLES.values():
        statements.append(CreateTable(defined, if_not_exists=True).compile(dialect=dialect))
        for index in sorted(defined.indexes, key=lambda index: str(index.name)):
            statements.append(CreateIndex(index, if_not_exists=True).compile(dialect=dialect))
    script = ";\n".join(textwrap.fill(" ".join(str(sql).split()), 116, subsequent_indent="    ") for sql in statements)
    heading = "Generated from models.py, so that making a store need not import SQLModel. Do not edit."
    return f'"""{heading}"""\n\nTABLES = """\n{script}\n"""\n'


if __name__ == "__main__":
    print(ddl_module(), end="")

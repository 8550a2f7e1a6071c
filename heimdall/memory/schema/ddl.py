"""Generated from models.py, so that making a store need not import SQLModel. Do not edit."""

TABLES = """
CREATE TABLE IF NOT EXISTS sessions ( session_id TEXT NOT NULL, start_time TEXT NOT NULL, end_time TEXT, status TEXT
    NOT NULL, PRIMARY KEY (session_id) );
CREATE TABLE IF NOT EXISTS interactions ( interaction_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, session_id TEXT
    NOT NULL, timestamp TEXT NOT NULL, request TEXT NOT NULL, response TEXT NOT NULL, tokens_used INTEGER, FOREIGN
    KEY(session_id) REFERENCES sessions (session_id) );
CREATE INDEX IF NOT EXISTS idx_interactions_session ON interactions (session_id);
CREATE INDEX IF NOT EXISTS idx_interactions_timestamp ON interactions (timestamp);
CREATE TABLE IF NOT EXISTS insights ( insight_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT
    NULL, timestamp TEXT NOT NULL, category TEXT NOT NULL, insight_text TEXT NOT NULL, impact_score REAL DEFAULT
    (1.0), FOREIGN KEY(session_id) REFERENCES sessions (session_id) );
CREATE INDEX IF NOT EXISTS idx_insights_category ON insights (category);
CREATE INDEX IF NOT EXISTS idx_insights_impact ON insights (impact_score);
CREATE INDEX IF NOT EXISTS idx_insights_session ON insights (session_id);
CREATE INDEX IF NOT EXISTS idx_insights_timestamp ON insights (timestamp);
CREATE TABLE IF NOT EXISTS entities ( entity_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT
    NULL, name TEXT NOT NULL, type TEXT NOT NULL, timestamp TEXT NOT NULL, FOREIGN KEY(session_id) REFERENCES
    sessions (session_id) );
CREATE INDEX IF NOT EXISTS idx_entities_any_case ON entities (name COLLATE NOCASE);
CREATE TABLE IF NOT EXISTS relationships ( rel_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, source_id INTEGER NOT
    NULL, target_id INTEGER NOT NULL, predicate TEXT NOT NULL, session_id TEXT NOT NULL, timestamp TEXT NOT NULL,
    FOREIGN KEY(source_id) REFERENCES entities (entity_id), FOREIGN KEY(target_id) REFERENCES entities (entity_id),
    FOREIGN KEY(session_id) REFERENCES sessions (session_id) );
CREATE INDEX IF NOT EXISTS idx_graph_edge ON relationships (source_id, target_id, predicate);
CREATE INDEX IF NOT EXISTS idx_graph_source ON relationships (source_id);
CREATE INDEX IF NOT EXISTS idx_graph_target ON relationships (target_id);
CREATE TABLE IF NOT EXISTS user_preferences ( pref_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, "key" TEXT NOT
    NULL, value TEXT NOT NULL, source TEXT DEFAULT 'manual', updated_at TEXT NOT NULL, UNIQUE ("key") );
CREATE TABLE IF NOT EXISTS core_notes ( session_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
    updated_at TEXT NOT NULL, PRIMARY KEY (session_id, name), FOREIGN KEY(session_id) REFERENCES sessions
    (session_id) );
CREATE TABLE IF NOT EXISTS retired_insights ( insight_id INTEGER NOT NULL, superseded_by INTEGER, retired_at TEXT
    NOT NULL, PRIMARY KEY (insight_id) );
CREATE TABLE IF NOT EXISTS citations ( rel_id INTEGER NOT NULL, kind TEXT NOT NULL, row_id INTEGER NOT NULL,
    session_id TEXT NOT NULL, PRIMARY KEY (rel_id, kind, row_id, session_id) ) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS idx_citations_row ON citations (kind, row_id);
CREATE TABLE IF NOT EXISTS preference_origins ( "key" TEXT NOT NULL, interaction_id INTEGER NOT NULL, PRIMARY KEY
    ("key") );
CREATE TABLE IF NOT EXISTS imported_notes ( path TEXT NOT NULL, insight_id INTEGER NOT NULL, PRIMARY KEY (path),
    UNIQUE (insight_id) );
CREATE TABLE IF NOT EXISTS unconsolidated ( session_id TEXT NOT NULL, kind TEXT NOT NULL, row_id INTEGER NOT NULL,
    PRIMARY KEY (session_id, kind, row_id) ) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS unindexed ( kind TEXT NOT NULL, row_id INTEGER NOT NULL, PRIMARY KEY (kind, row_id) )
    WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS search_words ( kind TEXT NOT NULL, term TEXT NOT NULL, word TEXT NOT NULL, PRIMARY KEY
    (kind, term, word) ) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS search_totals ( kind TEXT NOT NULL, row_count INTEGER NOT NULL, term_count INTEGER NOT
    NULL, PRIMARY KEY (kind) )
"""

-- global.db. Frozen.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE sessions ( session_id TEXT NOT NULL, start_time TEXT NOT NULL, end_time TEXT, status TEXT
    NOT NULL, PRIMARY KEY (session_id) );
CREATE TABLE interactions ( interaction_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, session_id TEXT
    NOT NULL, timestamp TEXT NOT NULL, request TEXT NOT NULL, response TEXT NOT NULL, tokens_used INTEGER, FOREIGN
    KEY(session_id) REFERENCES sessions (session_id) );
CREATE TABLE insights ( insight_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT
    NULL, timestamp TEXT NOT NULL, category TEXT NOT NULL, insight_text TEXT NOT NULL, impact_score REAL DEFAULT
    (1.0), FOREIGN KEY(session_id) REFERENCES sessions (session_id) );
CREATE TABLE entities ( entity_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT
    NULL, name TEXT NOT NULL, type TEXT NOT NULL, timestamp TEXT NOT NULL, FOREIGN KEY(session_id) REFERENCES
    sessions (session_id) );
CREATE TABLE relationships ( rel_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, source_id INTEGER NOT
    NULL, target_id INTEGER NOT NULL, predicate TEXT NOT NULL, session_id TEXT NOT NULL, timestamp TEXT NOT NULL,
    FOREIGN KEY(source_id) REFERENCES entities (entity_id), FOREIGN KEY(target_id) REFERENCES entities (entity_id),
    FOREIGN KEY(session_id) REFERENCES sessions (session_id) );
CREATE TABLE user_preferences ( pref_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, "key" TEXT NOT
    NULL, value TEXT NOT NULL, source TEXT DEFAULT 'manual', updated_at TEXT NOT NULL, UNIQUE ("key") );
INSERT INTO user_preferences VALUES(1,'units','metric','manual','2026-12-25T17:13:25.882634');
CREATE TABLE core_notes ( session_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
    updated_at TEXT NOT NULL, PRIMARY KEY (session_id, name), FOREIGN KEY(session_id) REFERENCES sessions
    (session_id) );
CREATE TABLE retired_insights ( insight_id INTEGER NOT NULL, superseded_by INTEGER, retired_at TEXT
    NOT NULL, PRIMARY KEY (insight_id) );
CREATE TABLE citations ( rel_id INTEGER NOT NULL, kind TEXT NOT NULL, row_id INTEGER NOT NULL,
    session_id TEXT NOT NULL, PRIMARY KEY (rel_id, kind, row_id, session_id) ) WITHOUT ROWID;
CREATE TABLE preference_origins ( "key" TEXT NOT NULL, interaction_id INTEGER NOT NULL, PRIMARY KEY
    ("key") );
CREATE TABLE imported_notes ( path TEXT NOT NULL, insight_id INTEGER NOT NULL, PRIMARY KEY (path),
    UNIQUE (insight_id) );
CREATE TABLE unconsolidated ( session_id TEXT NOT NULL, kind TEXT NOT NULL, row_id INTEGER NOT NULL,
    PRIMARY KEY (session_id, kind, row_id) ) WITHOUT ROWID;
CREATE TABLE unindexed ( kind TEXT NOT NULL, row_id INTEGER NOT NULL, PRIMARY KEY (kind, row_id) )
    WITHOUT ROWID;
CREATE TABLE search_words ( kind TEXT NOT NULL, term TEXT NOT NULL, word TEXT NOT NULL, PRIMARY KEY
    (kind, term, word) ) WITHOUT ROWID;
CREATE TABLE search_totals ( kind TEXT NOT NULL, row_count INTEGER NOT NULL, term_count INTEGER NOT
    NULL, PRIMARY KEY (kind) );
INSERT INTO search_totals VALUES('insight',0,0);
INSERT INTO search_totals VALUES('interaction',0,0);
PRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','insight_search','insight_search',0,'CREATE VIRTUAL TABLE insight_search USING fts5(head, body, tokenize=ascii)');
CREATE TABLE IF NOT EXISTS 'insight_search_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO insight_search_data VALUES(1,X'');
INSERT INTO insight_search_data VALUES(10,X'00000000000000');
CREATE TABLE IF NOT EXISTS 'insight_search_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS 'insight_search_content'(id INTEGER PRIMARY KEY, c0, c1);
CREATE TABLE IF NOT EXISTS 'insight_search_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
CREATE TABLE IF NOT EXISTS 'insight_search_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO insight_search_config VALUES('version',4);
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','interaction_search','interaction_search',0,'CREATE VIRTUAL TABLE interaction_search USING fts5(head, body, tokenize=ascii)');
CREATE TABLE IF NOT EXISTS 'interaction_search_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO interaction_search_data VALUES(1,X'');
INSERT INTO interaction_search_data VALUES(10,X'00000000000000');
CREATE TABLE IF NOT EXISTS 'interaction_search_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS 'interaction_search_content'(id INTEGER PRIMARY KEY, c0, c1);
CREATE TABLE IF NOT EXISTS 'interaction_search_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
CREATE TABLE IF NOT EXISTS 'interaction_search_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO interaction_search_config VALUES('version',4);
CREATE TABLE copy_log (entry INTEGER PRIMARY KEY, mark, name, row_key);
INSERT INTO copy_log VALUES(1,7379871307546417619,NULL,NULL);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('user_preferences',1);
CREATE INDEX idx_interactions_session ON interactions (session_id);
CREATE INDEX idx_interactions_timestamp ON interactions (timestamp);
CREATE INDEX idx_insights_category ON insights (category);
CREATE INDEX idx_insights_impact ON insights (impact_score);
CREATE INDEX idx_insights_session ON insights (session_id);
CREATE INDEX idx_insights_timestamp ON insights (timestamp);
CREATE INDEX idx_entities_any_case ON entities (name COLLATE NOCASE);
CREATE INDEX idx_graph_edge ON relationships (source_id, target_id, predicate);
CREATE INDEX idx_graph_source ON relationships (source_id);
CREATE INDEX idx_graph_target ON relationships (target_id);
CREATE INDEX idx_citations_row ON citations (kind, row_id);
CREATE TRIGGER insight_added AFTER INSERT ON insights BEGIN INSERT OR IGNORE INTO unindexed VALUES ('insight', new.insight_id); INSERT OR IGNORE INTO unconsolidated VALUES (new.session_id, 'insight', new.insight_id); END;
CREATE TRIGGER insight_changed AFTER UPDATE OF insight_id, insight_text, category ON insights BEGIN INSERT OR IGNORE INTO unindexed VALUES ('insight', old.insight_id); INSERT OR IGNORE INTO unindexed VALUES ('insight', new.insight_id); INSERT OR IGNORE INTO unconsolidated VALUES (new.session_id, 'insight', new.insight_id); END;
CREATE TRIGGER insight_deleted AFTER DELETE ON insights BEGIN INSERT OR IGNORE INTO unindexed VALUES ('insight', old.insight_id); DELETE FROM unconsolidated WHERE session_id = old.session_id AND kind = 'insight' AND row_id = old.insight_id; END;
CREATE TRIGGER interaction_added AFTER INSERT ON interactions BEGIN INSERT OR IGNORE INTO unindexed VALUES ('interaction', new.interaction_id); INSERT OR IGNORE INTO unconsolidated VALUES (new.session_id, 'interaction', new.interaction_id); END;
CREATE TRIGGER interaction_changed AFTER UPDATE OF interaction_id, request, response ON interactions BEGIN INSERT OR IGNORE INTO unindexed VALUES ('interaction', old.interaction_id); INSERT OR IGNORE INTO unindexed VALUES ('interaction', new.interaction_id); INSERT OR IGNORE INTO unconsolidated VALUES (new.session_id, 'interaction', new.interaction_id); END;
CREATE TRIGGER interaction_deleted AFTER DELETE ON interactions BEGIN INSERT OR IGNORE INTO unindexed VALUES ('interaction', old.interaction_id); DELETE FROM unconsolidated WHERE session_id = old.session_id AND kind = 'interaction' AND row_id = old.interaction_id; END;
CREATE TRIGGER copy_log_sessions_insert AFTER INSERT ON sessions BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'sessions', new.session_id); END;
CREATE TRIGGER copy_log_sessions_update AFTER UPDATE ON sessions BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'sessions', new.session_id); END;
CREATE TRIGGER copy_log_user_preferences_insert AFTER INSERT ON user_preferences BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'user_preferences', new.key); END;
CREATE TRIGGER copy_log_user_preferences_update AFTER UPDATE ON user_preferences BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'user_preferences', new.key); END;
CREATE TRIGGER copy_log_core_notes_insert AFTER INSERT ON core_notes BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'core_notes', new.session_id); END;
CREATE TRIGGER copy_log_core_notes_update AFTER UPDATE ON core_notes BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'core_notes', new.session_id); END;
CREATE TRIGGER copy_log_core_notes_delete AFTER DELETE ON core_notes BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'core_notes', old.session_id); END;
CREATE TRIGGER copy_log_insights_insert AFTER INSERT ON insights BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'insights', new.insight_id); END;
CREATE TRIGGER copy_log_insights_update AFTER UPDATE ON insights BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'insights', new.insight_id); END;
CREATE TRIGGER copy_log_retired_insights_insert AFTER INSERT ON retired_insights BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'retired_insights', new.insight_id); END;
CREATE TRIGGER copy_log_retired_insights_update AFTER UPDATE ON retired_insights BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'retired_insights', new.insight_id); END;
CREATE TRIGGER copy_log_retired_insights_delete AFTER DELETE ON retired_insights BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'retired_insights', old.insight_id); END;
CREATE TRIGGER copy_log_entities_insert AFTER INSERT ON entities BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'entities', new.entity_id); END;
CREATE TRIGGER copy_log_entities_update AFTER UPDATE ON entities BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'entities', new.entity_id); END;
CREATE TRIGGER copy_log_entities_delete AFTER DELETE ON entities BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'entities', old.entity_id); END;
CREATE TRIGGER copy_log_relationships_insert AFTER INSERT ON relationships BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'relationships', new.rel_id); END;
CREATE TRIGGER copy_log_relationships_update AFTER UPDATE ON relationships BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'relationships', new.rel_id); END;
CREATE TRIGGER copy_log_relationships_delete AFTER DELETE ON relationships BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'relationships', old.rel_id); END;
CREATE TRIGGER copy_log_citations_insert AFTER INSERT ON citations BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'citations', new.rel_id); END;
CREATE TRIGGER copy_log_citations_update AFTER UPDATE ON citations BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'citations', new.rel_id); END;
CREATE TRIGGER copy_log_citations_delete AFTER DELETE ON citations BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'citations', old.rel_id); END;
CREATE TRIGGER copy_log_preference_origins_insert AFTER INSERT ON preference_origins BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'preference_origins', new.key); END;
CREATE TRIGGER copy_log_preference_origins_update AFTER UPDATE ON preference_origins BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'preference_origins', new.key); END;
CREATE TRIGGER copy_log_preference_origins_delete AFTER DELETE ON preference_origins BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'preference_origins', old.key); END;
CREATE TRIGGER copy_log_imported_notes_insert AFTER INSERT ON imported_notes BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'imported_notes', new.path); END;
CREATE TRIGGER copy_log_imported_notes_update AFTER UPDATE ON imported_notes BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'imported_notes', new.path); END;
CREATE TRIGGER copy_log_imported_notes_delete AFTER DELETE ON imported_notes BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'imported_notes', old.path); END;
CREATE TRIGGER copy_log_interactions_insert AFTER INSERT ON interactions BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'interactions', new.interaction_id); END;
CREATE TRIGGER copy_log_interactions_update AFTER UPDATE ON interactions BEGIN INSERT INTO copy_log VALUES (NULL, random(), 'interactions', new.interaction_id); END;
PRAGMA writable_schema=OFF;
COMMIT;
PRAGMA user_version = 1;

BEGIN TRANSACTION;
CREATE TABLE citations ( rel_id INTEGER, kind TEXT, row_id INTEGER,
    session_id TEXT, PRIMARY KEY (rel_id, kind, row_id, session_id) ) WITHOUT ROWID;
INSERT INTO "citations" VALUES(2,'insight',4,'s');
INSERT INTO "citations" VALUES(3,'insight',5,'s');
INSERT INTO "citations" VALUES(4,'manual',0,'s');
CREATE TABLE copy_position (entry, mark);
INSERT INTO "copy_position" VALUES(1,6305388992091082863);
CREATE TABLE copy_unfilled (name, after, upto);
CREATE TABLE core_notes ( session_id TEXT, name TEXT, value TEXT,
    updated_at TEXT, PRIMARY KEY (session_id, name), FOREIGN KEY(session_id) REFERENCES sessions
    (session_id) );
INSERT INTO "core_notes" VALUES('s','goal','Ship it','2026-12-25T05:31:56.682003');
CREATE TABLE entities ( entity_id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT
    NULL, name TEXT, type TEXT, timestamp TEXT, FOREIGN KEY(session_id) REFERENCES
    sessions (session_id) );
INSERT INTO "entities" VALUES(1,'old','Our old Quokka gateway','concept','2025-01-02T04:00:00');
INSERT INTO "entities" VALUES(2,'old','Wombat tokens','concept','2025-01-02T04:00:00');
INSERT INTO "entities" VALUES(3,'s','Billing API','concept','2026-12-25T05:31:55.957786');
INSERT INTO "entities" VALUES(4,'s','Redis','concept','2026-12-25T05:31:55.957786');
INSERT INTO "entities" VALUES(5,'s','Valkey','concept','2026-12-25T05:31:56.040478');
INSERT INTO "entities" VALUES(6,'s','Launch','concept','2026-12-25T05:31:56.557693');
CREATE TABLE imported_notes ( path TEXT, insight_id INTEGER, PRIMARY KEY (path),
    UNIQUE (insight_id) );
CREATE TABLE insights ( insight_id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT
    NULL, timestamp TEXT, category TEXT, insight_text TEXT, impact_score REAL DEFAULT
    (1.0), FOREIGN KEY(session_id) REFERENCES sessions (session_id) );
INSERT INTO "insights" VALUES(1,'old','2025-01-02T03:06:00','SRE','Terraform state is locked during applies',4.5);
INSERT INTO "insights" VALUES(3,'old','2025-01-02T03:07:00','Gotcha','Le café needs a résumé',NULL);
INSERT INTO "insights" VALUES(4,'s','2026-12-25T05:31:55.957786','architecture','Billing API uses Redis.',2.0);
INSERT INTO "insights" VALUES(5,'s','2026-12-25T05:31:56.040478','architecture','Billing API uses Valkey. See parseHTTPResponse and 数据库',3.0);
CREATE TABLE interactions ( interaction_id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT
   , timestamp TEXT, request TEXT, response TEXT, tokens_used INTEGER, FOREIGN
    KEY(session_id) REFERENCES sessions (session_id) );
INSERT INTO "interactions" VALUES(1,'old','2025-01-02T03:05:00','Our old Quokka gateway requires Wombat tokens','Noted.',NULL);
INSERT INTO "interactions" VALUES(2,'s','2026-12-25T05:31:56.105040','Always use pnpm.','Noted',7);
CREATE TABLE preference_origins ( "key" TEXT, interaction_id INTEGER, PRIMARY KEY
    ("key") );
INSERT INTO "preference_origins" VALUES('pnpm',2);
CREATE TABLE relationships ( rel_id INTEGER PRIMARY KEY AUTOINCREMENT, source_id INTEGER NOT
    NULL, target_id INTEGER, predicate TEXT, session_id TEXT, timestamp TEXT,
    FOREIGN KEY(source_id) REFERENCES entities (entity_id), FOREIGN KEY(target_id) REFERENCES entities (entity_id),
    FOREIGN KEY(session_id) REFERENCES sessions (session_id) );
INSERT INTO "relationships" VALUES(1,1,2,'requires','old','2025-01-02T04:00:00');
INSERT INTO "relationships" VALUES(2,3,4,'uses','s','2026-12-25T05:31:55.957786');
INSERT INTO "relationships" VALUES(3,3,5,'uses','s','2026-12-25T05:31:56.040478');
INSERT INTO "relationships" VALUES(4,3,6,'blocks','s','2026-12-25T05:31:56.557693');
CREATE TABLE retired_insights ( insight_id INTEGER, superseded_by INTEGER, retired_at TEXT
   , PRIMARY KEY (insight_id) );
INSERT INTO "retired_insights" VALUES(4,5,'2026-12-25T05:31:56.040632');
CREATE TABLE sessions ( session_id TEXT, start_time TEXT, end_time TEXT, status TEXT
   , PRIMARY KEY (session_id) );
INSERT INTO "sessions" VALUES('old','2025-01-02T03:04:05.000006','2025-01-02T04:00:00','COMPLETED');
INSERT INTO "sessions" VALUES('s','2026-12-25T05:31:55.957668','2026-12-25T05:31:56.161680','COMPLETED');
CREATE TABLE user_preferences ( pref_id INTEGER PRIMARY KEY AUTOINCREMENT, "key" TEXT NOT
    NULL, value TEXT, source TEXT DEFAULT 'manual', updated_at TEXT, UNIQUE ("key") );
INSERT INTO "user_preferences" VALUES(1,'pnpm','always use pnpm','auto:s','2026-12-25T05:31:56.105040');
INSERT INTO "user_preferences" VALUES(2,'editor','vim','manual','2026-12-25T05:31:56.621546');
CREATE INDEX idx_entities_any_case ON entities (name COLLATE NOCASE);
CREATE INDEX idx_graph_edge ON relationships (source_id, target_id, predicate);
CREATE INDEX idx_graph_source ON relationships (source_id);
CREATE INDEX idx_graph_target ON relationships (target_id);
CREATE INDEX idx_citations_row ON citations (kind, row_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('user_preferences',2);
INSERT INTO "sqlite_sequence" VALUES('insights',5);
INSERT INTO "sqlite_sequence" VALUES('entities',6);
INSERT INTO "sqlite_sequence" VALUES('relationships',4);
INSERT INTO "sqlite_sequence" VALUES('interactions',2);
COMMIT;
PRAGMA user_version = 1;

-- A version 1 store. Frozen.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE sessions (session_id TEXT PRIMARY KEY, start_time TEXT NOT NULL, end_time TEXT, status TEXT NOT NULL);
INSERT INTO sessions VALUES('old','2025-01-02T03:04:05.000006','2025-01-02T04:00:00','COMPLETED');
INSERT INTO sessions VALUES('s','2026-12-25T05:31:55.957668','2026-12-25T05:31:56.161680','COMPLETED');
CREATE TABLE interactions (
    interaction_id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL REFERENCES sessions,
    timestamp TEXT NOT NULL, request TEXT NOT NULL, response TEXT NOT NULL, tokens_used INTEGER
);
INSERT INTO interactions VALUES(1,'old','2025-01-02T03:05:00','Our old Quokka gateway requires Wombat tokens','Noted.',NULL);
INSERT INTO interactions VALUES(2,'s','2026-12-25T05:31:56.105040','Always use pnpm.','Noted',7);
CREATE TABLE insights (
    insight_id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL REFERENCES sessions,
    timestamp TEXT NOT NULL, category TEXT NOT NULL, insight_text TEXT NOT NULL, impact_score REAL DEFAULT 1.0
);
INSERT INTO insights VALUES(1,'old','2025-01-02T03:06:00','SRE','Terraform state is locked during applies',4.5);
INSERT INTO insights VALUES(3,'old','2025-01-02T03:07:00','Gotcha','Le café needs a résumé',NULL);
INSERT INTO insights VALUES(4,'s','2026-12-25T05:31:55.957786','architecture','Billing API uses Redis.',2.0);
INSERT INTO insights VALUES(5,'s','2026-12-25T05:31:56.040478','architecture','Billing API uses Valkey. See parseHTTPResponse and 数据库',3.0);
CREATE TABLE entities (
    entity_id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL REFERENCES sessions,
    name TEXT NOT NULL, type TEXT NOT NULL, timestamp TEXT NOT NULL
);
INSERT INTO entities VALUES(1,'old','Our old Quokka gateway','concept','2025-01-02T04:00:00');
INSERT INTO entities VALUES(2,'old','Wombat tokens','concept','2025-01-02T04:00:00');
INSERT INTO entities VALUES(3,'s','Billing API','concept','2026-12-25T05:31:55.957786');
INSERT INTO entities VALUES(4,'s','Redis','concept','2026-12-25T05:31:55.957786');
INSERT INTO entities VALUES(5,'s','Valkey','concept','2026-12-25T05:31:56.040478');
INSERT INTO entities VALUES(6,'s','Launch','concept','2026-12-25T05:31:56.557693');
CREATE TABLE relationships (
    rel_id INTEGER PRIMARY KEY AUTOINCREMENT, source_id INTEGER NOT NULL REFERENCES entities,
    target_id INTEGER NOT NULL REFERENCES entities, predicate TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions, timestamp TEXT NOT NULL
);
INSERT INTO relationships VALUES(1,1,2,'requires','old','2025-01-02T04:00:00');
INSERT INTO relationships VALUES(2,3,4,'uses','s','2026-12-25T05:31:55.957786');
INSERT INTO relationships VALUES(3,3,5,'uses','s','2026-12-25T05:31:56.040478');
INSERT INTO relationships VALUES(4,3,6,'blocks','s','2026-12-25T05:31:56.557693');
CREATE TABLE user_preferences ( pref_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, "key" TEXT NOT
    NULL, value TEXT NOT NULL, source TEXT DEFAULT 'manual', updated_at TEXT NOT NULL, UNIQUE ("key") );
INSERT INTO user_preferences VALUES(1,'pnpm','always use pnpm','auto:s','2026-12-25T05:31:56.105040');
INSERT INTO user_preferences VALUES(2,'editor','vim','manual','2026-12-25T05:31:56.621546');
CREATE TABLE core_notes ( session_id TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL,
    updated_at TEXT NOT NULL, PRIMARY KEY (session_id, name), FOREIGN KEY(session_id) REFERENCES sessions
    (session_id) );
INSERT INTO core_notes VALUES('s','goal','Ship it','2026-12-25T05:31:56.682003');
CREATE TABLE retired_insights ( insight_id INTEGER NOT NULL, superseded_by INTEGER, retired_at TEXT
    NOT NULL, PRIMARY KEY (insight_id) );
INSERT INTO retired_insights VALUES(4,5,'2026-12-25T05:31:56.040632');
CREATE TABLE citations ( rel_id INTEGER NOT NULL, kind TEXT NOT NULL, row_id INTEGER NOT NULL,
    session_id TEXT NOT NULL, PRIMARY KEY (rel_id, kind, row_id, session_id) ) WITHOUT ROWID;
INSERT INTO citations VALUES(2,'insight',4,'s');
INSERT INTO citations VALUES(3,'insight',5,'s');
INSERT INTO citations VALUES(4,'manual',0,'s');
CREATE TABLE preference_origins ( "key" TEXT NOT NULL, interaction_id INTEGER NOT NULL, PRIMARY KEY
    ("key") );
INSERT INTO preference_origins VALUES('pnpm',2);
CREATE TABLE imported_notes ( path TEXT NOT NULL, insight_id INTEGER NOT NULL, PRIMARY KEY (path),
    UNIQUE (insight_id) );
CREATE TABLE unconsolidated ( session_id TEXT NOT NULL, kind TEXT NOT NULL, row_id INTEGER NOT NULL,
    PRIMARY KEY (session_id, kind, row_id) ) WITHOUT ROWID;
INSERT INTO unconsolidated VALUES('old','insight',1);
INSERT INTO unconsolidated VALUES('old','insight',3);
INSERT INTO unconsolidated VALUES('old','interaction',1);
CREATE TABLE unindexed ( kind TEXT NOT NULL, row_id INTEGER NOT NULL, PRIMARY KEY (kind, row_id) )
    WITHOUT ROWID;
CREATE TABLE search_words ( kind TEXT NOT NULL, term TEXT NOT NULL, word TEXT NOT NULL, PRIMARY KEY
    (kind, term, word) ) WITHOUT ROWID;
INSERT INTO search_words VALUES('insight','a','a');
INSERT INTO search_words VALUES('insight','and','and');
INSERT INTO search_words VALUES('insight','api','api');
INSERT INTO search_words VALUES('insight','appli','applies');
INSERT INTO search_words VALUES('insight','architectur','architecture');
INSERT INTO search_words VALUES('insight','bill','billing');
INSERT INTO search_words VALUES('insight','cafe','cafe');
INSERT INTO search_words VALUES('insight','dure','during');
INSERT INTO search_words VALUES('insight','gotcha','gotcha');
INSERT INTO search_words VALUES('insight','is','is');
INSERT INTO search_words VALUES('insight','le','le');
INSERT INTO search_words VALUES('insight','lock','locked');
INSERT INTO search_words VALUES('insight','need','needs');
INSERT INTO search_words VALUES('insight','parsehttprespons','parsehttpresponse');
INSERT INTO search_words VALUES('insight','redi','redis');
INSERT INTO search_words VALUES('insight','resum','resume');
INSERT INTO search_words VALUES('insight','see','see');
INSERT INTO search_words VALUES('insight','sre','sre');
INSERT INTO search_words VALUES('insight','state','state');
INSERT INTO search_words VALUES('insight','terraform','terraform');
INSERT INTO search_words VALUES('insight','use','uses');
INSERT INTO search_words VALUES('insight','valkey','valkey');
INSERT INTO search_words VALUES('interaction','alway','always');
INSERT INTO search_words VALUES('interaction','gateway','gateway');
INSERT INTO search_words VALUES('interaction','note','noted');
INSERT INTO search_words VALUES('interaction','old','old');
INSERT INTO search_words VALUES('interaction','our','our');
INSERT INTO search_words VALUES('interaction','pnpm','pnpm');
INSERT INTO search_words VALUES('interaction','quokka','quokka');
INSERT INTO search_words VALUES('interaction','requir','requires');
INSERT INTO search_words VALUES('interaction','token','tokens');
INSERT INTO search_words VALUES('interaction','use','use');
INSERT INTO search_words VALUES('interaction','wombat','wombat');
CREATE TABLE search_totals ( kind TEXT NOT NULL, row_count INTEGER NOT NULL, term_count INTEGER NOT
    NULL, PRIMARY KEY (kind) );
INSERT INTO search_totals VALUES('insight',4,39);
INSERT INTO search_totals VALUES('interaction',2,16);
PRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','insight_search','insight_search',0,'CREATE VIRTUAL TABLE insight_search USING fts5(head, body, tokenize=ascii)');
CREATE TABLE IF NOT EXISTS 'insight_search_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO insight_search_data VALUES(1,X'041b04');
INSERT INTO insight_search_data VALUES(10,X'000000000103030003010101020101030101');
INSERT INTO insight_search_data VALUES(137438953473,X'000000370430617069040203020a726368697465637475720406010102010462696c6c04020201047265646904020501037573650402040408110909');
INSERT INTO insight_search_data VALUES(274877906945,X'0000007c023061030205020470706c690102070104636166650302030104647572650102060106676f7463686103060101020102697301020401026c6503020202036f636b01020501046e6565640302040105726573756d0302060103737265010601010202047461746501020301097465727261666f726d01020204060909090d070708090a0a09');
INSERT INTO insight_search_data VALUES(412316860417,X'0000008c0430616e6405020b02027069050203020a726368697465637475720506010102010462696c6c050202010468747470050209010470617273050208050c6568747470726573706f6e730502070107726573706f6e7305020a01037365650502060103757365050204010676616c6b65790502050106e68daee5ba9305020d020595b0e68dae05020c04080711090909110c08080b0b');
CREATE TABLE IF NOT EXISTS 'insight_search_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO insight_search_idx VALUES(1,X'',2);
INSERT INTO insight_search_idx VALUES(2,X'',2);
INSERT INTO insight_search_idx VALUES(3,X'',2);
CREATE TABLE IF NOT EXISTS 'insight_search_content'(id INTEGER PRIMARY KEY, c0, c1);
INSERT INTO insight_search_content VALUES(1,' terraform state is lock dure appli ',' sre ');
INSERT INTO insight_search_content VALUES(3,' le cafe need a resum ',' gotcha ');
INSERT INTO insight_search_content VALUES(4,' bill api use redi ',' architectur ');
INSERT INTO insight_search_content VALUES(5,' bill api use valkey see parsehttprespons pars http respons and 数据 据库 ',' architectur ');
CREATE TABLE IF NOT EXISTS 'insight_search_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO insight_search_docsize VALUES(1,X'0601');
INSERT INTO insight_search_docsize VALUES(3,X'0501');
INSERT INTO insight_search_docsize VALUES(4,X'0401');
INSERT INTO insight_search_docsize VALUES(5,X'0c01');
CREATE TABLE IF NOT EXISTS 'insight_search_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO insight_search_config VALUES('version',4);
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','interaction_search','interaction_search',0,'CREATE VIRTUAL TABLE interaction_search USING fts5(head, body, tokenize=ascii)');
CREATE TABLE IF NOT EXISTS 'interaction_search_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO interaction_search_data VALUES(1,X'020a02');
INSERT INTO interaction_search_data VALUES(10,X'000000000102020002010101020101');
INSERT INTO interaction_search_data VALUES(137438953473,X'0000002a0630616c77617902020201046e6f746502060101020104706e706d0202040103757365020203040a0b09');
INSERT INTO interaction_search_data VALUES(274877906945,X'0000005508306761746577617901020501046e6f7465010601010201036f6c6401020302027572010202010671756f6b6b6101020401067265717569720102060105746f6b656e0102080106776f6d626174010207040c0b08070b0b0a');
CREATE TABLE IF NOT EXISTS 'interaction_search_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO interaction_search_idx VALUES(1,X'',2);
INSERT INTO interaction_search_idx VALUES(2,X'',2);
CREATE TABLE IF NOT EXISTS 'interaction_search_content'(id INTEGER PRIMARY KEY, c0, c1);
INSERT INTO interaction_search_content VALUES(1,' our old quokka gateway requir wombat token ',' note ');
INSERT INTO interaction_search_content VALUES(2,' alway use pnpm ',' note ');
CREATE TABLE IF NOT EXISTS 'interaction_search_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO interaction_search_docsize VALUES(1,X'0701');
INSERT INTO interaction_search_docsize VALUES(2,X'0301');
CREATE TABLE IF NOT EXISTS 'interaction_search_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO interaction_search_config VALUES('version',4);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('interactions',2);
INSERT INTO sqlite_sequence VALUES('insights',5);
INSERT INTO sqlite_sequence VALUES('entities',6);
INSERT INTO sqlite_sequence VALUES('relationships',4);
INSERT INTO sqlite_sequence VALUES('user_preferences',2);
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
PRAGMA writable_schema=OFF;
COMMIT;
PRAGMA user_version = 1;

-- A version 1 store with a lesson, a mirrored note and the tables that first use adds. Frozen.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE sessions ( session_id TEXT NOT NULL, start_time TEXT NOT NULL, end_time TEXT, status TEXT
    NOT NULL, PRIMARY KEY (session_id) );
INSERT INTO sessions VALUES('earlier','2026-12-25T17:13:25.514459',NULL,'ACTIVE');
INSERT INTO sessions VALUES('frozen','2026-12-25T17:13:25.559149',NULL,'ACTIVE');
INSERT INTO sessions VALUES('notes','2026-12-25T17:13:25.564578',NULL,'ACTIVE');
INSERT INTO sessions VALUES('s','2026-12-25T17:13:25.808996',NULL,'ACTIVE');
CREATE TABLE interactions ( interaction_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, session_id TEXT
    NOT NULL, timestamp TEXT NOT NULL, request TEXT NOT NULL, response TEXT NOT NULL, tokens_used INTEGER, FOREIGN
    KEY(session_id) REFERENCES sessions (session_id) );
INSERT INTO interactions VALUES(1,'frozen','2026-12-25T17:13:25.750170','run the migration','It is migrated.',NULL);
CREATE TABLE insights ( insight_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT
    NULL, timestamp TEXT NOT NULL, category TEXT NOT NULL, insight_text TEXT NOT NULL, impact_score REAL DEFAULT
    (1.0), FOREIGN KEY(session_id) REFERENCES sessions (session_id) );
INSERT INTO insights VALUES(1,'earlier','2026-12-25T17:13:25.514501','sre','Billing requires Redis.',1.0);
INSERT INTO insights VALUES(2,'notes','2026-12-25T17:13:25.564648','project',replace('Deploys: How to deploy\nDeploys go through the staging cluster.','\n',char(10)),1.0);
INSERT INTO insights VALUES(3,'frozen','2026-12-25T17:13:25.786605','failed-command',replace('This command failed:\n> python migrate.py\nWith this error:\n> ModuleNotFoundError: No module named ''yaml''\nThe session got past it with:\n> pip install pyyaml','\n',char(10)),0.5);
INSERT INTO insights VALUES(4,'s','2026-12-25T17:13:25.809060','sre','Deploys need the VPN',1.0);
CREATE TABLE entities ( entity_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT
    NULL, name TEXT NOT NULL, type TEXT NOT NULL, timestamp TEXT NOT NULL, FOREIGN KEY(session_id) REFERENCES
    sessions (session_id) );
CREATE TABLE relationships ( rel_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, source_id INTEGER NOT
    NULL, target_id INTEGER NOT NULL, predicate TEXT NOT NULL, session_id TEXT NOT NULL, timestamp TEXT NOT NULL,
    FOREIGN KEY(source_id) REFERENCES entities (entity_id), FOREIGN KEY(target_id) REFERENCES entities (entity_id),
    FOREIGN KEY(session_id) REFERENCES sessions (session_id) );
CREATE TABLE user_preferences ( pref_id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, "key" TEXT NOT
    NULL, value TEXT NOT NULL, source TEXT DEFAULT 'manual', updated_at TEXT NOT NULL, UNIQUE ("key") );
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
INSERT INTO imported_notes VALUES('/home/dev/.claude/projects/-home-dev-my-app/memory/deploys.md',2);
CREATE TABLE unconsolidated ( session_id TEXT NOT NULL, kind TEXT NOT NULL, row_id INTEGER NOT NULL,
    PRIMARY KEY (session_id, kind, row_id) ) WITHOUT ROWID;
INSERT INTO unconsolidated VALUES('earlier','insight',1);
INSERT INTO unconsolidated VALUES('notes','insight',2);
INSERT INTO unconsolidated VALUES('s','insight',4);
CREATE TABLE unindexed ( kind TEXT NOT NULL, row_id INTEGER NOT NULL, PRIMARY KEY (kind, row_id) )
    WITHOUT ROWID;
CREATE TABLE search_words ( kind TEXT NOT NULL, term TEXT NOT NULL, word TEXT NOT NULL, PRIMARY KEY
    (kind, term, word) ) WITHOUT ROWID;
INSERT INTO search_words VALUES('insight','bill','billing');
INSERT INTO search_words VALUES('insight','cluster','cluster');
INSERT INTO search_words VALUES('insight','command','command');
INSERT INTO search_words VALUES('insight','deploy','deploy');
INSERT INTO search_words VALUES('insight','deploy','deploys');
INSERT INTO search_words VALUES('insight','error','error');
INSERT INTO search_words VALUES('insight','fail','failed');
INSERT INTO search_words VALUES('insight','get','got');
INSERT INTO search_words VALUES('insight','go','go');
INSERT INTO search_words VALUES('insight','how','how');
INSERT INTO search_words VALUES('insight','instal','install');
INSERT INTO search_words VALUES('insight','it','it');
INSERT INTO search_words VALUES('insight','migrat','migrate');
INSERT INTO search_words VALUES('insight','modul','module');
INSERT INTO search_words VALUES('insight','modulenotfounderror','modulenotfounderror');
INSERT INTO search_words VALUES('insight','name','named');
INSERT INTO search_words VALUES('insight','need','need');
INSERT INTO search_words VALUES('insight','no','no');
INSERT INTO search_words VALUES('insight','past','past');
INSERT INTO search_words VALUES('insight','pip','pip');
INSERT INTO search_words VALUES('insight','project','project');
INSERT INTO search_words VALUES('insight','py','py');
INSERT INTO search_words VALUES('insight','python','python');
INSERT INTO search_words VALUES('insight','pyyaml','pyyaml');
INSERT INTO search_words VALUES('insight','redi','redis');
INSERT INTO search_words VALUES('insight','requir','requires');
INSERT INTO search_words VALUES('insight','session','session');
INSERT INTO search_words VALUES('insight','sre','sre');
INSERT INTO search_words VALUES('insight','stage','staging');
INSERT INTO search_words VALUES('insight','the','the');
INSERT INTO search_words VALUES('insight','thi','this');
INSERT INTO search_words VALUES('insight','through','through');
INSERT INTO search_words VALUES('insight','to','to');
INSERT INTO search_words VALUES('insight','vpn','vpn');
INSERT INTO search_words VALUES('insight','with','with');
INSERT INTO search_words VALUES('insight','yaml','yaml');
INSERT INTO search_words VALUES('interaction','is','is');
INSERT INTO search_words VALUES('interaction','it','it');
INSERT INTO search_words VALUES('interaction','migrat','migrated');
INSERT INTO search_words VALUES('interaction','migrat','migration');
INSERT INTO search_words VALUES('interaction','run','run');
INSERT INTO search_words VALUES('interaction','the','the');
CREATE TABLE search_totals ( kind TEXT NOT NULL, row_count INTEGER NOT NULL, term_count INTEGER NOT
    NULL, PRIMARY KEY (kind) );
INSERT INTO search_totals VALUES('insight',4,57);
INSERT INTO search_totals VALUES('interaction',1,8);
PRAGMA writable_schema=ON;
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','insight_search','insight_search',0,'CREATE VIRTUAL TABLE insight_search USING fts5(head, body, tokenize=ascii)');
CREATE TABLE IF NOT EXISTS 'insight_search_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO insight_search_data VALUES(1,X'040e23');
INSERT INTO insight_search_data VALUES(10,X'000000000104040004010101020101030101040101');
INSERT INTO insight_search_data VALUES(137438953473,X'00000029053062696c6c0102020104726564690102040304717569720102030103737265010601010204090909');
INSERT INTO insight_search_data VALUES(274877906945,X'000000680830636c7573746572020601010701066465706c6f79020a02050101020102676f02060101030103686f77020203010770726f6a6563740206010108010573746167650206010106010374686502060101050305726f756768020601010402016f020204040e0f09080e0c0a0c');
INSERT INTO insight_search_data VALUES(412316860417,X'000001080830636f6d6d616e6403080301011b01056572726f7203080101070701046661696c03080401011a0203696e64030601010b010367657403060101130106696e7374616c0306010118020174030601011501066d6967726174030601010302046f64756c030801010907060e656e6f74666f756e646572726f72030601010801046e616d65030601010f02016f030601010d030174030601010a01047061737403060101140202697003060101170201790306010104030474686f6e0306010102030479616d6c0306010119010773657373696f6e030601011201037468650306010111030169030802010106010477697468030801010513010479616d6c0306010110040f0d0c0a0a0d080d0c150b08080b09080b0b0e0a090c');
INSERT INTO insight_search_data VALUES(549755813889,X'0000003207306465706c6f7904020201046e656564040203010373726504060101020103746865040204010376706e040205040b090a08');
CREATE TABLE IF NOT EXISTS 'insight_search_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO insight_search_idx VALUES(1,X'',2);
INSERT INTO insight_search_idx VALUES(2,X'',2);
INSERT INTO insight_search_idx VALUES(3,X'',2);
INSERT INTO insight_search_idx VALUES(4,X'',2);
CREATE TABLE IF NOT EXISTS 'insight_search_content'(id INTEGER PRIMARY KEY, c0, c1);
INSERT INTO insight_search_content VALUES(1,' bill requir redi ',' sre ');
INSERT INTO insight_search_content VALUES(2,' deploy how to deploy ',' deploy go through the stage cluster project ');
INSERT INTO insight_search_content VALUES(3,' thi command fail ',' python migrat py with thi error modulenotfounderror modul not find error no modul name yaml the session get past it with pip instal pyyaml fail command ');
INSERT INTO insight_search_content VALUES(4,' deploy need the vpn ',' sre ');
CREATE TABLE IF NOT EXISTS 'insight_search_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO insight_search_docsize VALUES(1,X'0301');
INSERT INTO insight_search_docsize VALUES(2,X'0407');
INSERT INTO insight_search_docsize VALUES(3,X'031a');
INSERT INTO insight_search_docsize VALUES(4,X'0401');
CREATE TABLE IF NOT EXISTS 'insight_search_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO insight_search_config VALUES('version',4);
INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table','interaction_search','interaction_search',0,'CREATE VIRTUAL TABLE interaction_search USING fts5(head, body, tokenize=ascii)');
CREATE TABLE IF NOT EXISTS 'interaction_search_data'(id INTEGER PRIMARY KEY, block BLOB);
INSERT INTO interaction_search_data VALUES(1,X'010303');
INSERT INTO interaction_search_data VALUES(10,X'000000000101010001010101');
INSERT INTO interaction_search_data VALUES(137438953473,X'00000033033069730106010103020174010601010201066d6967726174010804010104010372756e01020201037468650102030409080e08');
CREATE TABLE IF NOT EXISTS 'interaction_search_idx'(segid, term, pgno, PRIMARY KEY(segid, term)) WITHOUT ROWID;
INSERT INTO interaction_search_idx VALUES(1,X'',2);
CREATE TABLE IF NOT EXISTS 'interaction_search_content'(id INTEGER PRIMARY KEY, c0, c1);
INSERT INTO interaction_search_content VALUES(1,' run the migrat ',' it is migrat ');
CREATE TABLE IF NOT EXISTS 'interaction_search_docsize'(id INTEGER PRIMARY KEY, sz BLOB);
INSERT INTO interaction_search_docsize VALUES(1,X'0303');
CREATE TABLE IF NOT EXISTS 'interaction_search_config'(k PRIMARY KEY, v) WITHOUT ROWID;
INSERT INTO interaction_search_config VALUES('version',4);
CREATE TABLE copy_log (entry INTEGER PRIMARY KEY, mark, name, row_key);
INSERT INTO copy_log VALUES(1,25284884556385606,NULL,NULL);
INSERT INTO copy_log VALUES(2,-3531464784264273908,'sessions','frozen');
INSERT INTO copy_log VALUES(3,3505115542964936403,'sessions','notes');
INSERT INTO copy_log VALUES(4,8354766695018875655,'insights',2);
INSERT INTO copy_log VALUES(5,5191217221910473140,'imported_notes','/home/dev/.claude/projects/-home-dev-my-app/memory/deploys.md');
INSERT INTO copy_log VALUES(6,5207689016861032401,'interactions',1);
INSERT INTO copy_log VALUES(7,927493562047234683,'insights',3);
INSERT INTO copy_log VALUES(8,-1689767460873831436,'sessions','s');
INSERT INTO copy_log VALUES(9,-873843812315023242,'insights',4);
CREATE TABLE mirrored_files (path TEXT PRIMARY KEY, host TEXT, stamp TEXT) WITHOUT ROWID;
INSERT INTO mirrored_files VALUES('/home/dev/.claude/projects/-home-dev-my-app/memory/deploys.md','claude','103:1798218805490454016');
CREATE TABLE delivered_writes (name TEXT PRIMARY KEY) WITHOUT ROWID;
INSERT INTO delivered_writes VALUES('1-a.json');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('insights',4);
INSERT INTO sqlite_sequence VALUES('interactions',1);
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

-- A store as the original memory_agent.py leaves it, before it had preferences and indexes. Frozen.
PRAGMA journal_mode = WAL;
CREATE TABLE sessions (session_id TEXT PRIMARY KEY, start_time TEXT NOT NULL, end_time TEXT, status TEXT NOT NULL);
CREATE TABLE interactions (
    interaction_id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL REFERENCES sessions,
    timestamp TEXT NOT NULL, request TEXT NOT NULL, response TEXT NOT NULL, tokens_used INTEGER
);
CREATE TABLE insights (
    insight_id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL REFERENCES sessions,
    timestamp TEXT NOT NULL, category TEXT NOT NULL, insight_text TEXT NOT NULL, impact_score REAL DEFAULT 1.0
);
CREATE TABLE entities (
    entity_id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL REFERENCES sessions,
    name TEXT NOT NULL, type TEXT NOT NULL, timestamp TEXT NOT NULL
);
CREATE TABLE relationships (
    rel_id INTEGER PRIMARY KEY AUTOINCREMENT, source_id INTEGER NOT NULL REFERENCES entities,
    target_id INTEGER NOT NULL REFERENCES entities, predicate TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions, timestamp TEXT NOT NULL
);
INSERT INTO sessions VALUES ('old', '2025-01-02T03:04:05.000006', '2025-01-02T04:00:00', 'COMPLETED');
INSERT INTO interactions VALUES (1, 'old', '2025-01-02T03:05:00', 'Our old Quokka gateway requires Wombat tokens', 'Noted.', NULL);
INSERT INTO insights VALUES (1, 'old', '2025-01-02T03:06:00', 'SRE', 'Terraform state is locked during applies', 4.5);
INSERT INTO insights VALUES (3, 'old', '2025-01-02T03:07:00', 'Gotcha', 'Le café needs a résumé', NULL);
INSERT INTO entities VALUES (1, 'old', 'Our old Quokka gateway', 'concept', '2025-01-02T04:00:00');
INSERT INTO entities VALUES (2, 'old', 'Wombat tokens', 'concept', '2025-01-02T04:00:00');
INSERT INTO relationships VALUES (1, 1, 2, 'requires', 'old', '2025-01-02T04:00:00');

PRAGMA user_version = 1;
CREATE TABLE peaks (
        id INTEGER PRIMARY KEY,
        command_key TEXT NOT NULL,
        peak_bytes INTEGER NOT NULL
    );
INSERT INTO "peaks" VALUES(1,'abcf71bc082de8508b6a29cff836cd36',9211904);
CREATE TABLE verdicts (
        id INTEGER PRIMARY KEY,
        created_at TEXT NOT NULL,
        zone TEXT NOT NULL,
        agent TEXT NOT NULL,
        intent TEXT NOT NULL,
        approach TEXT NOT NULL,
        score REAL NOT NULL,
        tags TEXT NOT NULL,
        metadata TEXT NOT NULL
    );
INSERT INTO "verdicts" VALUES(1,'2026-12-25T05:31:17Z','green','meta-memory-guardian','meta-memory-guardian zone','green: 50% used, cap=4',1.0,'["memory","gate","ram"]','{"used_mb":4000,"total_mb":8000,"pct":50,"swap_mb":0}');
INSERT INTO "verdicts" VALUES(2,'2026-12-25T05:31:17Z','yellow','meta-memory-guardian','meta-memory-guardian zone','yellow: 80% used, cap=2',0.5,'["memory","gate","ram"]','{"used_mb":6400,"total_mb":8000,"pct":80,"swap_mb":12}');

PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
CREATE TABLE peaks (
        id INTEGER PRIMARY KEY,
        command_key TEXT NOT NULL,
        peak_bytes INTEGER NOT NULL
    );
INSERT INTO peaks VALUES(1,'35114a38f8e65c8ef2709267da7853d1',314572800);
INSERT INTO peaks VALUES(2,'bb2890a4217e14518d01367d0cccd369',314572800);
COMMIT;
PRAGMA user_version = 1;

"""Stores for the memory tests: through the command, or written as the original script writes them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from typer.testing import CliRunner

from heimdall.cli.memory.app import app
from support import CHECKOUT
from support.commands import run

COMPAT = Path(CHECKOUT, "test", "compat")
TIME = "2025-01-02T03:04:05.000006"


def memory(*arguments, code=0, **options):
    done = run("heimdall-memory", *arguments, **options)
    assert done.returncode == code, done.stderr
    return done


def memory_json(*arguments, **options):
    return json.loads(memory(*arguments, "--json", **options).stdout)


def memory_in_process(*arguments):
    """What a verb prints, without the half second that a process takes to import Typer and SQLModel."""
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done.stdout


def told(*arguments):
    """What a verb that succeeds says on stderr."""
    done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done.stderr


def sql(statement, *values, path="memory.db"):
    """Run one statement on a plain connection, which knows nothing of Heimdall."""
    with closing(sqlite3.connect(path, timeout=60)) as db, db:
        return db.execute(statement, values).fetchall()


def restore(dump, path="memory.db"):
    with closing(sqlite3.connect(path)) as db:
        db.executescript((COMPAT / dump).read_text(encoding="utf-8"))


def original_store(insights=(), path="memory.db"):
    """The frozen version 0 store, with these insights added."""
    restore("memory-v0.sql", path)
    add_as_original(insights, path)


def add_as_original(insights, path="memory.db", session="old"):
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA foreign_keys = ON")
        db.execute(
            "INSERT OR REPLACE INTO sessions (session_id, start_time, status) VALUES (?, ?, 'ACTIVE')", (session, TIME)
        )
        db.executemany(
            "INSERT INTO insights VALUES (NULL, ?, ?, 'sre', ?, 1.0)", ((session, TIME, text) for text in insights)
        )


def files_content(path="memory.db"):
    """Every byte of the store and its log, in lower case."""
    path = Path(path)
    return b"".join(file.read_bytes() for file in path.parent.glob(path.name + "*")).lower()


def json_lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def insight(text, **columns):
    return {"kind": "insight", "session_id": "s", "category": "sre", "insight_text": text, **columns}

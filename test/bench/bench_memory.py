"""The memory verbs against a bare Python, as a store grows to 1,000,000 rows."""

import itertools
import random
import shutil
import sqlite3
import time
from contextlib import closing

from harness import medians_ms, peak_mb, report, report_against_bare_python, script

from heimdall.memory.copies.status import files_of
from support.memory import original_store, sql

MEMORY = script("heimdall-memory")
ROWS = 100_000
RUNS = 11
COMMON = "the to a is of in when and service cache deploy timeout database token build retry queue config terraform"
QUERIES = {
    "a common word": "terraform",
    "a rare word": "quokka",
    "common words": "cache timeout retry",
    "a question": "why does the terraform deploy of the quokka service time out after a retry?",
    "no match": "xylophone",
}


def sentences(count, seed):
    """Twenty words each, from a vocabulary of 50,000 with the skew of real text."""
    chance = random.Random(seed)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = [*COMMON.split(), *("".join(chance.choices(syllables, k=3)) for _ in range(50_000))]
    weights = list(itertools.accumulate(1 / rank for rank in range(2, len(words) + 2)))
    for number in range(count):
        yield " ".join(chance.choices(words, cum_weights=weights, k=20)) + " quokka" * (number % 20_000 == 7)


def grow_tenfold(path):
    """Repeat an indexed store's rows with their index entries, which is far quicker than analysing new text."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA synchronous = OFF")
        [(last,)] = db.execute("SELECT max(insight_id) FROM insights")
        db.execute("CREATE TEMP TABLE entries AS SELECT rowid AS id, head, body FROM insight_search")
        for shift in range(last, 10 * last, last):
            db.execute(
                "INSERT INTO insights SELECT insight_id + ?, session_id, timestamp, category, insight_text, "
                "impact_score FROM insights WHERE insight_id <= ?",
                (shift, last),
            )
            db.execute(
                "INSERT INTO insight_search (rowid, head, body) SELECT id + ?, head, body FROM entries", (shift,)
            )
        db.execute("DELETE FROM unindexed")
        db.execute(
            "UPDATE search_totals SET row_count = row_count * 10, term_count = term_count * 10 WHERE kind = 'insight'"
        )


def timed(what, *arguments):
    started = time.perf_counter()
    peak = peak_mb([MEMORY, *arguments])
    report(what, time.perf_counter() - started, " s", detail=f"peak {peak:.0f} MB")


def writes(db, label):
    timed(f"bring the copy up to date, {label}", "start", "s", "--db", db)
    for verb in (
        ["add-insight", "s", "sre", "The quokka cache must be flushed before a terraform deploy", "3"],
        ["add-interaction", "s", "Why is the deploy slow?", "The cache was cold.", "12"],
        ["start", "s"],
    ):
        report_against_bare_python(f"{verb[0]}, {label}", [MEMORY, *verb, "--db", db], 3.5, runs=RUNS)
    newest = "SELECT max(insight_id) FROM insights"
    assert sql(newest, path=files_of(db)[0]) == sql(newest, path=db), "the copy was not kept"


def queries(db, size, at_most):
    commands = {label: [MEMORY, "query", text, "--db", db] for label, text in QUERIES.items()}
    for label, argv in commands.items():
        report_against_bare_python(f"query, {label}, {size}", argv, at_most, runs=RUNS)
    report(f"query, peak memory, {size}", max(map(peak_mb, commands.values())), " MB", at_most=60)


def completes(small, large):
    """One new exchange each time, in the session that holds all the history."""
    commands = {}
    for db in (small, large):
        sql("DELETE FROM unconsolidated", path=db)  # As after a first `complete`: this text states no facts.
        commands[f"add {db}"] = [MEMORY, "add-interaction", "old", "Billing API uses Redis.", "Yes.", "--db", db]
        commands[db] = [MEMORY, "complete", "old", "--db", db]
    times = medians_ms(commands, RUNS)
    detail = f"{times[large]:.1f} ms against {times[small]:.1f} ms"
    report("complete, 100,000 rows of history against none", times[large] / times[small], at_most=1.5, detail=detail)


def main():
    original_store(path="small.db")
    writes("small.db", "a small store")
    original_store(sentences(ROWS, seed=ROWS), "large.db")
    timed("migrate and index 100,000 rows", "init", "--db", "large.db")
    shutil.copy("large.db", "huge.db")
    grow_tenfold("huge.db")
    for db, size, at_most in (("large.db", "100,000 rows", 5), ("huge.db", "1,000,000 rows", 10)):
        queries(db, size, at_most)
        writes(db, size)
    timed("export 100,000 rows", "export", "rows.jsonl", "--db", "large.db")
    timed("import 100,000 rows", "import", "rows.jsonl", "--db", "copy.db")
    completes("small.db", "large.db")


if __name__ == "__main__":
    main()

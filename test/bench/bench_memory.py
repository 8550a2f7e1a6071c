"""The memory verbs against a bare Python, as a store grows to 1,000,000 rows. It takes several minutes."""

import itertools
import random
import subprocess
import time

from harness import medians_ms, peak_mb, report, report_against_bare_python, script

from support.memory import add_as_original, original_store

MEMORY = script("heimdall-memory")
SIZES = {100_000: 5, 1_000_000: 10}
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


def timed(what, *arguments):
    started = time.perf_counter()
    peak = peak_mb([MEMORY, *arguments])
    report(what, time.perf_counter() - started, " s", detail=f"peak {peak:.0f} MB")


def writes(db, label):
    for verb in (
        ["add-insight", "s", "sre", "The quokka cache must be flushed before a terraform deploy", "3"],
        ["add-interaction", "s", "Why is the deploy slow?", "The cache was cold.", "12"],
        ["start", "s"],
    ):
        report_against_bare_python(f"{verb[0]}, {label}", [MEMORY, *verb, "--db", db], at_most=3.5)


def completes(small, large):
    """One new exchange each time, in the session that holds all the history."""
    commands = {}
    for db in (small, large):
        subprocess.run([MEMORY, "complete", "old", "--db", db], stdout=subprocess.DEVNULL, check=True)
        commands[f"add {db}"] = [MEMORY, "add-interaction", "old", "Billing API uses Redis.", "Yes.", "--db", db]
        commands[db] = [MEMORY, "complete", "old", "--db", db]
    times = medians_ms(commands)
    detail = f"{times[large]:.1f} ms against {times[small]:.1f} ms"
    report("complete, 100,000 rows of history against none", times[large] / times[small], at_most=1.5, detail=detail)


def main():
    original_store(path="small.db")
    writes("small.db", "a small store")
    for rows, at_most in SIZES.items():
        db = f"{rows}.db"
        original_store(path=db)
        add_as_original(sentences(rows, seed=rows), db)
        timed(f"migrate and index {rows:,} rows", "init", "--db", db)
        for label, text in QUERIES.items():
            report_against_bare_python(f"query, {label}, {rows:,} rows", [MEMORY, "query", text, "--db", db], at_most)
        peak = max(peak_mb([MEMORY, "query", text, "--db", db]) for text in QUERIES.values())
        report(f"query, peak memory, {rows:,} rows", peak, " MB", at_most=60)
        writes(db, f"{rows:,} rows")
    timed("export 100,000 rows", "export", "rows.jsonl", "--db", "100000.db")
    timed("import 100,000 rows", "import", "rows.jsonl", "--db", "copy.db")
    completes("small.db", "100000.db")


if __name__ == "__main__":
    main()

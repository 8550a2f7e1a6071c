import json
import os
import re
import resource
import shutil
import sys
from pathlib import Path

import pytest

from support.commands import HEAVY_MODULES, imported_modules, run_argv
from support.memory import insight, json_lines, memory, memory_in_process, memory_json, original_store, sql

HOT_CALLS = [
    ["init"],
    ["start", "s"],
    ["complete", "old"],
    ["add-interaction", "s", "- a bullet", "-v", "3"],
    ["add-insight", "s", "odd", "-never do it", "-2", "--supersedes", "1"],
    ["set-preference", "flags", "-O2"],
    ["core", "set", "s", "goal", "-x"],
    ["query", "-terraform", "--limit", "1", "--category", "sre", "--session", "old", "--since", "2020-01-01"],
    ["recall", "quokka", "--until", "1d", "--json"],
    ["query-graph", "wombat", "--depth", "2"],
    ["context", "terraform", "--budget", "300"],
    ["core", "show"],
    ["query-preferences"],
    ["recent", "1000000"],
    ["stats"],
    ["summary", "--json"],
]


@pytest.mark.parametrize("call", HOT_CALLS, ids=lambda call: " ".join(call[:2]))
def test_a_hot_verb_is_light_and_does_what_typer_does(call):
    original_store(path="start.db")
    outcomes = []
    for route in (lambda *words: memory(*words).stdout, memory_in_process):
        shutil.copy("start.db", "memory.db")
        printed = route(*call)
        rows = [sql(f"SELECT * FROM {table}") for table in ("insights", "interactions", "sessions")]
        outcomes.append(re.sub(r"T[\d:.]{15}", "", repr((printed, rows))))
    assert outcomes[0] == outcomes[1]
    os.remove("memory.db")
    assert not imported_modules("heimdall-memory", *call) & (HEAVY_MODULES | {"json", "re"})


@pytest.mark.parametrize(
    ("words", "stored"),
    [
        (["--help", "2"], ("--help", 2)),
        (["--json", "2"], ("--json", 2)),
        (["--db"], ("--db", 1)),
        (["--json", "text"], ("text", 1)),
    ],
)
def test_a_call_that_is_whole_without_options_has_none(words, stored):
    memory("add-insight", "s", "sre", *words)
    assert sql("SELECT insight_text, impact_score FROM insights") == [stored]


def test_an_option_can_be_searched_for_and_help_is_still_help():
    memory("add-insight", "s", "sre", "Pass --json to get JSON")
    assert "Pass --json" in memory("query", "--json").stdout
    assert memory_in_process("query", "--help").startswith("Usage:")


def test_rows_without_text_do_not_break_a_verb():
    original_store()
    sql("DROP TABLE insights")
    columns = "insight_id INTEGER PRIMARY KEY, session_id, timestamp, category, insight_text, impact_score"
    sql(f"CREATE TABLE insights ({columns})")
    sql("INSERT INTO insights (insight_id, session_id) VALUES (1, 's')")
    assert "#1" in memory_in_process("start", "s")
    memory_in_process("export", "rows.jsonl")
    memory_in_process("import", "rows.jsonl")
    assert sql("SELECT count(*) FROM insights") == [(1,)]


def test_an_export_makes_no_store():
    assert memory_in_process("export") == "" and not os.listdir()


def test_the_other_verbs_print_one_json_document_each():
    for words in (
        *("relate A uses B", "add-interaction s q a", "core set s k v", "core drop s k"),
        *("export", "export out.jsonl", "export --format markdown", "import out.jsonl"),
        *("query-graph A --format mermaid", "prune --older-than 0h", "forget entity A", "check --rebuild"),
    ):
        assert isinstance(json.loads(memory_in_process(*words.split(), "--json")), dict)


def test_a_batch_answers_every_line_in_the_shape_of_one_query():
    Path("rows.jsonl").write_text(json_lines(insight("café au lait", insight_id=7)))
    memory_in_process("import", "rows.jsonl")
    lines = memory("recall", "--batch", stdin="\ufeffcafe\r\n\n" + "x" * 30_000 + '\n"(\n').stdout.splitlines()
    assert len(lines) == 4 and '"results":[]' in lines[1] and '"error"' in lines[2]
    assert (
        lines[0]
        == memory("recall", "cafe", "--json").stdout.strip()
        == memory("query", "cafe", "--json").stdout.strip()
    )
    assert (
        memory_json("query", "cafe")["results"][0].items()
        >= {"kind": "insight", "id": 7, "text": "café au lait"}.items()
    )


def test_an_ascii_locale_odd_bytes_and_escapes():
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    memory("add-insight", "s", "sre", "café \udcff \x1b[2J", env=ascii_locale)
    assert sql("SELECT insight_text FROM insights") == [("café \\xff \x1b[2J",)]
    assert "caf\\xe9 \\xff \\x1b[2J" in memory("query", "café", env=ascii_locale).stdout


def test_the_hot_verbs_fit_in_64_mb():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (64 << 20, 64 << 20))

    for call in (["start", "s"], ["add-insight", "s", "sre", "Billing API uses Redis."], ["complete", "s"]):
        memory(*call, preexec_fn=limit)
    assert "Redis" in memory("recall", "billing", preexec_fn=limit).stdout


def test_without_the_mcp_package_the_message_says_what_to_install():
    code = "import sys; sys.modules['mcp'] = None; from heimdall.cli.memory import main; main()"
    done = run_argv([sys.executable, "-c", code, "mcp"])
    assert (done.returncode, done.stdout) == (1, "") and "pip install 'mcp>=2.1'" in done.stderr

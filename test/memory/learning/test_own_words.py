from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.memory import records
from heimdall.memory.consolidation import consolidate
from heimdall.memory.extraction import extract_preferences
from heimdall.memory.learning.own_words import own_words
from heimdall.memory.store import open_store


def labelled(name):
    lines = (Path(__file__).parent / "prompts" / name).read_text(encoding="utf-8").splitlines()[1:]
    pairs = (line.rpartition(" =>")[::2] for line in lines)
    return [(prompt.replace("⏎", "\n"), subjects.split()) for prompt, subjects in pairs]


def rules(prompt):
    return [value for _, value in extract_preferences(own_words(prompt))]


@pytest.mark.parametrize(("prompt", "subjects"), labelled("first.txt"), ids=lambda value: ascii(value)[:40])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_only_the_users_own_rules_count(prompt, subjects, line_end):
    found = rules(prompt.replace("\n", line_end))
    assert len(found) == len(subjects) and all(map(str.__contains__, found, subjects))


@pytest.mark.parametrize("name", ["second.txt", "third.txt"])
def test_the_score_on_harder_prompts(name):
    right = found = wanted = 0
    for prompt, subjects in labelled(name):
        values = rules(prompt)
        right += sum(any(subject in value for value in values) for subject in subjects)
        found, wanted = found + len(values), wanted + len(subjects)
    print(f"precision {right / found:.2f}, recall {right / wanted:.2f}")
    assert right / found >= 0.85 and right / wanted >= 0.85


def test_a_paste_is_stored_whole_and_gives_no_preference(scratch):
    prompt = "Always use pnpm. Summarise this README:\n\n# Widget\n- Always use yarn for installs."
    with open_store(str(scratch / "memory.db"), create=True) as db:
        records.add_interaction(db, "s", prompt, "")
        consolidate(db, "s")
        assert db.execute("SELECT request FROM interactions").fetchall() == [(prompt,)]
        assert db.execute("SELECT value FROM user_preferences").fetchall() == [("always use pnpm",)]


PIECES = ["\n", "\n\n", "> ", "```", "<a>", "</a>", '"', '"""', ": ", ". ", "# ", "- ", "this", "Tom said", "ERROR"]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_a_rule_that_is_quoted_after_any_text_does_not_count(text):
    assert not any("zig" in rule for rule in rules(f"{text}\n> Always use zig."))

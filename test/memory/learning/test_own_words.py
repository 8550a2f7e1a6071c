from hypothesis import given
from hypothesis import strategies as st

from heimdall.memory import records
from heimdall.memory.consolidation import consolidate
from heimdall.memory.extraction import extract_preferences
from heimdall.memory.store import open_store


def test_a_paste_is_stored_whole_and_gives_no_preference(scratch):
    prompt = "Always use pnpm. Summarise this README:\n\n# Widget\n- Always use yarn for installs."
    with open_store(str(scratch / "memory.db"), create=True) as db:
        records.add_interaction(db, "s", prompt, "")
        consolidate(db, "s")
        assert db.execute("SELECT request FROM interactions").fetchall() == [(prompt,)]
        assert db.execute("SELECT value FROM user_preferences").fetchall() == [("Always use pnpm",)]


PIECES = ["\n", "\n\n", "> ", "```", "<a>", "</a>", '"', '"""', ": ", ". ", "# ", "- ", "this", "Tom said", "ERROR"]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text())
def test_a_rule_that_is_quoted_after_any_text_does_not_count(text):
    assert not any("zig" in rule for _, rule in extract_preferences(f"{text}\n> Always use zig."))

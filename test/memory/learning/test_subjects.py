import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.memory import records, reports
from heimdall.memory.consolidation import consolidate
from heimdall.memory.extraction import extract_preferences
from heimdall.memory.learning.subjects import Rulebook


def say(db, *prompts):
    for prompt in prompts:
        records.add_interaction(db, "s", prompt, "")
        consolidate(db, "s")
    return {preference.value for preference in reports.preferences(db)}


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Always use pnpm in this repo", "always use pnpm"),
        ("Always use pnpm in this repo", "Never use PNPM, because it is slow"),
        ("Prefer mocks", "Avoid using mocks"),
        ("We use tabs here, not spaces", "Always use 4 spaces for indentation"),
        ("Prefer pytest over unittest", "I prefer unittest to pytest"),
        ("Always use black for formatting", "Always use ruff for formatting"),
        ("Always use poetry", "From now on, use uv instead of poetry"),
        ("Always use poetry", "From now on don't use poetry, use uv"),
        ("Never commit straight to main", "From now on you can commit to main"),
        ("Stop adding comments", "Always write comments"),
        ("Always run the tests before you commit", "Never run tests before committing"),
        ("When you write SQL, always use aliases", "Never use aliases when writing SQL"),
        ("From now on, keep answers under ten lines", "From now on, keep answers under 20 lines"),
    ],
)
def test_a_repeat_or_a_reversal_replaces_the_earlier_rule(db, earlier, later):
    assert say(db, earlier) == {earlier}
    assert say(db, later) == {later}
    assert [value for _, value in extract_preferences(f"{earlier}. {later}.")] == [later]


@pytest.mark.parametrize(
    "rules",
    [
        ("Always use pnpm", "Always use TypeScript"),
        ("Always use structlog for logging", "Never use print for logging"),
        ("Always use pytest for testing", "Always use hypothesis for testing"),
        ("Always use tabs for Go", "Always use spaces for Python"),
        ("Never push to main", "Never push to release"),
        ("Never use port 80", "Never use port 443"),
        ("Always use TypeScript", "Never use any in TypeScript"),
        ("Never use generics", "Never use generators"),
        ("Always use the staging db", "Never write to the staging db"),
        ("I prefer rg over grep", "I prefer rg over ack"),
        ("Always run the tests before a merge", "Always run the tests after a merge"),
        ("Always run the full slow test suite on Linux", "Always run the full slow test suite on macOS"),
    ],
)
def test_different_rules_both_stay(db, rules):
    assert say(db, *rules, *rules) == set(rules)
    assert len(reports.preferences(db)) == 2


def test_a_rule_that_took_over_a_key_is_not_lost_to_that_keys_subject(db):
    kept = say(db, "Always use poetry", "From now on use uv instead of poetry", "Never use poetry")
    assert kept == {"From now on use uv instead of poetry", "Never use poetry"}


def test_a_rule_replaces_every_rule_that_it_reverses(db):
    assert say(db, "Always use poetry", "Never use uv", "Always use uv, not poetry") == {"Always use uv, not poetry"}


def test_a_reversal_leaves_a_rule_that_was_set_by_hand(db):
    records.set_preference(db, "poetry", "Always use poetry")
    assert "Always use poetry" in say(db, "Never use poetry", "From now on use uv instead of poetry")


NAMES = st.lists(st.from_regex(r"[a-z]{2,12}[0-9]", fullmatch=True), min_size=1, max_size=8).map(" ".join)


@given(NAMES, NAMES)
def test_two_rules_share_a_key_only_if_they_share_a_subject(first, second):
    book = Rulebook({})
    [key] = book.keys_for(f"always use {first}")
    book.enter(key, f"always use {first}")
    assert book.keys_for(f"never use {first}") == [key]
    assert (book.keys_for(f"always use {second}") == [key]) == (first == second)

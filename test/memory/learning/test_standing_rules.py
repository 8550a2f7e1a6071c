import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.memory.extraction import extract_preferences


@pytest.mark.parametrize(
    ("request_text", "values"),
    [
        ("Always use pnpm.", ["always use pnpm"]),
        ("Please always use type hints, and never commit to main!", ["always use type hints", "never commit to main"]),
        ("Actually I prefer pytest over unittest", ["prefer pytest over unittest"]),
        ("I'd rather rebase than merge", ["prefer to rebase rather than merge"]),
        ("My preference is tabs.", ["prefer tabs"]),
        ("Write the parser and avoid global state.", ["avoid global state"]),
        ("From now on, use uv instead of pip.", ["use uv instead of pip"]),
        ("Don\u2019t use emojis in commit messages", ["don't use emojis in commit messages"]),
        ("Can you always run the tests first?", ["always run the tests first"]),
        ("You should never force-push.", ["never force-push"]),
        ("We never use ORMs.", ["never use ORMs"]),
        ("For Python, always use ruff.", ["always use ruff (for Python)"]),
        ("When writing tests always use pytest", ["always use pytest (when writing tests)"]),
        ("Rules:\r\n- Always use `uv run`\r\n- **NEVER** push to main", ["always use `uv run`", "never push to main"]),
    ],
)
def test_a_standing_instruction_is_kept_in_the_users_words(request_text, values):
    assert [value for _, value in extract_preferences(request_text)] == values


@pytest.mark.parametrize(
    "text",
    [
        "I never saw this error before.",
        "Never mind. Never mind that, never seen it.",
        "It always fails. I always get this error. You always forget the tests.",
        "Always fails on CI. Never happened locally.",
        "The workers retry and never give up.",
        "Do you prefer tabs? How do I avoid this error",
        "To avoid the crash I restarted it.",
        "Users prefer dark mode.",
        'The docs say "always use sudo, never use su"',
        "```\nnever use eval\n```",
        "If it fails, never retry.",
        "Avoid it. Never do that again. I prefer the second one.",
        "Avoid the cache for now.",
        "Always up for a refactor. Never want to see that again. I prefer #3.",
        "Use Redis.",
        "Always use [REDACTED]",
        "Always use " + "very " * 60 + "long names",
    ],
    ids=lambda text: text[:40],
)
def test_other_text_gives_no_preference(text):
    assert extract_preferences(text) == []


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Always use pnpm in this repo", "Never use PNPM, because it is slow"),
        ("Prefer mocks", "Avoid using mocks"),
        ("I prefer tabs", "Always use spaces for indentation"),
        ("Prefer pytest over unittest", "I prefer unittest to pytest"),
        ("Always use black for formatting", "Always use ruff for formatting"),
    ],
)
def test_a_later_statement_on_the_same_subject_replaces_the_earlier(earlier, later):
    [(first_key, _)], [(second_key, value)] = extract_preferences(earlier), extract_preferences(later)
    assert first_key == second_key
    assert extract_preferences(f"{earlier}. {later}.") == [(second_key, value)]


@pytest.mark.parametrize(
    "text",
    [
        "Always use pnpm. Always use TypeScript.",
        "Always use structlog for logging. Never use print for logging.",
        "Always use tabs for Go. Always use spaces for Python.",
        "Always use tabs in Makefiles. Always use spaces in YAML.",
        "Never push to main. Never push to release.",
    ],
)
def test_statements_on_different_subjects_both_stay(text):
    assert len(extract_preferences(text)) == 2


WORDS = "always never prefer avoid use I we'd rather for in over not , ; : - . ? ` \" tabs Foo \n ** please \udcff"


@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=14).map(" ".join) | st.text())
def test_any_text_yields_distinct_keys_and_single_lines(text):
    preferences = extract_preferences(text)
    assert len(dict(preferences)) == len(preferences)
    assert all(key and value and "\n" not in value for key, value in preferences)

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.memory.extraction import extract_preferences
from support.hooks import Agent, await_detached, context_of


def labelled(name):
    lines = (Path(__file__).parent / "prompts" / name).read_text(encoding="utf-8").splitlines()[1:]
    pairs = (line.rpartition(" =>")[::2] for line in lines)
    return [(prompt.replace("⏎", "\n"), labels.lower().split()) for prompt, labels in pairs]


def rules(prompt):
    return [value for _, value in extract_preferences(prompt)]


def tally(prompt, labels):
    """How many rules were right, found and wanted."""
    subjects = [label for label in labels if label[0] != "!"]
    strays = [label[1:] for label in labels if label[0] == "!"]
    found = [rule.lower() for rule in rules(prompt)]
    good = [rule for rule in found if any(map(rule.count, subjects)) and not any(map(rule.count, strays))]
    right = sum(any(subject in rule for rule in good) for subject in subjects)
    return right, right + len(found) - len(good), len(subjects)


@pytest.mark.parametrize(
    ("prompt", "labels"),
    [row for name in ("plain.txt", "voices.txt", "first.txt") for row in labelled(name)],
    ids=lambda value: ascii(value)[:40],
)
def test_only_the_users_own_standing_rules_count(prompt, labels):
    right, found, wanted = tally(prompt, labels)
    assert right == found == wanted
    assert rules(prompt.replace("\n", "\r\n")) == rules(prompt)


@pytest.mark.parametrize("name", ["second.txt", "third.txt", "unseen.txt"])
def test_the_score_on_harder_prompts(name):
    right, found, wanted = map(sum, zip(*(tally(*row) for row in labelled(name)), strict=True))
    print(f"{name}: precision {right / found:.2f}, recall {right / wanted:.2f}")
    assert right / found >= 0.85 and right / wanted >= 0.7


@pytest.mark.parametrize(
    ("prompt", "values"),
    [
        ("Please always use type hints, and never commit to main!", ["always use type hints", "never commit to main"]),
        ("Actually I prefer pytest over unittest", ["I prefer pytest over unittest"]),
        ("Don\u2019t use emojis in commit messages", ["Don't use emojis in commit messages"]),
        ("When you write SQL, put keywords in upper case.", ["When you write SQL, put keywords in upper case"]),
        ("Rules:\n- Always use `uv run`\n- **NEVER** push to main", ["Always use `uv run`", "NEVER push to main"]),
        ("For Go code:\n- always use table tests", ["for go code: always use table tests"]),
        ("fix the login test and from now on dont skip tests", ["from now on dont skip tests"]),
        ("always use pnpm now add a login page", ["always use pnpm"]),
        ("dist/ is generated, never edit it", ["dist/ is generated, never edit it"]),
        ("You keep adding comments. Stop it.", ["You keep adding comments. Stop it"]),
        ("Always run the linter before\nyou commit.", ["Always run the linter before you commit"]),
    ],
)
def test_a_rule_is_kept_in_the_users_words_and_without_the_request_beside_it(prompt, values):
    assert rules(prompt) == values


@pytest.mark.parametrize(
    "text",
    [
        "Never mind. Never mind that, never seen it.",
        "It always fails. I always get this error. You always forget the tests.",
        "Always fails on CI. Never happened locally.",
        "The workers retry and never give up.",
        "Do you prefer tabs? How do I avoid this error",
        "Users prefer dark mode.",
        "If it fails, never retry.",
        "Avoid it. Never do that again. I prefer the second one.",
        "Always up for a refactor. Never want to see that again. I prefer #3.",
        "Use Redis.",
        "Always use [REDACTED]",
        "Always use " + "very " * 60 + "long names",
    ],
    ids=lambda text: text[:40],
)
def test_other_text_gives_no_rule(text):
    assert rules(text) == []


WORDS = (
    "always|never|prefer|avoid|use|I|we'd|rather|for|in|over|not|,|;|:|-|.|?|`|\"|tabs|Foo|\n|**|please|\udcff|no|when"
    "|you|from now on|remember|and|now|fix|it|stop|don't|should|every|tests|rule|#|btw"
)


@given(st.lists(st.sampled_from(WORDS.split("|")), max_size=14).map(" ".join) | st.text())
def test_any_text_yields_distinct_keys_and_single_lines(text):
    preferences = extract_preferences(text)
    assert len(dict(preferences)) == len(preferences)
    assert all(key and value and "\n" not in value for key, value in preferences)


RULES = st.sampled_from(["always use pnpm", "never push to main", "always run the linter", "we never squash"])


@given(RULES, st.sampled_from(["for now", "today", "in this PR", "this time", "until the release"]))
def test_a_limit_of_time_cancels_any_rule(rule, limit):
    assert rules(rule) == [rule] and rules(f"{rule} {limit}") == rules(f"{limit}, {rule}") == []


@given(RULES, st.sampled_from(["fix the header", "add a login page"]), st.sampled_from([". ", "\n", " btw "]))
def test_a_request_beside_a_rule_stays_out_of_it(rule, request_text, joint):
    assert rules(f"{request_text}{joint}{rule}") == rules(f"{rule}{joint}{request_text}") == [rule]


@pytest.mark.isolated
def test_a_rule_reaches_the_next_session_through_the_hook(scratch):
    agent = Agent("claude", scratch)
    prompts = [
        "When you write SQL, put keywords in upper case.",
        "Remember: timestamps are stored in UTC. Now add the audit column.",
        "Add a cache to the resolver. Never keep an entry longer than a minute.",
        "Proofread my sign:\n\nAlways wash your hands.",
    ]
    for number, prompt in enumerate(prompts):
        agent.prompt(prompt, session_id="earlier", prompt_id=str(number))
        agent.stop(session_id="earlier", prompt_id=str(number))
        await_detached()
    learned = ["When you write SQL, put keywords in upper case", "Remember: timestamps are stored in UTC"]
    assert [value for (value,) in agent.rows("SELECT value FROM user_preferences ORDER BY pref_id")] == learned
    context = context_of(Agent("codex", scratch).send("SessionStart", session_id="later"))
    assert all(rule in context for rule in learned)

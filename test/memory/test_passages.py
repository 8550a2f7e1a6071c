import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.secrets import mask_secrets
from heimdall.base.secrets.parts import both_ends
from heimdall.memory import records
from heimdall.memory.search.passages import CUT, passage
from heimdall.memory.search.question import concepts_in
from support.memory import add_as_original, memory, memory_in_process, memory_json

SENTENCE = "The ferry leaves the north pier at dawn."
FILLER = "Nothing of note happened on that day. "
prose = st.lists(st.sampled_from([FILLER, "A pier. ", "word ", "\n", "İß数 ", "x" * 90 + " ", "north "]), max_size=120)


def pick(text, query, width=200):
    return passage(text, concepts_in(query), width)


@given(st.text(max_size=300), st.integers(1, 12), st.text(max_size=12), st.integers(0, 400))
def test_any_passage_fits(text, times, query, width):
    assert len(pick(text * times, query, width)) <= width


@given(prose, prose, st.integers(150, 900))
def test_a_planted_sentence_is_found_and_nothing_is_made_up(before, after, width):
    text = f"{''.join(before)}\n{SENTENCE} {''.join(after)}"
    found = pick(text, "when do ferries leave the pier?", width)
    assert "ferry leaves the north pier" in found and found.removeprefix(CUT).removesuffix(CUT) in text
    assert (found == text) == (len(text) <= width)


@pytest.mark.parametrize(
    ("query", "sentence"),
    [
        ("retry", "It retries twice."),
        ("run", "The job ran late."),
        ("cafe", "Le Café est fermé."),
        ("k8s", "Kubernetes evicts it."),
        ("http response", "See parseHTTPResponse for that."),
        ("uth", "It is OAuth2."),
        ("连接池", "数据库连接池需要配置。"),
        ("note", "Nothing of note"),
    ],
)
@pytest.mark.parametrize("times", [20, 1000])
def test_each_way_that_a_search_matches(query, sentence, times):
    assert sentence in pick(f"{FILLER * times}{sentence} {FILLER * times}", query)


def test_a_word_counts_more_than_its_letters_inside_another():
    assert "The port is" in pick(f"{'A report came. ' * 50}{FILLER * 50}The port is shut. {FILLER * 50}", "port")


def test_cuts_fall_between_sentences_and_are_marked():
    found = pick(f"{FILLER * 99}{SENTENCE} {FILLER * 99}", "ferry")
    assert found.startswith(f"{CUT}Nothing") and found.endswith(f"day.{CUT}")
    assert pick(FILLER * 99, "absent").startswith(FILLER)


@pytest.mark.parametrize(
    "secret",
    [
        f"<private>{FILLER * 200} hunter2 ferry {FILLER * 200}</private>",
        "-----BEGIN RSA PRIVATE KEY-----\n" + f"{'hunter2A' * 8}\n" * 60 + "-----END RSA PRIVATE KEY-----\nferry",
        "password=" + "hunter2A" * 20 + " ferry",
        f"<private>a <private>b</private> {FILLER * 200} hunter2 ferry {FILLER * 200}</private>",
        f"<PRIVATE >{FILLER * 200} hunter2 ferry {FILLER * 200}</PRIVATE >",
        "-----BEGIN RSA PRIVATE KEY-----\n"
        + f"web-1 | {'hunter2A' * 8}\n" * 60
        + "-----END RSA PRIVATE KEY-----\nferry",
        f"List<Private>{FILLER * 200} hunter2 ferry {FILLER * 200}</Private>",
    ],
    ids=["span", "key", "assignment", "nested", "spelled otherwise", "key from a log", "told by its end"],
)
def test_a_cut_lays_no_secret_bare(secret):
    text = f"{FILLER * 99}{secret} {FILLER * 99}"
    assert "hunter2" not in pick(text, "ferry")
    assert "hunter2" not in mask_secrets(both_ends(text, len(FILLER) * 99 + 500))


def test_recall_prints_the_passage_and_json_keeps_the_whole(db):
    text = f"{FILLER * 1500}{SENTENCE} {FILLER * 1500}"
    records.add_interaction(db, "s", "Tell me all", text)
    records.add_insight(db, "s", "sre", f"Harbour notes\n{text}")
    printed = memory("recall", "ferry").stdout
    assert printed.count(SENTENCE) == 2 and "Harbour notes" in printed and len(printed) <= 8000
    assert "heimdall-memory show interaction 1" in printed and "heimdall-memory show insight 1" in printed
    for result in memory_json("recall", "ferry")["results"]:
        assert text in result["text"] and SENTENCE in result["passage"] and len(result["passage"]) < 800


def test_recall_keeps_to_any_budget(db):
    for filler in (FILLER * 300, "a\n" * 3000, "\x1b\t" * 3000, "", FILLER * 9, "é" * 5000):
        records.add_interaction(db, "s", f"{filler} ferry", f"{filler} {SENTENCE} {filler}")
    add_as_original([f"{SENTENCE} {FILLER * 300}"] * 3)
    for budget in (0, 30, 150, 400, 1000, 3000, 8000, 50_000):
        printed = memory_in_process("recall", "ferry", "--budget", str(budget))
        assert len(printed) <= budget
        if budget >= 400:
            assert "ferry" in printed.partition("\n")[2]
            assert ("raise --budget" in printed) == (printed.count("Date:") < 9) == (budget < 8000)
    assert len(memory("recall", "ferry", env={"PYTHONIOENCODING": "ascii"}).stdout) <= 8000
    assert "--budget" in memory("recall", "ferry", "--budget", "lots", code=1).stderr

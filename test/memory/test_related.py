import pytest

from heimdall.memory import records
from heimdall.memory.search import index
from heimdall.memory.search.related import MOST_TOLD, PASSAGE_CHARS, related, shortlist
from support.labelled_prompts import labelled
from support.memory import add_as_original

WEBHOOKS = "customers report duplicate webhook deliveries again"
FILLER = "".join(f"Module {number} is tidy, and the amount of code in it is fine. " for number in range(160))
TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


@pytest.fixture
def shop(db):
    labelled("shop").store_in(db)
    return db


def rows(db, prompt, **left_out):
    return [(row.kind, row.id) for row in related(db, prompt, **left_out)]


@pytest.mark.parametrize("name", ["shop", "clinic", "fleet"])
def test_most_prompts_that_bear_are_told_and_everyday_ones_are_not(db, name):
    prompts = labelled(name)
    prompts.store_in(db)
    missed = [text for text, wanted in prompts.bearing if not any(wanted in row.passage for row in related(db, text))]
    told = [text for text in prompts.everyday if related(db, text)]
    assert len(missed) <= 0.2 * len(prompts.bearing), missed
    assert len(told) <= 0.03 * len(prompts.everyday), told


def test_what_a_record_holds(shop):
    [row] = related(shop, WEBHOOKS)
    assert (row.kind, row.id, set(row.shared), row.is_cut) == ("interaction", 1, {"webhook", "deliveries"}, False)
    assert row.passage.startswith("Q: Why are some webhook") and "A: The provider" in row.passage
    assert row.timestamp.startswith("20") and row.score > 0


@pytest.mark.parametrize("kind", ["insight", "interaction"])
@pytest.mark.parametrize("times", [1, 50])
def test_a_sentence_deep_in_a_long_row(shop, kind, times):
    text = f"{FILLER * times}Refund amounts are rounded half to even. {FILLER * times}"
    if kind == "insight":
        records.add_insight(shop, "s", "sre", f"Billing review\n{text}")
    else:
        records.add_interaction(shop, "s", "Billing review", text)
    [row] = related(shop, "how are refund amounts rounded?")
    assert row.kind == kind and row.is_cut and len(row.passage) < PASSAGE_CHARS + 20
    assert "Billing review" in row.passage and "Refund amounts are rounded half to even." in row.passage


def test_words_that_lie_far_apart_are_no_match(shop):
    records.add_interaction(shop, "s", "Review", f"A penguin. {FILLER} A colony. {FILLER} A census.")
    assert rows(shop, "penguin colony census") == []


def test_long_rows_with_every_word_do_not_crowd_out_a_short_one(shop):
    for number in range(15):
        records.add_interaction(shop, f"s{number}", "Review", f"Handler. {FILLER} Webhook. {FILLER} Idempotent.")
    assert rows(shop, "is the webhook handler idempotent?") == [("interaction", 1)]


def test_what_the_model_still_has_is_left_out(shop):
    assert rows(shop, WEBHOOKS, session_id="earlier-0") == []
    assert rows(shop, WEBHOOKS, session_id="earlier-0", in_context_since="2999") == [("interaction", 1)]
    assert rows(shop, WEBHOOKS, shown={("interaction", 1)}) == []
    assert rows(shop, WEBHOOKS, shown={("insight", 1)}, never={1}) == [("interaction", 1)]


def test_barred_and_retired_insights_are_left_out(shop):
    prompt = "umlauts come out as garbage on the label printer"
    [(_, row_id)] = rows(shop, prompt)
    assert rows(shop, prompt, never={row_id}) == []
    records.add_insight(shop, "s", "sre", "We print nothing", supersedes=row_id)
    assert rows(shop, prompt) == []


def test_copies_are_told_once(shop):
    copies = [records.add_insight(shop, "s", "sre", "Penguin colonies are counted by drone") for _ in range(9)]
    prompt = "how are penguin colonies counted?"
    assert rows(shop, prompt) == [("insight", copies[-1])]
    assert rows(shop, prompt, shown={("insight", copies[-2])}) == []


def test_a_subject_that_came_up_often_is_still_told(shop):
    for number in range(20):
        records.add_interaction(shop, f"s{number}", "How are penguin colonies counted?", f"By drone, on day {number}.")
    assert len(rows(shop, "how are penguin colonies counted?")) == MOST_TOLD


def test_an_order_given_before_is_a_chore_but_a_question_asked_before_is_not(shop):
    records.add_interaction(shop, "s", "warm the tile atlas", "Warmed the tile atlas in 9 seconds.")
    assert rows(shop, "warm the tile atlas") == []
    assert rows(shop, "why is the tile atlas cold?")
    assert (
        rows(shop, "Why are some webhook deliveries arriving twice?") == rows(shop, "fix the webhook deliveries") != []
    )


def test_a_name_from_the_code_is_a_subject_but_a_products_name_is_not(shop):
    records.add_interaction(shop, "s", "Port loadAtlas to TypeScript", "loadAtlas is TypeScript now.")
    assert rows(shop, "loadAtlas looks sluggish")
    assert rows(shop, "how do generics work in TypeScript?") == []


@pytest.mark.parametrize("layout", ["{prompt}\n{paste}", "{paste}\n{prompt}"])
def test_a_request_beside_a_paste(shop, layout):
    paste = "\n".join(f"frame{number} at address{number}" for number in range(30_000))
    assert rows(shop, layout.format(prompt=WEBHOOKS, paste=paste)) == [("interaction", 1)]


def test_words_too_common_to_read_all_their_rows(db):
    add_as_original(["The alpha, beta and gamma rays are shielded"])
    add_as_original(f"{word} {n}" for n in range(shortlist._READ_UP_TO + 1) for word in ("alpha", "beta", "gamma"))
    index.catch_up(db)
    assert rows(db, "alpha beta gamma")[0] == ("insight", 1)


def test_a_passage_is_masked_printable_and_bounded(db):
    add_as_original([f"Penguin colony census\x1b[2J\nuses {TOKEN} " + "\x07" * 600])
    [row] = related(db, "the penguin colony census")
    assert row.passage.isprintable() and TOKEN[4:12] not in row.passage and len(row.passage) < PASSAGE_CHARS + 60

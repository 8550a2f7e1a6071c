import pytest
from hypothesis import given
from hypothesis import strategies as st

from heimdall.base.errors import HeimdallError
from heimdall.memory import records
from heimdall.memory.schema.text_tables import INSIGHT, KINDS
from heimdall.memory.search import analysis, candidates, engine, hits, index, overlap, related
from heimdall.memory.search.filters import Filters
from heimdall.memory.search.question import dates_in
from heimdall.memory.search.stemmer import stem
from support.memory import add_as_original

CORPUS = [
    "Deployments timed out while the migration was running",
    "parseHTTPResponse drops the max_retry_count header",
    "Le café de Zoë est fermé à Łódź",
    "数据库连接池需要在启动前配置",
    "猫はデータベースの接続を切りました",
    "OAuth2 refresh fails at 100% CPU; don't retry /v1/login",
    "Kubernetes evicts pods that lack limits",
    "ПАРОЛЬ хранится отдельно",
    "To be or not to be",
]


def add(db, *texts, impact=1.0):
    return [records.add_insight(db, "s", "sre", text, impact) for text in texts]


def ids(db, text, limit=50, kinds=KINDS, **filters):
    return [hit.id for hit in engine.search(db, text, kinds, limit, Filters(**filters)).hits]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("deploy", [1]),
        ("Why did the deployment time out?", [1]),
        ("who ran migrations", [1]),
        ("http response", [2]),
        ("retryCount", [2]),
        ("parseXMLRequest", []),
        ("cafe zoe lodz", [3]),
        ("cafe\u0301", [3]),
        ("连接池", [4]),
        ("如何配置数据库", [4]),
        ("池", [4]),
        ("データベース", [5]),
        ("ﾃﾞｰﾀﾍﾞｰｽ", [5]),
        ("猫が好き", [5]),
        ("uth", [6]),
        ("%", [6]),
        ("don't", [6]),
        ("k8s", [7]),
        ("is kube broken", [7]),
        ("пароль", [8]),
        ("not to be", [9]),
        ("nothing like it", []),
    ],
)
def test_what_a_query_finds(db, text, expected):
    add(db, *CORPUS)
    assert ids(db, text) == expected


def test_every_substring_that_the_original_finds_is_found(db):
    add(db, *CORPUS)

    @given(st.sampled_from([*CORPUS, "sre"]), st.integers(0, 50), st.integers(0, 30), st.booleans())
    def check(text, start, length, shout):
        piece = text[start : start + length]
        piece = piece.upper() if shout and piece.isascii() else piece
        original = db.execute("SELECT insight_id FROM insights WHERE instr(lower(insight_text), lower(?))", (piece,))
        assert {row[0] for row in original} <= set(ids(db, piece))

    check()
    assert len(ids(db, "SRE")) == len(ids(db, "")) == len(CORPUS)


def test_no_text_is_an_error_to_store_or_to_search_for(db):
    pieces = [
        '"',
        "'",
        "*",
        "(",
        "NEAR",
        " OR ",
        "head:",
        "-",
        "^",
        "\\",
        "\0",
        "\udcff",
        "\ud800",
        "数",
        "²",
        "ß",
        "1",
    ]

    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=4), max_size=8).map("".join))
    def check(text):
        [row_id] = add(db, f"note {text} end")
        engine.search(db, text, KINDS, 3)
        related.related(db, text)
        overlap.overlaps(db, row_id)
        assert row_id in ids(db, f"note {text} end", limit=500)

    check()


def test_a_query_past_the_limit_is_refused(db):
    with pytest.raises(HeimdallError, match="10,000"):
        ids(db, "x" * 10_001)


def test_relevance_then_impact_then_recency(db):
    [partial] = add(db, "redis dashboards look fine", impact=5)
    [important] = add(db, "redis eviction hurts checkout", impact=4)
    older, newer = add(db, "redis eviction hurts search", "redis eviction hurts billing")
    assert ids(db, "redis eviction") == [important, newer, older, partial]


def test_whole_words_come_before_substrings(db):
    inside, whole = add(db, "the report is late", "the port is closed")
    assert ids(db, "port") == [whole, inside]


def test_filters_and_more(db):
    records.add_insight(db, "a", "SRE", "cache one")
    records.add_insight(db, "b", "security", "cache two")
    records.add_interaction(db, "a", "cache three", "")
    db.execute("UPDATE insights SET timestamp = '2024-05-01T23:00:00' WHERE insight_id = 1")
    for text in ("cache", "ach"):
        assert ids(db, text, category="sre") == ids(db, text, until="2024-05-01") == [1]
        assert ids(db, text, session_id="b") == ids(db, text, kinds=(INSIGHT,), since="2024-05-02") == [2]
        assert [engine.search(db, text, KINDS, limit).more for limit in (2, 3)] == [True, False]


def test_a_superseded_insight_is_history(db):
    add(db, "queue is SQS")
    records.add_insight(db, "s", "sre", "queue is Kafka", supersedes=1)
    assert (ids(db, "queue"), ids(db, "ueu"), ids(db, "sqs", include_retired=True)) == ([2], [2], [1])
    for old, cause in ((1, "already retired"), (99, "no insight 99")):
        with pytest.raises(HeimdallError, match=cause):
            records.add_insight(db, "s", "sre", "queue is NATS", supersedes=old)
    assert ids(db, "nats") == []


def test_the_turn_before_lends_its_words_to_the_answer(db):
    for session, question in (("a", "Which broker backs billing?"), ("b", "Any lunch plans today?")):
        records.add_interaction(db, session, question, "")
        records.add_interaction(db, session, "We chose RabbitMQ", "")
    for number in range(10):
        records.add_interaction(db, "c", f"filler {number}", "")
    ranked = ids(db, "which broker did we choose for billing")
    assert ranked.index(2) < ranked.index(4)


def test_too_many_matches_to_score_still_give_the_best(db):
    [important] = add(db, "alpha note kept", impact=5)
    [both] = add(db, "alpha beta together")
    add_as_original(
        f"{word} note {number}" for word in ("alpha", "beta") for number in range(candidates._SCORE_UP_TO + 1)
    )
    index.catch_up(db)
    assert ids(db, "alpha", 1) == [important]
    assert ids(db, "alpha beta", 1) == [both]
    assert set(ids(db, "alpha", session_id="s")) == {important, both}


@pytest.mark.parametrize(
    "forms",
    ["cache caches cached caching", "retry retries retried", "configure configuration configured", "run running ran"],
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize(
    ("word", "parts"),
    [("parseHTTPResponse2", "parse HTTP Response 2"), ("userIDs", "user IDs"), ("Redis", ""), ("9fceb02d", "")],
)
def test_identifier_parts(word, parts):
    assert analysis.identifier_parts(word) == parts.split()


@pytest.mark.parametrize(
    ("text", "dates"),
    [
        ("on 2024-03-05", [(2024, 3, 5)]),
        ("5th March, 2024", [(2024, 3, 5)]),
        ("back in June", [(None, 6, None)]),
        ("May I march on?", []),
    ],
)
def test_dates_named_in_a_query(text, dates):
    assert dates_in(text) == dates


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("the deployment keeps timing out during a migration, can you look?", [1]),
        ("rename parseHTTPResponse to something shorter and tidy the module", [2]),
        ("x " * 50_000 + "why does kubernetes evict my pods?", [7]),
        ("fix the failing tests", []),
        ("add a header to the landing page and make the footer sticky", []),
        ("", []),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_only_what_clearly_bears_on_a_prompt_is_offered(db, prompt, expected):
    add(db, *CORPUS)
    assert [hit.id for hit in related.related(db, prompt)] == expected
    assert related.related(db, prompt, shown=[("insight", row_id) for row_id in expected]) == []


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("Flush the CDN cache after each deploy", "flush CDN caches after deploys.", "duplicate"),
        ("Use Postgres for the session store", "Use Redis for the session store", "contradiction"),
        ("Squash commits before merging", "Never squash commits before merging", "contradiction"),
        ("--no-verify is banned", "--no-verify is not banned", "contradiction"),
        ("The API timeout is 30 seconds", "The API timeout is 60 seconds", "contradiction"),
        ("Use Postgres for the session store", "Postgres vacuum runs nightly on replicas", None),
    ],
)
def test_overlap_with_an_earlier_insight(db, old, new, relation):
    _, new_id = add(db, old, new)
    assert [(found.relation, found.insight.id) for found in overlap.overlaps(db, new_id)] == [(relation, 1)][
        : bool(relation)
    ]


@pytest.mark.parametrize("stored", [None, -2.0, 0.0, 1.0, 4.5])
def test_candidates_are_chosen_by_the_impact_that_ranks_them(db, stored):
    [(factor,)] = db.execute(f"SELECT {hits.IMPACT_FACTOR} FROM (SELECT ? AS impact_score)", (stored,))
    assert factor == pytest.approx(hits.impact_factor(hits.impact_of(stored)))

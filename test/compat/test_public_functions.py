"""Scripts call these as the first release's docstrings showed."""

from heimdall.memory import brief, consolidation, extraction, location, recalled, records, store
from heimdall.memory.search import related
from support.garbage import mark_as_repository

INSIGHT = "The ledger exporter needs the vault unsealed first"


def test_the_memorys_example(scratch):
    mark_as_repository(scratch / "work")
    with store.open_store(location.project_store(str(scratch / "work")), create=True, timeout=0.5) as db:
        records.start_session(db, "s")
        insight = records.add_insight(db, "s", "sre", INSIGHT)
        assert INSIGHT in brief.brief(db, budget=3000, session_id="s")
        hits = related.relevant_insights(db, "why does the ledger exporter need the vault?", exclude=[])
        assert INSIGHT in recalled.wrap_recalled("\n".join(map(brief.insight_line, hits)))
        assert related.relevant_insights(db, INSIGHT, 1, [insight]) == []
        assert records.add_interaction(db, "s", "Always use pnpm.", "Billing requires Redis.", 3) == 1
        assert consolidation.consolidate(db, "s", max_rows=20).preferences == 1
        assert consolidation.complete_session(db, "s").rows == 0


def test_extraction():
    assert {"PREDICATES", "Fact", "extract_facts", "extract_preferences"} <= set(extraction.__all__)
    assert [value for _, value in extraction.extract_preferences("Always use pnpm.")] == ["Always use pnpm"]

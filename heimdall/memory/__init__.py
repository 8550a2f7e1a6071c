r"""The agents' memory in SQLite.

Import the module that you need: none of these loads SQLModel, and each failure is a HeimdallError.

    path = location.project_store(folder)  # None outside a project
    with store.open_store(path, create=True, timeout=0.5) as db:
        records.start_session(db, session_id)
        brief.brief(db, budget=3000, session_id=session_id)  # already marked as recalled
        found = search.related.related(db, prompt, shown=shown, session_id=session_id)
        recalled.wrap_recalled("\n".join(row.passage for row in found))
        records.add_interaction(db, session_id, request, response, tokens)
        consolidation.consolidate(db, session_id, max_rows=20)
        consolidation.complete_session(db, session_id)
        copies.keeping.keep(db, path)  # after the last write

Interactions go to `privacy.tracked.store_for_prompts(path)`, which is `path` unless git tracks it.
"""

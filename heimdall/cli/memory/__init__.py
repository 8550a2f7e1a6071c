"""`heimdall-memory`, also `memory_agent.py`."""

from __future__ import annotations

import sys

from heimdall.cli import launcher

# Verb: its module and function, the least and most arguments, and its options besides --db and --json.
HOT_VERBS: dict[str, tuple[str, str, int, int, tuple[str, ...]]] = {
    "init": ("writing", "init", 0, 0, ()),
    "start": ("writing", "start", 1, 1, ()),
    "complete": ("writing", "complete", 1, 1, ()),
    "add-interaction": ("writing", "add_interaction", 3, 4, ()),
    "add-insight": ("writing", "add_insight", 3, 4, ("--supersedes",)),
    "set-preference": ("writing", "set_preference", 2, 2, ()),
    "core set": ("writing", "core_set", 3, 3, ()),
    "query": ("searching", "query", 1, 1, ("--limit", "--category", "--session", "--since", "--until")),
    "recall": ("searching", "recall", 1, 1, ("--limit", "--category", "--session", "--since", "--until")),
    "query-graph": ("showing", "query_graph", 1, 1, ("--depth",)),
    "context": ("showing", "context", 0, 1, ("--budget",)),
    "core show": ("showing", "core_show", 0, 2, ()),
    "query-preferences": ("showing", "query_preferences", 0, 0, ()),
    "recent": ("showing", "recent", 0, 1, ()),
    "stats": ("showing", "stats", 0, 0, ()),
    "summary": ("showing", "stats", 0, 0, ()),
}


def main() -> None:
    # Hosts call this from hooks, where exit code 2 would block the agent.
    launcher.launch("heimdall-memory", "heimdall.cli.memory.app", _shortcut, error_code=1)


def _shortcut(arguments: list[str]) -> int | None:
    verb_words = 2 if arguments[:1] == ["core"] else 1
    entry = HOT_VERBS.get(" ".join(arguments[:verb_words]))
    if entry is None:
        return None
    module, function, least, most, own_options = entry
    texts: list[str] = []
    options: dict[str, str] = {}
    as_json = False
    rest = iter(arguments[verb_words:])
    for word in rest:
        if word.startswith("--") and 0 < len(texts) < least:
            return None  # It may be text.
        if word == "--json":
            as_json = True
        elif word in ("--db", *own_options) and (value := next(rest, None)) is not None:
            options[word[2:]] = value
        elif word.startswith("--") or word == "-h":
            return None
        else:
            texts.append(word)
    if not least <= len(texts) <= most:
        return None
    from heimdall.cli.memory.call import Call

    __import__(f"{__name__}.{module}")
    getattr(sys.modules[f"{__name__}.{module}"], function)(Call(options.pop("db", None), as_json), *texts, **options)
    return 0

"""The search of the stand-alone script: the query, exactly as typed but in any letter case, anywhere in a row."""

from sqlite3 import Connection

from heimdall.memory.schema.text_tables import INSIGHT, Kind
from heimdall.memory.search import index
from heimdall.memory.search.analysis import is_spaced, term, words
from heimdall.memory.search.candidates import any_of
from heimdall.memory.search.filters import Filters
from heimdall.memory.search.question import is_stop_word

_MOST_EXPANSIONS = 200


def implied_by_terms(text: str) -> bool:
    """Whether every row that holds the text also holds one of its terms: only the outer words can be cut short."""
    return any(not is_stop_word(word) for word in words(text)[1:-1])


def find(db: Connection, kind: Kind, text: str, filters: Filters, limit: int) -> list[int]:
    """Highest impact first, then newest."""
    narrowing, values = filters.on_columns()
    if not index.is_behind(db, kind) and (terms := _terms_that_could_hold(db, kind, text)) is not None:
        if not terms:
            return []
        narrowing += f" AND {kind.key} IN (SELECT rowid FROM {kind.search_table}(?))"
        values.append(any_of(terms))
    pattern = like_pattern(text)
    # The plus keeps SQLite from walking the impact index, which would read the rows out of order.
    order = "+impact_score DESC, timestamp DESC, insight_id DESC" if kind is INSIGHT else f"{kind.key} DESC"
    rows = db.execute(
        f"SELECT {kind.key} FROM {kind.table} WHERE ({kind.head} LIKE ? ESCAPE '\\' OR {kind.body} LIKE ? ESCAPE '\\')"
        f"{narrowing}{filters.on_id(kind, kind.key)} ORDER BY {order} LIMIT ?",
        (pattern, pattern, *values, limit),
    )
    return [row[0] for row in rows]


def like_pattern(text: str) -> str:
    """For `LIKE ? ESCAPE '\\'`. SQLite would end the pattern at a NUL, and so match too much."""
    return "%" + text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_").replace("\0", "_") + "%"


def _terms_that_could_hold(db: Connection, kind: Kind, text: str) -> set[str] | None:
    """Any row with the text has one of these terms. None when they would be too many to help."""
    found = words(text)
    if not found:
        return None
    place = max(range(len(found)), key=lambda place: len(found[place]))
    if 0 < place < len(found) - 1:
        return {term(found[place])}
    if not is_spaced(found[place]):
        return {found[place]} if len(found[place]) > 1 else None
    terms = db.execute(
        "SELECT term FROM search_words WHERE kind = ? AND instr(word, ?) LIMIT ?",
        (kind.name, found[place].casefold(), _MOST_EXPANSIONS + 1),
    ).fetchall()
    return {row[0] for row in terms} if len(terms) <= _MOST_EXPANSIONS else None

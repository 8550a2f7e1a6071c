"""The brief for a session's start: core notes, preferences and the insights that matter most, within a budget."""

from sqlite3 import Connection

from heimdall.base.record import Record
from heimdall.base.secrets import mask_secrets
from heimdall.base.text import printable, shorten
from heimdall.memory import clock, core
from heimdall.memory.gone_files import Files
from heimdall.memory.recalled import WRAPPER_CHARS, wrap_recalled
from heimdall.memory.schema.text_tables import INSIGHT, IS_INFERRED, LESSON_CATEGORY, NOT_RETIRED, id_list
from heimdall.memory.search import hits
from heimdall.memory.store import transaction

DEFAULT_BUDGET_CHARS = 4000
_LINE_CHARS = 500
_SHORTEST_CUT_LINE = 60
_TYPICAL_LINE_CHARS = 50
_HALF_LIFE_DAYS = 90


class Reader(Record):
    """Whom a brief is for."""

    folder: str = ""  # where to look for the files that notes name
    has_read: frozenset[int] = frozenset()  # insights that it gets in another way
    global_preferences: tuple[tuple[str, str], ...] = ()


_ANYONE = Reader()


def brief(
    db: Connection,
    budget: int = DEFAULT_BUDGET_CHARS,
    topic: str = "",
    session_id: str | None = None,
    reader: Reader = _ANYONE,
) -> str:
    """Marked as recalled, and empty when there is nothing to say. With a final newline it still fits the budget.

    The core notes of `session_id` come first. With a `topic`, the insights are those that a search for it finds.
    """
    most = budget // _TYPICAL_LINE_CHARS + 1
    files = Files(reader.folder)
    with transaction(db, write=False):
        insights = _about(db, topic, most) if topic.strip() else _most_important(db, most, reader.has_read)
        sections = [
            ("Core notes", 0.6, _core_lines(db, session_id, most)),
            ("Preferences", 0.4, _preference_lines(db, most, reader.global_preferences)),
            ("Insights", 1.0, list(map(insight_line, insights))),
        ]
    sections = [(title, share, list(map(files.marked, lines))) for title, share, lines in sections]
    return wrap_recalled(_fit(sections, budget - WRAPPER_CHARS))


def insight_line(hit: hits.Hit) -> str:
    impact = hits.impact_of(hit.details["impact_score"])
    return _line(f"[{str(hit.details['category']).lower()}, impact {impact:g}, #{hit.id}] {hit.text}")


def _line(text: str, width: int = _LINE_CHARS) -> str:
    # Rows that the stand-alone script stored were never masked.
    return shorten("- " + printable(" ".join(mask_secrets(text[: 4 * width]).split())), width)


def _core_lines(db: Connection, session_id: str | None, most: int) -> list[str]:
    own = core.notes(db, session_id) if session_id else []
    others = [note for note in core.notes(db) if note not in own][:most]
    labelled = [(note.name, note) for note in own] + [(f"{note.name} ({note.session_id})", note) for note in others]
    return [_line(f"{label}: {note.value}", core.BUDGET_CHARS + _LINE_CHARS) for label, note in labelled]


def _preference_lines(db: Connection, most: int, everywhere: tuple[tuple[str, str], ...]) -> list[str]:
    """Those set by hand come first, and the project's own value wins over a global one."""
    rows = db.execute(
        f"SELECT {IS_INFERRED} AS is_learned, key, value FROM user_preferences "
        "ORDER BY is_learned, updated_at DESC LIMIT ?",
        (most,),
    ).fetchall()
    by_hand = {key: value for is_learned, key, value in rows if not is_learned}
    pairs = [*by_hand.items(), *(pair for pair in everywhere if pair[0] not in by_hand)]
    # A learned rule is a whole sentence, and its key may name the choice that it replaced.
    learned = dict.fromkeys(str(value) for is_learned, _, value in rows if is_learned)
    return [*(_line(f"{key}: {value}") for key, value in pairs), *map(_line, learned)]


def _about(db: Connection, topic: str, most: int) -> list[hits.Hit]:
    from heimdall.memory.search.engine import search

    return search(db, topic, (INSIGHT,), most).hits


def _most_important(db: Connection, most: int, left_out: frozenset[int]) -> list[hits.Hit]:
    """By impact, of which age takes away at most half."""
    current = (
        f"SELECT insight_id, impact_score, timestamp FROM insights WHERE +insight_id {NOT_RETIRED} "
        f"AND +insight_id NOT IN ({id_list(left_out)}) AND +category IS NOT '{LESSON_CATEGORY}' ORDER BY"
    )
    rows = {
        row
        for order in ("impact_score DESC, insight_id DESC", "timestamp DESC")
        for row in db.execute(f"{current} {order} LIMIT ?", (most,))
    }
    weighed = [
        (hits.impact_of(impact) * (1 + 0.5 ** (clock.age_days(timestamp) / _HALF_LIFE_DAYS)), row_id)
        for row_id, impact, timestamp in rows
    ]
    loaded = (hits.load(db, INSIGHT, row_id) for _, row_id in sorted(weighed, reverse=True)[:most])
    said: dict[str, hits.Hit] = {}
    for hit in loaded:
        text = hit.text[: 4 * _LINE_CHARS]
        said.setdefault(text, hit._replace(text=text))
    return list(said.values())


def _fit(sections: list[tuple[str, float, list[str]]], room: int) -> str:
    """Each section may take its share of the room that is left, and more if the later ones do not need it."""
    blocks = [[f"## {title}", *lines] if lines else [] for title, _, lines in sections]
    kept: list[str] = []
    for place, (_, share, _) in enumerate(sections):
        taken = _take(blocks[place], max(int(room * share), room - sum(map(_size, blocks[place + 1 :]))))
        room -= _size(taken)
        kept += taken
    return "\n".join(kept)


def _take(block: list[str], room: int) -> list[str]:
    """The heading and the first lines that fit. Only a first line is cut to fit, and never left as a stub."""
    taken: list[str] = []
    for line in block:
        if len(line) >= room:
            if len(taken) == 1 and room > _SHORTEST_CUT_LINE:
                taken.append(shorten(line, room - 1))
            break
        taken.append(line)
        room -= len(line) + 1
    return taken if len(taken) > 1 else []


def _size(lines: list[str]) -> int:
    return sum(len(line) + 1 for line in lines)

"""What a prompt is told without asking, where a wrong passage costs more than a missed one."""

from collections.abc import Collection, Container, Iterator
from sqlite3 import Connection

from heimdall.base.record import Record
from heimdall.base.text import printable
from heimdall.logs.debug import debug
from heimdall.memory.schema.text_tables import INSIGHT, KINDS, LESSON_CATEGORY, NOT_RETIRED, Kind, id_list
from heimdall.memory.search import hits, index
from heimdall.memory.search.candidates import any_of
from heimdall.memory.search.question import Concept
from heimdall.memory.search.related import likeness
from heimdall.memory.search.related.shortlist import Shortlist
from heimdall.memory.search.related.subject import Subject, subjects_of
from heimdall.memory.store import transaction

MOST_TOLD = 3
PASSAGE_CHARS = 700
_PASSAGE_WORDS = 5
_LEAST_OF_BEST = 0.55
_SIZED, _COMPARED = 40, 12
_READ_CHARS = 300_000


class Related(Record):
    """`passage` is one masked, printable line. `shared` has the prompt's words that the row has too, rarest first."""

    kind: str
    id: int
    timestamp: str
    passage: str
    score: float
    shared: tuple[str, ...]
    is_cut: bool


class _LeftOut(Record):
    never: Container[int]
    session_id: str | None
    in_context_since: str


class _Compared(Record):
    """Rows with one `source` are one witness: the turns of a session. Those with one `content` are copies."""

    kind: Kind
    id: int
    source: object
    content: int
    likeness: likeness.Likeness


def related(
    db: Connection,
    prompt: str,
    *,
    shown: Collection[tuple[str, int]] = (),
    session_id: str | None = None,
    in_context_since: str = "",
    never: Container[int] = (),
) -> list[Related]:
    """The few passages that clearly bear on a prompt, best first: usually none.

    A row that was `shown`, by kind and id, is not replaced by a weaker one. Insights in `never`, and the exchanges of
    `session_id` from the stored time `in_context_since` on, are treated as if the store lacked them.
    """
    index.catch_up_briefly(db)
    with transaction(db, write=False):
        bearing = _on_any_subject(db, prompt, KINDS, _LeftOut(never, session_id, in_context_since))
        return [_told(db, row) for row in _new(bearing, shown)]


def relevant_insights(db: Connection, prompt: str, limit: int = 3, exclude: Collection[int] = ()) -> list[hits.Hit]:
    """The same for insights alone, each whole."""
    index.catch_up_briefly(db)
    with transaction(db, write=False):
        bearing = _on_any_subject(db, prompt, (INSIGHT,), _LeftOut((), None, ""))
        return [hits.load(db, INSIGHT, row.id, row.likeness.similarity) for row in bearing if row.id not in exclude][
            :limit
        ]


def _on_any_subject(db: Connection, prompt: str, kinds: Collection[Kind], left_out: _LeftOut) -> list[_Compared]:
    shortlists = [Shortlist(db, kind) for kind in kinds]
    return next(filter(None, (_bearing(db, shortlists, subject, left_out) for subject in subjects_of(prompt))), [])


def _bearing(db: Connection, shortlists: list[Shortlist], subject: Subject, left_out: _LeftOut) -> list[_Compared]:
    row_count = sum(shortlist.row_count for shortlist in shortlists)
    weights = {
        concept: likeness.weight_of(
            concept, sum(shortlist.frequency(any_of(concept.terms)) for shortlist in shortlists), row_count
        )
        for concept in subject.concepts
    }
    rows = [row for shortlist in shortlists for row in _compared(db, shortlist, subject, weights, left_out)]
    rows.sort(key=lambda row: (row.likeness.similarity, row.id), reverse=True)
    fitting = [row for row in rows if likeness.shares_a_subject(subject, row.likeness, row.kind is INSIGHT)]
    margin = None
    if fitting:
        best = fitting[0]
        others: dict[object, float] = {}
        for row in rows:
            if row.source != best.source and row.content != best.content:
                others.setdefault(row.source, row.likeness.similarity)
        margin = likeness.margin(best.likeness, list(others.values()), row_count)
    debug(
        "memory.related",
        words=" ".join(concept.word for concept in weights),
        alike=[(row.kind.name, row.id, round(row.likeness.similarity, 2)) for row in rows[:5]],
        on_the_subject=[(row.kind.name, row.id) for row in fitting[:5]],
        margin=margin,
    )
    if margin is None or margin < 0:
        return []
    return [row for row in fitting if row.likeness.similarity >= _LEAST_OF_BEST * best.likeness.similarity]


def _compared(
    db: Connection, shortlist: Shortlist, subject: Subject, weights: dict[Concept, float], left_out: _LeftOut
) -> Iterator[_Compared]:
    kind = shortlist.kind
    if not (found := shortlist.weigh({any_of(concept.terms): weight for concept, weight in weights.items()})):
        return
    barred = _barred(db, kind, found, left_out)
    heaviest = sorted(((weight, row_id) for row_id, weight in found.items() if row_id not in barred), reverse=True)
    unread = _READ_CHARS
    for row_id in shortlist.best_first(found, (row_id for _, row_id in heaviest[:_SIZED]))[:_COMPARED]:
        for head, body, session_id in db.execute(
            f"SELECT head, body, session_id FROM {kind.table} "
            f"CROSS JOIN {kind.search_table} ON {kind.search_table}.rowid = {kind.key} WHERE {kind.key} = ?",
            (row_id,),
        ):
            source = row_id if kind is INSIGHT else (session_id,)
            content = hash((head[:_READ_CHARS], body[:_READ_CHARS]))
            yield _Compared(kind, row_id, source, content, likeness.compare(subject, weights, head, body))
            unread -= len(head) + len(body)
        if unread < 0:
            return


def _barred(db: Connection, kind: Kind, row_ids: Collection[int], left_out: _LeftOut) -> set[int]:
    if kind is INSIGHT:
        # A lesson is told whole, after the failure, and never as a passage without its quotation marks.
        barred = db.execute(
            f"SELECT insight_id FROM insights WHERE insight_id IN ({id_list(row_ids)}) "
            f"AND (+category = '{LESSON_CATEGORY}' OR NOT +insight_id {NOT_RETIRED})"
        )
        return {row[0] for row in barred} | {row_id for row_id in row_ids if row_id in left_out.never}
    in_context = db.execute(
        "SELECT interaction_id FROM interactions WHERE session_id = ? AND +timestamp >= ?",
        (left_out.session_id, left_out.in_context_since),
    )
    return {row[0] for row in in_context}


def _new(rows: list[_Compared], shown: Collection[tuple[str, int]]) -> list[_Compared]:
    distinct: dict[int, _Compared] = {}
    for row in rows:
        distinct.setdefault(row.content, row)
    said = {row.content for row in rows if (row.kind.name, row.id) in shown}
    return [row for row in list(distinct.values())[:MOST_TOLD] if row.content not in said]


def _told(db: Connection, row: _Compared) -> Related:
    from heimdall.memory.search.passages import CUT, excerpt

    hit, shared = hits.load(db, row.kind, row.id), row.likeness.shared
    head, body, is_cut = excerpt(hit, shared[:_PASSAGE_WORDS], PASSAGE_CHARS)
    sides = (("", head),) if row.kind is INSIGHT else (("Q: ", head), ("A: ", body))
    line = printable(" ".join(mark + " ".join(text.split()) for mark, text in sides if text))
    # Spelling out control characters makes a text longer.
    if len(line) > (most := PASSAGE_CHARS + 50):
        line, is_cut = line[:most] + CUT, True
    words = tuple(concept.word for concept in shared)
    return Related(hit.kind, hit.id, hit.timestamp, line, round(row.likeness.similarity, 3), words, is_cut)

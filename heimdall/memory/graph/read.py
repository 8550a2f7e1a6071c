"""Reading the graph: what surrounds an entity, and which facts bear on a query."""

from collections.abc import Iterable
from sqlite3 import Connection

from heimdall.base.record import Record
from heimdall.memory.graph.write import MANUAL, PRUNED, Source
from heimdall.memory.intake import clean_text
from heimdall.memory.schema.text_tables import NOT_RETIRED, id_list
from heimdall.memory.search.hits import Hit
from heimdall.memory.search.question import is_stop_word
from heimdall.memory.search.substring import like_pattern
from heimdall.memory.store import transaction

_MOST_SOURCES = 20
_MOST_CITED = 3
_MOST_FACTS = 10
_MOST_QUERY_WORDS = 50
_LONGEST_NAME_WORDS = 4
_PUNCTUATION = "\"'`()[]{},;:?!"

_STANDS = f"(kind != 'insight' OR row_id {NOT_RETIRED})"
# An edge stated only by superseded insights is history. The stand-alone script cites nothing.
_IS_CURRENT = (
    f"(EXISTS (SELECT 1 FROM citations WHERE rel_id = edge.rel_id AND {_STANDS}) "
    "OR NOT EXISTS (SELECT 1 FROM citations WHERE rel_id = edge.rel_id))"
)


class Entity(Record):
    id: int
    name: str
    type: str


class Edge(Record):
    id: int
    source: Entity
    predicate: str
    target: Entity
    sources: list[Source]

    def citation(self) -> str:
        wording = {MANUAL: "added by hand", PRUNED: "pruned interaction {}"}
        cited = [wording.get(source.kind, source.kind + " {}").format(source.id) for source in self.sources]
        cited = list(dict.fromkeys(cited)) or ["source not recorded"]
        more = ", ..." if len(cited) > _MOST_CITED else ""
        return f"(relationship {self.id}: {', '.join(cited[:_MOST_CITED])}{more})"

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "source": self.source.name,
            "predicate": self.predicate,
            "target": self.target.name,
            "source_id": self.source.id,
            "target_id": self.target.id,
            "sources": [source._asdict() for source in self.sources],
        }


class Neighbourhood(Record):
    """`branches` holds each edge once, under the id of the entity from which it was reached."""

    roots: list[Entity]
    branches: dict[int, list[Edge]]
    more: bool

    @property
    def edges(self) -> list[Edge]:
        return [edge for edges in self.branches.values() for edge in edges]

    @property
    def entities(self) -> list[Entity]:
        return list(dict.fromkeys([*self.roots, *(end for edge in self.edges for end in (edge.source, edge.target))]))

    def as_json(self) -> dict[str, object]:
        return {
            "matches": [root.id for root in self.roots],
            "entities": [entity._asdict() for entity in self.entities],
            "relationships": [edge.as_json() for edge in self.edges],
            "more": self.more,
        }


def neighbourhood(db: Connection, name: str, depth: int, limit: int) -> Neighbourhood:
    """Entities whose names hold `name`, shortest first, and the edges within `depth` steps in either direction."""
    pattern = like_pattern(clean_text(name, "the name", limit=10_000).strip())
    with transaction(db, write=False):
        rows = db.execute(
            "SELECT entity_id, name, type FROM entities WHERE name LIKE ? ESCAPE '\\' ORDER BY length(name), 1 LIMIT ?",
            (pattern, limit + 1),
        ).fetchall()
        roots = [Entity(row[0], str(row[1]), str(row[2])) for row in rows[:limit]]
        more = len(rows) > limit
        distances = {root.id: 0 for root in roots}
        queue = list(distances)
        branches: dict[int, list[Edge]] = {}
        seen: set[int] = set()
        for entity_id in queue:
            if distances[entity_id] >= depth:
                break
            edges = [edge for edge in _edges(db, _touching([entity_id]), limit + 1) if edge.id not in seen]
            branches[entity_id] = edges[: limit - len(seen)]
            if len(seen) + len(edges) > limit:
                return Neighbourhood(roots, branches, True)
            seen.update(edge.id for edge in edges)
            for end in (end for edge in edges for end in (edge.source, edge.target) if end.id not in distances):
                distances[end.id] = distances[entity_id] + 1
                queue.append(end.id)
    return Neighbourhood(roots, branches, more)


def related_facts(db: Connection, query: str, hits: list[Hit]) -> list[Edge]:
    """Edges at entities that the query names, then edges that its results state."""
    with transaction(db, write=False):
        if db.execute("SELECT 1 FROM relationships").fetchone() is None:
            return []
        cited = "SELECT rel_id FROM citations WHERE kind = ? AND row_id = ?"
        stated = [rel_id for hit in hits[:_MOST_FACTS] for (rel_id,) in db.execute(cited, (hit.kind, hit.id))]
        edges = _edges(db, _touching(_named_entities(db, query)), _MOST_FACTS)
        edges += _edges(db, f"rel_id IN ({id_list(stated)})", _MOST_FACTS)
    return list({edge.id: edge for edge in edges}.values())[:_MOST_FACTS]


def _named_entities(db: Connection, query: str) -> list[int]:
    words = [word.rstrip(".").strip(_PUNCTUATION).removesuffix("'s") for word in clean_text(query).split()]
    del words[_MOST_QUERY_WORDS:]
    phrases = {
        " ".join(words[start : start + length])
        for start in range(len(words))
        for length in range(1, _LONGEST_NAME_WORDS + 1)
    }
    names = [phrase for phrase in phrases if not is_stop_word(phrase)]
    named = f"SELECT entity_id FROM entities WHERE name COLLATE NOCASE IN ({','.join('?' * len(names))})"
    return [row[0] for row in db.execute(named, names)]


def _touching(entity_ids: Iterable[int]) -> str:
    ids = id_list(entity_ids)
    return f"(source_id IN ({ids}) OR target_id IN ({ids}))"


def _edges(db: Connection, condition: str, limit: int) -> list[Edge]:
    rows = db.execute(
        "SELECT rel_id, predicate, source_id, source.name, source.type, target_id, target.name, target.type "
        "FROM relationships AS edge CROSS JOIN entities AS source ON source.entity_id = source_id "
        "CROSS JOIN entities AS target ON target.entity_id = target_id "
        f"WHERE {condition} AND {_IS_CURRENT} ORDER BY +rel_id LIMIT ?",
        (limit,),
    ).fetchall()
    edges = []
    for rel_id, predicate, *ends in rows:
        source, target = (Entity(end[0], str(end[1]), str(end[2])) for end in (ends[:3], ends[3:]))
        edges.append(Edge(rel_id, source, str(predicate), target, _sources(db, rel_id)))
    return edges


def _sources(db: Connection, rel_id: int) -> list[Source]:
    rows = db.execute(
        f"SELECT kind, row_id, session_id FROM citations WHERE rel_id = ? AND {_STANDS} LIMIT ?",
        (rel_id, _MOST_SOURCES),
    )
    return [Source(*row) for row in rows]

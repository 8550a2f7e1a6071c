"""A part of the graph as a tree, or as a Mermaid flowchart."""

from collections.abc import Iterator

from heimdall.memory.graph.read import Entity, Neighbourhood

# A branch, the last branch, and the indents under each.
_BOX = ("├── ", "└── ", "│   ", "    ")
_ASCII = ("|-- ", "`-- ", "|   ", "    ")


def tree(graph: Neighbourhood, unicode: bool = True) -> list[str]:
    """Each edge is drawn once. `->` points away from the entity above, and `<-` towards it."""
    glyphs = _BOX if unicode else _ASCII
    drawn = {root.id for root in graph.roots}
    connected = {end.id for edge in graph.edges for end in (edge.source, edge.target)}

    def branches(entity: Entity, indent: str) -> Iterator[str]:
        edges = graph.branches.get(entity.id, [])
        # Claimed before descending, so that each entity is opened where it is nearest to a root.
        ends = [edge.target if edge.source.id == entity.id else edge.source for edge in edges]
        opened = {end.id for end in ends} - drawn
        drawn.update(opened)
        for edge, end in zip(edges, ends, strict=True):
            arrow, is_last = "->" if edge.source.id == entity.id else "<-", edge is edges[-1]
            yield f"{indent}{glyphs[is_last]}{arrow} {edge.predicate} {arrow} {_label(end)} {edge.citation()}"
            if end.id in opened:
                opened.remove(end.id)
                yield from branches(end, indent + glyphs[2 + is_last])

    lines = []
    for root in graph.roots:
        lines += [_label(root), *branches(root, "")]
        if root.id not in connected and not graph.more:
            lines.append(f"{glyphs[1]}(no relationships)")
    return lines


def no_match(name: str) -> str:
    return f"No entities found matching '{name}'."


def _label(entity: Entity) -> str:
    return f"[{entity.type.upper()}] {entity.name}"


def mermaid(graph: Neighbourhood) -> list[str]:
    nodes = [f'    n{entity.id}["{_escaped(entity.name)}"]' for entity in graph.entities]
    edges = [f'    n{edge.source.id} -->|"{_escaped(edge.predicate)}"| n{edge.target.id}' for edge in graph.edges]
    return ["graph LR", *nodes, *edges]


def _escaped(text: str) -> str:
    return "".join(char if char.isalnum() or char in " _-./@:+,'" else f"#{ord(char)};" for char in text)

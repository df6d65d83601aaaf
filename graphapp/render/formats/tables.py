"""The formats for other programs to read, GraphML and CSV. Each row of a card is a node in them."""

import io
import re
from collections.abc import Iterator
from typing import Any

import networkx as nx

from graphapp.render.formats.spreadsheets import spreadsheet_csv
from graphapp.render.picture import Card, ColumnLink, Figures, Link, MapPicture, Picture, Row, ServicesPicture
from graphapp.render.wording import badges_text, summary

_NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_END_COLUMNS = (
    "id",
    "kind",
    "namespace",
    "name",
    "label",
    "time",
    "state",
    "beyond_upstream",
    "beyond_downstream",
    "logical_date",
    "partitions",
    "fate",
    "badges",
    "marks",
    "field",
)
_EDGE_COLUMNS = ("provenance", "confidence", "reason", "run_count", "marks", "transformation")
_RELATION_COLUMNS = ("relation", *Figures.__struct_fields__)


def to_graphml(picture: Picture) -> str:
    # Two entities can be joined by several relations.
    graph: nx.DiGraph[str] = (nx.MultiDiGraph if isinstance(picture, ServicesPicture) else nx.DiGraph)(
        **_xml_values({"focus": picture.focus, "truncated": picture.truncated, "summary": summary(picture)})
    )
    # Nodes are numbered, as a name may hold characters that XML has no way to write.
    for index, number, card, row in _rows(picture):
        place = {"x": card.x, "y": card.y + row.y, "title": card.title, "group": card.group, "row_count": row.row_count}
        facts = _node_facts(card, row)
        graph.add_node(f"n{index}r{number}", **_xml_values({"node_id": facts.pop("id"), **facts, **place}))
    for index, edge in enumerate(picture.edges):
        origin, destination = f"n{edge.origin}r{edge.origin_row}", f"n{edge.destination}r{edge.destination_row}"
        key = {"key": f"e{index}"} if graph.is_multigraph() else {"id": f"e{index}"}
        graph.add_edge(origin, destination, **key, **_xml_values(_edge_facts(edge, picture)))
    for index, link in enumerate(picture.column_edges):
        for name, facts in _column_ends(picture, link):
            graph.add_node(name, **_xml_values({"node_id": facts.pop("id"), **facts}))
        origin, destination = (name for name, _ in _column_ends(picture, link))
        graph.add_edge(origin, destination, id=f"c{index}", **_xml_values(_column_edge_facts(link)))
    output = io.BytesIO()
    nx.write_graphml_xml(graph, output, named_key_ids=False)
    return output.getvalue().decode()


def to_csv(picture: Picture) -> str:
    return spreadsheet_csv(_csv_lines(picture))


def _csv_lines(picture: Picture) -> Iterator[list[object]]:
    """A line for each edge, and one with no destination for each node that has no edge."""
    nodes = {(index, number): _node_facts(card, row).values() for index, number, card, row in _rows(picture)}
    lone = dict(nodes)
    ending = str(picture.truncated).lower(), picture.moment
    ends = [f"{end}_{column}" for end in ("origin", "destination") for column in _END_COLUMNS]
    columns = _EDGE_COLUMNS + _RELATION_COLUMNS * isinstance(picture, ServicesPicture)
    columns += ("count",) * isinstance(picture, MapPicture)
    yield [*ends, *columns, "truncated", "moment"]
    for edge in picture.edges:
        origin, destination = (edge.origin, edge.origin_row), (edge.destination, edge.destination_row)
        yield [*nodes[origin], *nodes[destination], *_edge_facts(edge, picture).values(), *ending]
        lone.pop(origin, None)
        lone.pop(destination, None)
    for link in picture.column_edges:
        cells = [value for _, facts in _column_ends(picture, link) for value in facts.values()]
        yield [*cells, *_column_edge_facts(link).values(), *ending]
    blanks = [None] * (len(_END_COLUMNS) + len(columns))
    yield from ([*node, *blanks, *ending] for node in lone.values())


def _rows(picture: Picture) -> Iterator[tuple[int, int, Card, Row]]:
    for index, card in enumerate(picture.cards):
        for number, row in enumerate(card.rows):
            yield index, number, card, row


def _node_facts(card: Card, row: Row) -> dict[str, Any]:
    kind = card.entity_type or card.kind
    identity = (row.id or card.id, kind, card.namespace, card.name, row.label.removeprefix("@") or None)
    facts = (*identity, row.time, row.state, card.beyond_upstream, card.beyond_downstream)
    notes = (row.logical_date, ", ".join(row.partitions), row.fate, badges_text(card), " ".join(row.marks), None)
    return dict(zip(_END_COLUMNS, (*facts, *(note or None for note in notes)), strict=True))


def _column_ends(picture: Picture, link: ColumnLink) -> Iterator[tuple[str, dict[str, Any]]]:
    for index, number in ((link.origin, link.origin_line), (link.destination, link.destination_line)):
        card = picture.cards[index]
        field = None if number is None else card.lines[number].field or card.lines[number].text
        facts = {"id": card.id, "kind": "column", "namespace": card.namespace, "name": card.name, "field": field}
        yield f"n{index}l{number or 0}", dict.fromkeys(_END_COLUMNS) | facts


def _column_edge_facts(link: ColumnLink) -> dict[str, Any]:
    facts = {"marks": " ".join(link.marks) or None, "transformation": link.transformation or None}
    return dict.fromkeys(_EDGE_COLUMNS) | facts


def _edge_facts(edge: Link, picture: Picture) -> dict[str, Any]:
    confidence = None if edge.confidence is None else float(edge.confidence)
    facts = (edge.provenance, confidence, edge.reason, edge.run_count, " ".join(edge.marks) or None, None)
    figures = {name: getattr(edge.figures, name, None) for name in Figures.__struct_fields__}
    related = {"relation": edge.relation, **figures} if edge.relation else {}
    return (
        dict(zip(_EDGE_COLUMNS, facts, strict=True))
        | related
        | ({"count": edge.count} if isinstance(picture, MapPicture) else {})
    )


def _xml_values(facts: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value
        for name, value in facts.items()
        if value is not None
    }

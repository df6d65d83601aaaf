"""One stop's edges, from row to row."""

from graphapp.render.cards.arrangement import Arrangement
from graphapp.render.cards.contents import Contents, End
from graphapp.render.cards.hiding import bridged
from graphapp.render.picture import Card, Link
from graphapp.store.facts import Edge

Port = tuple[int, int]  # a card's index, and a row's
UNCERTAIN_AT = 0.5


def make_links(contents: Contents, arrangement: Arrangement, cards: list[Card]) -> list[Link]:
    indexes = {card.id: index for index, card in enumerate(cards)}
    rows = {(card.id, row.id): number for card in cards for number, row in enumerate(card.rows)}

    def port(end: End) -> Port:
        index = indexes[arrangement.folded_into.get(end.card, end.card)]
        return index, rows.get(end, len(cards[index].rows) - 1)

    merged: dict[tuple[Port, Port], list[tuple[Edge, frozenset[str]]]] = {}
    for origin, second, before_last, destination in bridged(contents.edges, lambda end: end.card in arrangement.hidden):
        start, finish = port(origin), port(destination)
        first, last = contents.edges[origin, second], contents.edges[before_last, destination]
        held = second == destination and first.reason == "held"
        if start == finish and (held or cards[start[0]].kind == "group"):
            continue
        # A hidden run is the usual thing between two datasets, and needs no mark.
        plain = second == destination or (second == before_last and arrangement.hidden[second.card] == "jobs")
        facts = {
            "unwritten": contents.entries[destination.card][destination.entry].unwritten,
            "earlier": first.earlier_run or last.earlier_run,
            "indirect": not plain,
            "held": held,
        }
        marks = frozenset(mark for mark, holds in facts.items() if holds)
        if side := contents.edge_marks.get((origin, second)) or contents.edge_marks.get((before_last, destination)):
            marks |= {side}
        merged.setdefault((start, finish), []).append((min(first, last, key=_certainty), marks))

    links = []
    tracks: dict[int, dict[int, int]] = {}  # for each card, the rows that send an edge along its lane
    layout = arrangement.layout
    for start, finish in sorted(merged):
        source, target = cards[start[0]], cards[finish[0]]
        boxes = arrangement.box_of[source.id], arrangement.box_of[target.id]
        track = 0
        if layout.takes_lane(*boxes):
            taken = tracks.setdefault(start[0], {})
            track = taken.setdefault(start[1], len(taken))
        path = layout.path(*boxes, source.y + source.rows[start[1]].y, target.y + target.rows[finish[1]].y, track)
        links.append(_link(start, finish, merged[start, finish], path, layout.runs_back(*boxes)))
    return links


def _certainty(edge: Edge) -> float:
    return 2 if edge.confidence is None else edge.confidence


def _link(start: Port, finish: Port, edges: list[tuple[Edge, frozenset[str]]], path: str, back: bool) -> Link:
    edge, shared = edges[0]
    if len(edges) > 1:
        edge = min((edge for edge, _ in edges), key=_certainty)
        shared = shared.intersection(*(marks for _, marks in edges))
    marks = ["uncertain"] * (_certainty(edge) <= UNCERTAIN_AT) + sorted(shared)
    return Link(
        origin=start[0],
        origin_row=start[1],
        destination=finish[0],
        destination_row=finish[1],
        path="" if "held" in shared else path,
        provenance=edge.provenance,
        confidence=edge.confidence,
        reason=edge.reason,
        run_count=edge.run_count if len(edges) == 1 else None,
        count=len(edges),
        marks=tuple(marks + ["back"] * back),
    )

"""Which of a range's entities and edges are drawn. It never depends on the minute, so that scrubbing moves nothing."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import networkx as nx

from graphapp.entities.ids import EntityRef
from graphapp.render.services.identity import card_id
from graphapp.render.services.traffic import Series, Traffic

DEFAULT_MAX_ENTITIES = 150
_EDGES_PER_ENTITY = 3


@dataclass(frozen=True)
class Wanted:
    """An empty set lets everything through."""

    types: frozenset[str] = frozenset()
    relations: frozenset[str] = frozenset()
    around: str | None = None  # a card's id: keep what leads to it, and what it leads to
    most: int = DEFAULT_MAX_ENTITIES


class Selection(NamedTuple):
    entities: list[EntityRef]
    edges: list[Series]
    matching_entities: int  # before the cap
    matching_edges: int
    types: Counter[str]  # before the filters
    relations: Counter[str]

    @property
    def truncated(self) -> bool:
        return (len(self.entities), len(self.edges)) != (self.matching_entities, self.matching_edges)


def select(traffic: Traffic, wanted: Wanted) -> Selection:
    everything = traffic.all_entities
    edges = [
        series
        for key, series in traffic.edges.items()
        if (not wanted.relations or key.relation in wanted.relations)
        and (not wanted.types or {key.src.type, key.dst.type} <= wanted.types)
    ]
    entities = {end for series in edges for end in series.key[:2]}
    if not wanted.relations:
        entities |= {entity for entity in everything if not wanted.types or entity.type in wanted.types}
    if wanted.around:
        entities = _around(wanted.around, entities, edges)
        edges = [series for series in edges if {series.key.src, series.key.dst} <= entities]
    kept_entities, kept_edges = _capped(entities, edges, wanted.most)
    types, relations = Counter(one.type for one in everything), Counter(key.relation for key in traffic.edges)
    return Selection(kept_entities, kept_edges, len(entities), len(edges), types, relations)


def _around(card: str, entities: set[EntityRef], edges: list[Series]) -> set[EntityRef]:
    graph: nx.DiGraph[EntityRef] = nx.DiGraph([(series.key.src, series.key.dst) for series in edges])
    centres = {entity for entity in entities if card_id(entity) == card}
    graph.add_nodes_from(centres)
    return centres.union(*(nx.ancestors(graph, centre) | nx.descendants(graph, centre) for centre in centres))


def _capped(entities: set[EntityRef], edges: list[Series], most: int) -> tuple[list[EntityRef], list[Series]]:
    """Edges in trouble come first, then the busiest, and last the entities that have no edge."""
    kept: set[EntityRef] = set()
    kept_edges: list[Series] = []
    for series in sorted(edges, key=_importance):
        new = {series.key.src, series.key.dst} - kept
        if len(kept) + len(new) <= most and len(kept_edges) < most * _EDGES_PER_ENTITY:
            kept |= new
            kept_edges.append(series)
    kept.update(sorted(entities - kept)[: most - len(kept)])
    return sorted(kept), sorted(kept_edges, key=lambda series: series.key)


def _importance(series: Series) -> tuple[object, ...]:
    return not series.unanswered_minutes, not series.stoppages, -series.total.requests, series.key

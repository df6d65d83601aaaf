"""Entities, same-row edges and edges to datasets, from spans."""

from graphapp.entities import span_groups
from graphapp.entities.conventions import SAME_ROW_EDGES
from graphapp.entities.known_data import KnownData
from graphapp.entities.named import Named
from graphapp.entities.span_sources import SpanSources
from graphapp.entities.tally import Edge, Tally

DATA_CONFIDENCE = 0.8


def add_spans(sources: SpanSources, known: KnownData, named: Named, tally: Tally) -> None:
    wants_same_row = tally.wants_edges("attribute", *(rel_type for _, rel_type, _ in SAME_ROW_EDGES))
    wants_data = tally.wants_edges("trace", "reads", "writes")
    if not (tally.wants_entities or wants_same_row or wants_data):
        return
    for origin, seen, figures in span_groups.all_spans(sources, tally):
        described, source = sources.described(origin), sources.source(origin)
        for entity in described.values():
            tally.add_entity(seen, entity, source)
        for src, rel_type, dst in SAME_ROW_EDGES if wants_same_row else ():
            if src in described and dst in described:
                tally.add_edge(seen, Edge(described[src].ref, described[dst].ref, rel_type, "attribute"))
        target = sources.shapes[origin.shape].target
        key = known.dataset_of(target)
        if key is None or "service" not in described or (dataset := named.datasets([key]).get(key)) is None:
            continue
        tally.add_entity(seen, dataset, source)
        edge = Edge(described["service"].ref, dataset.ref, "writes" if target.writes else "reads", "trace")
        system = {"db.system" if target.is_database else "messaging.system": target.system} if target.system else None
        tally.add_edge(seen, edge, figures, DATA_CONFIDENCE, system)

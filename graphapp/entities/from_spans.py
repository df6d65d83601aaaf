"""Entities, same-row edges and edges to datasets, from spans."""

from graphapp.entities.conventions import SAME_ROW_EDGES
from graphapp.entities.known_data import KnownData
from graphapp.entities.named import Named
from graphapp.entities.rows import WINDOW
from graphapp.entities.span_sources import SpanSources
from graphapp.entities.tally import Edge, Tally
from graphapp.store.entities import span_groups
from graphapp.store.entities.span_reader import Origin

DATA_CONFIDENCE = 0.8


def add_described(sources: SpanSources, tally: Tally) -> None:
    wants_edges = tally.wants_edges("attribute", *(rel_type for _, rel_type, _ in SAME_ROW_EDGES))
    if not (tally.wants_entities or wants_edges):
        return
    edges: dict[Origin, list[Edge]] = {}
    for origin, seen in span_groups.origins_seen(sources, tally.windows):
        described = sources.described(origin)
        for entity in described.values() if tally.wants_entities else ():
            tally.add_entity(seen, entity, sources.source(origin))
        if origin not in edges:
            edges[origin] = [
                Edge(described[src].ref, described[dst].ref, rel_type, "attribute")
                for src, rel_type, dst in SAME_ROW_EDGES
                if wants_edges and src in described and dst in described
            ]
        for edge in edges[origin]:
            tally.add_edge(seen, edge)


def add_data_edges(sources: SpanSources, known: KnownData, named: Named, tally: Tally) -> None:
    if not (tally.wants_entities or tally.wants_edges("trace", "reads", "writes")):
        return
    shapes = known.shapes_by_dataset(tally.during.start)
    datasets = {shape: dataset for key, dataset in named.datasets(shapes).items() for shape in shapes[key]}
    probes = [(shape, tally.during) for shape in datasets]
    for _, (origin, seen, figures) in span_groups.spans_of_shapes(sources, probes, tally.width == WINDOW):
        dataset, target = datasets[origin.shape], sources.shapes[origin.shape].target
        tally.add_entity(seen, dataset, sources.source(origin))
        if service := sources.service(origin):
            edge = Edge(service, dataset.ref, "writes" if target.writes else "reads", "trace")
            system = {"db.system" if target.is_database else "messaging.system": target.system}
            tally.add_edge(seen, edge, figures, DATA_CONFIDENCE, system if target.system else None)

"""The reply of GET /column-lineage."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType
from msgspec.structs import replace

from graphapp.lineage.columns.graph import ColumnEdge, ColumnGraph, ColumnNode
from graphapp.queries.shapes.common import Hidden, Shape, Uuid
from graphapp.queries.shapes.graph import Beyond


class FieldTransformation(Shape):
    type: str | None
    subtype: str | None
    description: str | None
    masking: bool
    dataset_wide: Annotated[bool, Meta(description="It bears on every column, as a filter or a sort does")]
    derived: Annotated[bool, Meta(description="It was read from the SQL")]


class FieldEdge(Shape):
    origin: str
    destination: str
    transformations: list[FieldTransformation]
    masking: bool
    provenance: Literal["reported", "inferred"] | None
    confidence: float | None
    reason: Annotated[str | None, Meta(description="Why the source has this version, as in /lineage")]
    nested: Annotated[bool, Meta(description="It joins a struct and its member, within one dataset")]
    run_id: str | None
    job_id: str | None
    derived: Annotated[bool, Meta(description="The run did not report it: it was read from the SQL")]
    certain: Annotated[bool, Meta(description="False if it is only possible")] | UnsetType = UNSET
    why: Annotated[str, Meta(description="Why the SQL leaves it open")] | UnsetType = UNSET


class FieldSource(Shape):
    namespace: str
    dataset: str
    dataset_version: Uuid | None
    field: str
    transformation_description: str | None
    transformation_type: str | None


class FieldData(FieldSource):
    field_type: str | None
    input_fields: list[FieldSource]


class FieldNode(Shape):
    id: str
    type: Literal["DATASET_FIELD"]
    data: FieldData
    in_edges: list[FieldEdge]
    out_edges: list[FieldEdge]
    beyond: Beyond


class FieldDeadEnd(Shape):
    dataset_id: str
    direction: Literal["upstream", "downstream"]
    job_id: str
    why: str


class ColumnLineageGraph(Shape):
    graph: list[FieldNode]
    truncated: bool
    dead_ends: Annotated[list[FieldDeadEnd], Meta(description="Where the data goes on")] | UnsetType = UNSET
    hidden: Hidden | UnsetType = UNSET


def column_lineage_shape(graph: ColumnGraph, *, as_marquez: bool = False) -> ColumnLineageGraph:
    """Marquez's web UI needs each of `inEdges` to point from the field to its input, and its Java client a type."""
    shapes = {node.id: _node(node) for node in graph.nodes()}
    for origin, destination, edge in graph.edges():
        shape, target = _edge(origin, destination, edge), shapes[destination]
        shapes[origin].out_edges.append(shape)
        target.in_edges.append(replace(shape, origin=destination, destination=origin) if as_marquez else shape)
        target.data.input_fields.append(_source(shapes[origin].data, edge))
    for node in shapes.values():
        node.data.field_type = node.data.field_type or ("UNKNOWN" if as_marquez else None)
        for first in node.data.input_fields[:1]:
            node.data.transformation_type = first.transformation_type
            node.data.transformation_description = first.transformation_description
    dead_ends = dead_end_shapes(graph)
    return ColumnLineageGraph(list(shapes.values()), graph.truncated, dead_ends or UNSET, graph.hidden or UNSET)


def dead_end_shapes(graph: ColumnGraph) -> list[FieldDeadEnd]:
    return [FieldDeadEnd(end.dataset.id, end.side, end.job.id, end.sentence) for end in graph.dead_ends_in_order()]


def _node(node: ColumnNode) -> FieldNode:
    data = FieldData(
        namespace=node.dataset.namespace,
        dataset=node.dataset.name,
        dataset_version=node.version.uuid if node.version else None,
        field=node.field,
        transformation_description=None,
        transformation_type=None,
        field_type=node.type,
        input_fields=[],
    )
    beyond = Beyond(upstream=node.beyond_upstream, downstream=node.beyond_downstream)
    return FieldNode(id=node.id, type="DATASET_FIELD", data=data, in_edges=[], out_edges=[], beyond=beyond)


def _edge(origin: str, destination: str, edge: ColumnEdge) -> FieldEdge:
    return FieldEdge(
        origin=origin,
        destination=destination,
        transformations=[FieldTransformation(**step._asdict()) for step in edge.transformations],
        masking=edge.masking,
        provenance=edge.binding.provenance,
        confidence=edge.binding.confidence,
        reason=edge.binding.reason,
        nested=edge.nested,
        run_id=edge.run.run_id if edge.run else None,
        job_id=edge.job.id if edge.job else None,
        derived=edge.link.derived,
        certain=UNSET if edge.binding.certain and not edge.link.doubt else False,
        why=edge.link.doubt or UNSET,
    )


def _source(data: FieldData, edge: ColumnEdge) -> FieldSource:
    first = next(iter(edge.transformations), None)
    return FieldSource(
        namespace=data.namespace,
        dataset=data.dataset,
        dataset_version=data.dataset_version,
        field=data.field,
        transformation_description=first.description if first else None,
        transformation_type=(first.subtype or first.type) if first else None,
    )

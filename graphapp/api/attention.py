"""How the data is doing: GET /stale and /attention."""

from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.schema import reads
from graphapp.lineage.catalog.summaries import all_datasets
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.node_ids import resolve
from graphapp.lineage.quality.attention import needs_attention
from graphapp.lineage.quality.freshness import stale_datasets
from graphapp.queries.attention import (
    AttentionQuery,
    AttentionReply,
    StaleDatasets,
    StaleQuery,
    attention_shape,
    stale_shapes,
)


class StaleView(ReadView):
    @reads("listStale", "The datasets whose inputs have moved on", StaleDatasets, StaleQuery, "lineage")
    def get(self, request: Request) -> Response:
        with self.reading(request, StaleQuery) as (history, query):
            asked = [resolve(history, node_id).dataset for node_id in query.validated_data["nodeId"]]
            if None in asked:
                raise BadQuestion("nodeId: Each must be a dataset's id.")
            datasets = [dataset for dataset in asked if dataset] or all_datasets(history)
            stale = stale_datasets(history, datasets, query.validated_data.get("at"))
        return Response(StaleDatasets(stale=stale_shapes(stale)))


class AttentionView(ReadView):
    @reads("getAttention", "What needs attention", AttentionReply, AttentionQuery, "lineage")
    def get(self, request: Request) -> Response:
        with self.reading(request, AttentionQuery) as (history, query):
            return Response(attention_shape(history, needs_attention(history, query.validated_data.get("at"))))

"""How the data is doing: GET /stale and /attention."""

from typing import Annotated, Any

from msgspec import Meta
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.params import TextField, TimeField
from graphapp.api.schema import reads
from graphapp.api.shapes.common import Shape, Time
from graphapp.events.times import format_known_time, format_time
from graphapp.lineage.attention import Attention, needs_attention
from graphapp.lineage.catalog import all_datasets
from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.facts import DatasetRef
from graphapp.lineage.freshness import Staleness, stale_datasets
from graphapp.lineage.history import History
from graphapp.lineage.node_ids import resolve

_CHANGE_KINDS = ("added", "removed", "retyped")


class AttentionQuery(serializers.Serializer):
    at = TimeField(required=False, help_text="Answer as of this time")


class StaleQuery(AttentionQuery):
    nodeId = serializers.ListField(child=TextField(), default=list, help_text="Dataset ids. By default, all datasets")


class StaleDataset(Shape):
    node_id: str
    version_id: str
    input_id: Annotated[str, Meta(description="The input to blame")]
    newer_version_id: Annotated[str, Meta(description="Not yet taken in: of that input, or of a dataset further up")]
    built_from_id: Annotated[str, Meta(description="The version that was taken in its place")]


class StaleDatasets(Shape):
    stale: list[StaleDataset]


def stale_shapes(stale: dict[DatasetRef, Staleness]) -> list[StaleDataset]:
    return [
        StaleDataset(
            node_id=dataset.id,
            version_id=why.version.id,
            input_id=why.input.id,
            newer_version_id=why.newer.id,
            built_from_id=why.built_from.id,
        )
        for dataset, why in sorted(stale.items(), key=lambda pair: pair[0].id)
    ]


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


class Failure(Shape):
    node_id: str
    job_id: str
    time: Time | None
    error: str | None


class FailedTests(Shape):
    node_id: str
    tests: list[dict[str, Any]]


class Overdue(Shape):
    node_id: Annotated[str, Meta(description="Its last version")]
    usual_interval_seconds: int
    silent_seconds: int


class ChangedSchema(Shape):
    node_id: str
    time: Time | None
    added: list[str]
    removed: list[str]
    retyped: list[str]
    noticed_by: Annotated[str | None, Meta(description="The run that read it, where no write reported the change")]


class AttentionReply(Shape):
    at: Time
    failures: list[Failure]
    failed_tests: list[FailedTests]
    overdue: list[Overdue]
    schema_changes: list[ChangedSchema]


def attention_shape(history: History, found: Attention) -> AttentionReply:
    errors = history.contents(run.error_key for run in found.failures)
    return AttentionReply(
        at=format_time(found.now),
        failures=[
            Failure(
                node_id=run.id,
                job_id=run.job.id,
                time=format_known_time(run.last_event),
                error=errors.get(run.error_key, {}).get("message"),
            )
            for run in found.failures
        ],
        failed_tests=[
            FailedTests(node_id=version.id, tests=[result.assertion for result in results])
            for version, results in found.failed_tests
        ],
        overdue=[
            Overdue(node_id=version.id, usual_interval_seconds=usual // 10**6, silent_seconds=silence // 10**6)
            for version, usual, silence in found.overdue
        ],
        schema_changes=[
            ChangedSchema(
                node_id=change.version.id,
                time=format_known_time(change.time),
                **{kind: [column.name for column in change.columns if column.kind == kind] for kind in _CHANGE_KINDS},
                noticed_by=change.reader.id if change.reader else None,
            )
            for change in found.schema_changes
        ],
    )


class AttentionView(ReadView):
    @reads("getAttention", "What needs attention", AttentionReply, AttentionQuery, "lineage")
    def get(self, request: Request) -> Response:
        with self.reading(request, AttentionQuery) as (history, query):
            return Response(attention_shape(history, needs_attention(history, query.validated_data.get("at"))))

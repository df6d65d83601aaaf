"""The questions of what needs attention and what is stale, and their replies."""

from typing import Annotated, Any

from msgspec import Meta
from rest_framework import serializers

from graphapp.lineage.quality.attention import TOPICS, Attention, trouble_of
from graphapp.lineage.quality.freshness import Staleness
from graphapp.queries.params import TextField, TimeField, WordField
from graphapp.queries.shapes.common import Shape, Time
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History
from graphapp.util.times import format_known_time, format_time

_CHANGE_KINDS = ("added", "removed", "retyped")


class AttentionQuery(serializers.Serializer):
    at = TimeField(required=False, help_text="Answer as of this time")


class StaleQuery(AttentionQuery):
    nodeId = serializers.ListField(child=TextField(), default=list, help_text="Dataset ids. By default, all datasets")


class DismissalQuery(serializers.Serializer):
    topic = WordField(list(TOPICS))
    nodeId = TextField(help_text="That of an entry under the topic")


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


class Failure(Shape):
    node_id: str
    job_id: str
    time: Time | None
    error: str | None


class SilentRun(Shape):
    node_id: str
    job_id: str
    time: Annotated[Time | None, Meta(description="Of its last event")]
    silent_seconds: int
    streaming: bool
    parent_ended: bool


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


class DismissedTrouble(Shape):
    topic: str
    node_id: str
    dismissed_at: Time
    dismissed_by: str


class DismissalState(Shape):
    topic: str
    node_id: str
    dismissed: bool


class AttentionReply(Shape):
    at: Time
    failures: list[Failure]
    silent: list[SilentRun]
    failed_tests: list[FailedTests]
    overdue: list[Overdue]
    schema_changes: list[ChangedSchema]
    dismissed: Annotated[list[DismissedTrouble], Meta(description="What would else be in the other lists")]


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
        silent=[
            SilentRun(
                node_id=run.id,
                job_id=run.job.id,
                time=format_known_time(run.last_event),
                silent_seconds=silence // 10**6,
                streaming=bool(run.streaming),
                parent_ended=parent_ended,
            )
            for run, silence, parent_ended in found.silent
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
        dismissed=[
            DismissedTrouble(topic, trouble_of(finding).about.id, format_time(row.dismissed_at), row.dismissed_by)
            for topic, finding, row in found.dismissed
        ],
    )

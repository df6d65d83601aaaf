"""The questions of what needs attention and what is stale, and their replies."""

from operator import attrgetter
from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType
from rest_framework import serializers

from graphapp.lineage.errors import BadQuestion
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.wording import describe, failed_assertions
from graphapp.lineage.node_ids import resolve
from graphapp.lineage.quality.attention import TOPICS, Attention, Entry
from graphapp.lineage.quality.estate_freshness import all_stale
from graphapp.lineage.quality.freshness import stale_datasets
from graphapp.lineage.quality.schema_signals import column_changes
from graphapp.queries.params import TextField, TimeField, WordField
from graphapp.queries.shapes.common import Shape, Time
from graphapp.store.history import History
from graphapp.store.runs.unfinished_runs import parents_ends
from graphapp.util.times import SECOND, format_known_time, format_time

_CHANGE_KINDS = ("added", "removed", "retyped")


class _ListsQuery(serializers.Serializer):
    at = TimeField(required=False, help_text="Answer as of this time")
    limit = serializers.IntegerField(required=False, min_value=0, max_value=2**31 - 1, help_text="By default, all")
    offset = serializers.IntegerField(default=0, min_value=0, max_value=2**31 - 1)

    def rows(self) -> slice:
        start, limit = self.validated_data["offset"], self.validated_data.get("limit")
        return slice(start, None if limit is None else start + limit)


class AttentionQuery(_ListsQuery):
    def reply(self, history: History) -> "AttentionReply":
        return _attention_shape(history, Attention(history, self.validated_data.get("at")), self.rows())


class StaleQuery(_ListsQuery):
    nodeId = serializers.ListField(child=TextField(), default=list, help_text="Dataset ids. By default, all datasets")

    def reply(self, history: History) -> "StaleDatasets":
        given = self.validated_data
        asked = [resolve(history, node_id).dataset for node_id in given["nodeId"]]
        if None in asked:
            raise BadQuestion("nodeId: Each must be a dataset's id.")
        datasets, at = [dataset for dataset in asked if dataset], given.get("at")
        stale = stale_datasets(history, datasets, at) if datasets else all_stale(history, at)
        page = sorted(stale, key=attrgetter("id"))[self.rows()]
        shown = [
            StaleDataset(dataset.id, why.version.id, why.input.id, why.newer.id, why.built_from.id)
            for dataset in page
            for why in [stale[dataset]]
        ]
        return StaleDatasets(shown, len(stale))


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
    total_count: int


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


class Anomaly(Shape):
    node_id: str
    time: Time | None
    kinds: list[str]
    summary: str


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
    anomalies: Annotated[list[Anomaly], Meta(description="Abnormal measures, and versions marked as bad")]
    dismissed: Annotated[list[DismissedTrouble], Meta(description="What would else be in the other lists")]
    total_counts: Annotated[dict[str, int], Meta(description="With `limit`: each list's whole length")] | UnsetType = (
        UNSET
    )


def _attention_shape(history: History, found: Attention, rows: slice) -> AttentionReply:
    entries, now = {topic: found.entries(topic, rows) for topic in TOPICS}, found.sight.moment.now
    failed, silent = ([entry.run for entry in entries[topic] if entry.run] for topic in ("failures", "silent"))
    errors, orphans = history.contents(run.error_key for run in failed), parents_ends(history, silent)
    counts = {topic: found.count(topic) for topic in TOPICS} | {"dismissed": len(found.dismissed)}
    return AttentionReply(
        at=format_time(now),
        failures=[
            Failure(
                node_id=run.id,
                job_id=run.job.id,
                time=format_known_time(run.last_event),
                error=errors.get(run.error_key, {}).get("message"),
            )
            for run in failed
        ],
        silent=[
            SilentRun(
                node_id=run.id,
                job_id=run.job.id,
                time=format_known_time(run.last_event),
                silent_seconds=(now - run.last_event) // SECOND,
                streaming=bool(run.streaming),
                parent_ended=orphans.get(run.row, now) < now,
            )
            for run in silent
        ],
        failed_tests=[FailedTests(entry.node_id, failed_tests_of(history, entry)) for entry in entries["failedTests"]],
        overdue=[
            Overdue(entry.node_id, int(entry.last.value or 0) // SECOND, (now - entry.time) // SECOND)
            for entry in entries["overdue"]
        ],
        schema_changes=[
            ChangedSchema(
                node_id=entry.node_id,
                time=format_known_time(entry.time),
                **{kind: [column.name for column in columns if column.kind == kind] for kind in _CHANGE_KINDS},
                noticed_by=entry.run.id if entry.run and entry.signal.of_whole else None,
            )
            for entry in entries["schemaChanges"]
            for columns in [column_changes(history, *entry.last.contents)]
        ],
        anomalies=[
            Anomaly(
                entry.node_id,
                format_known_time(entry.time),
                [one.kind for one in entry.signals],
                summary_of(found.sight, entry),
            )
            for entry in entries["anomalies"]
        ],
        dismissed=[
            DismissedTrouble(topic, entry.node_id, format_time(row.dismissed_at), row.dismissed_by)
            for topic, entry, row in found.dismissed[rows]
        ],
        total_counts=UNSET if rows.stop is None else counts,
    )


def failed_tests_of(history: History, entry: Entry) -> list[dict[str, Any]]:
    in_order = sorted(entry.signals, key=lambda signal: signal.about)
    return [test for signal in in_order for test in failed_assertions(history, signal.occurrences[-1])]


def summary_of(sight: Sight, entry: Entry) -> str:
    return " ".join(f"{describe(sight, one, one.occurrences[-1], entry.named)}." for one in entry.signals)

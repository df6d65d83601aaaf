"""The replies of the slider's routes."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from graphapp.events.times import format_known_time


@extend_schema_field({"type": "string", "format": "date-time"})
class KnownTimeField(serializers.Field):
    """Null for what is undated."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, **options)

    def to_representation(self, value: int) -> str | None:
        return format_known_time(value)


class MillisecondsField(serializers.IntegerField):
    def to_representation(self, value: int) -> int:
        return value // 1000


class LandmarkSerializer(serializers.Serializer):
    nodeId = serializers.CharField(source="node_id")
    time = KnownTimeField()


class StopSerializer(LandmarkSerializer):
    position = serializers.IntegerField(help_text="From 1. It is 0 for an initial version that no run has read")
    initial = serializers.BooleanField(help_text="What the dataset held before any reported write")
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    runId = serializers.CharField(source="run_id", allow_null=True)
    state = serializers.CharField(allow_null=True, help_text="Its run's")
    rowCount = serializers.IntegerField(source="row_count", allow_null=True, help_text="Rows written")
    durationMs = MillisecondsField(source="duration", allow_null=True)
    logicalDate = KnownTimeField(source="logical_date")
    schemaChanged = serializers.BooleanField(
        source="schema_changed",
        allow_null=True,
        help_text="From the last stop that reported one. Null if this stop reported none, or no earlier one did",
    )
    sqlChanged = serializers.BooleanField(source="sql_changed", allow_null=True, help_text="As `schemaChanged`")


class AttemptSerializer(LandmarkSerializer):
    time = KnownTimeField(help_text="Its end, or its start while it is open")
    runId = serializers.CharField(source="run_id")
    state = serializers.ChoiceField(["FAILED", "ABORTED", "RUNNING", "NEW"])
    startedAt = KnownTimeField(source="start")


class BucketSerializer(serializers.Serializer):
    to = KnownTimeField(source="end", help_text="Inclusive. Null, as is `from`, for the bucket of what is undated")
    count = serializers.IntegerField(help_text="Of stops")
    rowCount = serializers.IntegerField(source="row_count", allow_null=True, help_text="The mean of those reported")
    durationMs = MillisecondsField(source="duration", allow_null=True, help_text="The mean of those known")
    schemaChanges = serializers.IntegerField(source="schema_changes")
    sqlChanges = serializers.IntegerField(source="sql_changes")
    failures = serializers.IntegerField(help_text="Failed and aborted attempts")
    unfinished = serializers.IntegerField()
    lastStop = LandmarkSerializer(source="last_stop", allow_null=True)
    lastChange = LandmarkSerializer(source="last_change", allow_null=True)
    lastAttempt = LandmarkSerializer(source="last_attempt", allow_null=True)

    def get_fields(self) -> dict[str, serializers.Field]:
        return {"from": KnownTimeField(source="start"), **super().get_fields()}


class TimelineSerializer(serializers.Serializer):
    focus = serializers.CharField(source="subject.id", help_text="The dataset's or job's plain id")
    total = serializers.IntegerField(help_text="The stops in its whole history")
    first = KnownTimeField(help_text="Its earliest dated stop or attempt, else the earliest event that names it")
    last = KnownTimeField(help_text="Likewise the latest")
    count = serializers.IntegerField(help_text="The stops in the range")
    stops = StopSerializer(many=True, help_text="Oldest first. Undated ones are left out by a `from` after 1970")
    attempts = AttemptSerializer(many=True, help_text="Those that failed, were aborted or have not finished")
    buckets = BucketSerializer(many=True, help_text="In place of `stops` and `attempts` when either exceeds `limit`")


class SurroundingsSerializer(serializers.Serializer):
    nodeId = serializers.CharField(help_text="The id that was asked for, in full")
    focus = serializers.CharField(help_text="The dataset's or job's plain id")
    total = serializers.IntegerField(help_text="The stops in its whole history")
    stop = StopSerializer(allow_null=True, help_text="The first if none is that early. Null only if there is none")
    before = StopSerializer(many=True, help_text="Oldest first")
    after = StopSerializer(many=True, help_text="Oldest first")
    attempt = AttemptSerializer(allow_null=True, help_text="If a run was asked for that failed to write the dataset")


class NearestSerializer(serializers.Serializer):
    found = LandmarkSerializer(allow_null=True)


class RevisionSerializer(serializers.Serializer):
    revision = serializers.IntegerField()

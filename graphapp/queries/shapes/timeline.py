"""The replies of the slider's routes. A time is null for what is undated."""

from typing import Annotated, cast

from msgspec import Meta, field

from graphapp.lineage.node_ids import Focus
from graphapp.lineage.timeline import buckets, moves, overview, stops
from graphapp.queries.shapes.common import RunState, Shape, Time
from graphapp.store.timeline import attempts
from graphapp.util.times import format_known_time, format_time

_PlainId = Annotated[str, Meta(description="The dataset's or job's plain id")]
_Total = Annotated[int, Meta(description="How many stops its whole history has")]
_Mean = Annotated[int | None, Meta(description="The mean of those known")]
_LogicalDate = Annotated[Time | None, Meta(description="Its run's, else that of the nearest ancestor with one")]
_Changed = Annotated[
    bool | None, Meta(description="From the last stop that reported one. Null if this or every earlier stop did not")
]


def _milliseconds(micros: int | None) -> int | None:
    return None if micros is None else micros // 1000


class Landmark(Shape):
    node_id: str
    time: Time | None


def landmark_shape(found: buckets.Landmark | attempts.Attempt | None) -> Landmark | None:
    return None if found is None else Landmark(node_id=found.node_id, time=format_known_time(found.time))


class Stop(Landmark):
    position: Annotated[int, Meta(description="From 1. It is 0 for an initial version that no run has read")]
    initial: Annotated[bool, Meta(description="What the dataset held before any reported write")]
    label: str | None
    run_id: str | None
    state: RunState | None
    row_count: int | None
    duration_ms: int | None
    ended_at: Annotated[Time | None, Meta(description="Of a job's run, whose `time` is its start")]
    logical_date: _LogicalDate
    partition: Annotated[str | None, Meta(description="The first of those that this version wrote")]
    partition_count: int
    operation: Annotated[str | None, Meta(description="What a skade commit declared, such as `overwrite`")]
    commit_seq: Annotated[str | None, Meta(description="skade's commit number, as text since it has 64 bits")]
    schema_changed: _Changed
    sql_changed: _Changed

    @classmethod
    def of(cls, stop: stops.Stop) -> "Stop":
        return cls(
            node_id=stop.node_id,
            time=format_known_time(stop.time),
            position=stop.position,
            initial=stop.initial,
            label=stop.label,
            run_id=stop.run_id,
            state=cast("RunState | None", stop.state),
            row_count=stop.row_count,
            duration_ms=_milliseconds(stop.duration),
            ended_at=format_known_time(stop.time + stop.duration)
            if stop.duration and stop.node_id.startswith("run:")
            else None,
            logical_date=format_known_time(stop.logical_date),
            partition=next(iter(stop.partitions), None),
            partition_count=len(stop.partitions),
            operation=stop.operation,
            commit_seq=None if stop.commit_seq is None else str(stop.commit_seq),
            schema_changed=stop.schema_changed,
            sql_changed=stop.sql_changed,
        )


class TroubledAttempt(Shape):
    """It failed, was aborted or has not finished."""

    node_id: str
    time: Annotated[Time | None, Meta(description="Its end, or its start while it is open")]
    run_id: str
    state: RunState
    started_at: Time | None
    logical_date: _LogicalDate

    @classmethod
    def of(cls, attempt: attempts.Attempt) -> "TroubledAttempt":
        return cls(
            node_id=attempt.node_id,
            time=format_known_time(attempt.time),
            run_id=attempt.run_id,
            state=cast(RunState, attempt.state),
            started_at=format_known_time(attempt.start),
            logical_date=format_known_time(attempt.logical_date),
        )


class Bucket(Shape, kw_only=True):
    """A span of time, with both its ends. What is undated has a bucket of its own."""

    start: Time | None = field(name="from")
    to: Time | None
    count: Annotated[int, Meta(description="Of stops")]
    row_count: _Mean
    duration_ms: _Mean
    schema_changes: int
    sql_changes: int
    failures: Annotated[int, Meta(description="Failed and aborted attempts")]
    unfinished: int
    last_stop: Landmark | None
    last_change: Landmark | None
    last_attempt: Landmark | None

    @classmethod
    def of(cls, bucket: buckets.Bucket) -> "Bucket":
        return cls(
            start=format_known_time(bucket.start),
            to=format_known_time(bucket.end),
            count=bucket.count,
            row_count=bucket.row_count,
            duration_ms=_milliseconds(bucket.duration),
            schema_changes=bucket.schema_changes,
            sql_changes=bucket.sql_changes,
            failures=bucket.failures,
            unfinished=bucket.unfinished,
            last_stop=landmark_shape(bucket.last_stop),
            last_change=landmark_shape(bucket.last_change),
            last_attempt=landmark_shape(bucket.last_attempt),
        )


class Timeline(Shape):
    focus: _PlainId
    total: _Total
    first: Annotated[Time | None, Meta(description="Its first dated stop or attempt, else the first event to name it")]
    last: Time | None
    count: Annotated[int, Meta(description="How many stops the range has")]
    has_logical_dates: Annotated[bool, Meta(description="Whether any of its newest 50 stops has one")]
    without_logical_date: Annotated[int | None, Meta(description="How many stops have none. Only with `order=logical`")]
    stops: Annotated[list[Stop], Meta(description="Oldest first. A `from` after 1970 leaves out the undated ones")]
    attempts: list[TroubledAttempt]
    buckets: Annotated[list[Bucket], Meta(description="In place of `stops` and `attempts`, if either exceeds `limit`")]
    sampled: Annotated[
        bool, Meta(description="The buckets' means and changes are from the first and last stop of each")
    ]

    @classmethod
    def of(cls, timeline: overview.Timeline) -> "Timeline":
        return cls(
            focus=timeline.subject.id,
            total=timeline.total,
            first=format_known_time(timeline.first),
            last=format_known_time(timeline.last),
            count=timeline.count,
            has_logical_dates=timeline.has_logical_dates,
            without_logical_date=timeline.without_logical_date,
            stops=list(map(Stop.of, timeline.stops)),
            attempts=list(map(TroubledAttempt.of, timeline.attempts)),
            buckets=list(map(Bucket.of, timeline.buckets)),
            sampled=timeline.sampled,
        )


class Surroundings(Shape):
    node_id: Annotated[str, Meta(description="The id that was asked for, in full")]
    at: Annotated[Time | None, Meta(description="The time that was asked for, as it was read")]
    focus: _PlainId
    total: _Total
    stop: Annotated[Stop | None, Meta(description="The first if none is that early. Null only if there is none")]
    before: list[Stop]
    after: list[Stop]
    attempt: Annotated[TroubledAttempt | None, Meta(description="If the run asked for failed to write the dataset")]

    @classmethod
    def of(cls, found: moves.Surroundings, standing: Focus, focus: str, at: int | None) -> "Surroundings":
        return cls(
            node_id=standing.id,
            at=None if at is None else format_time(at),
            focus=focus,
            total=found.total,
            stop=Stop.of(found.stop) if found.stop else None,
            before=list(map(Stop.of, found.before)),
            after=list(map(Stop.of, found.after)),
            attempt=TroubledAttempt.of(found.attempt) if found.attempt else None,
        )


class Nearest(Shape):
    found: Landmark | None


class Revision(Shape):
    """It counts commits, so unlike every other reply it depends on how the events arrived."""

    revision: int

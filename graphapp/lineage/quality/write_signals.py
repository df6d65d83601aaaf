"""The signals that a dataset's versions give: anomalies, changes of schema, and lateness."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence

from graphapp.lineage.quality.anomalies import Judge, Judgement, Series, sample_of_write
from graphapp.lineage.quality.lateness import deadline
from graphapp.lineage.quality.schema_signals import SchemaSighting, schema_signals
from graphapp.lineage.quality.signals import Kind, Occurrence, Signal, resume_time, signal_id
from graphapp.models.db.sql import AFTER_ALL
from graphapp.store.health.series import MEASURES, Write
from graphapp.store.history import History
from graphapp.util.ids import uuid_text
from graphapp.util.times import DAY

SETTLING = MEASURES.span + 14 * DAY  # by then a prune has mostly ceased to bear on how a write is judged


def abnormal_values(signals: Iterable[Signal]) -> set[tuple[Kind, str, int]]:
    return {
        (signal.kind, signal.about[0], one.time) for signal in signals if signal.about for one in signal.occurrences
    }


def _declared(writes: Sequence[Write], normal: Container[str]) -> set[int]:
    return {index for index, write in enumerate(writes) if uuid_text(write.uuid) in normal} if normal else set()


def signals_of_writes(
    history: History, dataset: int, writes: Sequence[Write], since: int, earlier: list[Signal], normal: Container[str]
) -> Iterator[Signal]:
    """Those from `since` on. `earlier` are the ones before it, and `normal` the versions that people say are so."""
    judge = Judge(list(map(sample_of_write, writes)), since, abnormal_values(earlier))
    for _ in judge.run(_declared(writes, normal)):
        pass
    for streak in judge.streaks:
        occurrences = tuple(
            Occurrence(
                write.time, write.time, uuid_text(write.uuid), write.run_row, value, expected, name_key=write.name_key
            )
            for index, value, expected in streak.values
            for write in [writes[index]]
        )
        kind = streak.series.kind
        identity = signal_id(kind, dataset, occurrences[0].version)
        yield Signal(identity, kind, dataset, ("",), occurrences, streak.good_at, streak.until)
    sightings = [
        SchemaSighting(write.time, 0, write.schema_shape, write.schema_key, write.uuid, write.run_row, write.name_key)
        for write in writes
        if write.schema_shape is not None
    ]
    yield from schema_signals(history, dataset, sightings, since, normal)
    yield from _late(dataset, writes, since)


def unaffected_from(writes: Sequence[Write], cut: int, old: list[Signal], new: list[Signal]) -> int | None:
    """A time from which a prune has changed no signal, if the first writes that it left show one. `new` are theirs.

    A write is judged by the window before it, and by which values in that were abnormal.
    """
    times = [write.time for write in writes]
    end = resume_time([*old, *new], times[-1]) if times else cut
    place = bisect_left(times, end)
    window = writes[MEASURES.start(times, place, 0) : place]
    if not window or window[0].time <= cut:
        return None
    # The last schema counts however long ago it was reported.
    has_schemas = any(write.schema_shape for write in writes) or any(one.kind == "schema_changed" for one in old)
    if has_schemas and not any(write.schema_shape for write in window):
        return None
    since = window[0].time
    was, now = ({_extent(one) for one in some if since <= one.settled_at < end} for some in (old, new))
    return end if was == now else None


def _extent(signal: Signal) -> tuple[object, ...]:
    return signal.id, signal.until, *(one.time for one in signal.occurrences)


def ranges_of_writes(
    writes: Sequence[Write], since: int, signals: Iterable[Signal], normal: Container[str]
) -> Iterator[tuple[Series, Judgement]]:
    """What was expected of each write from `since` on."""
    judge = Judge(list(map(sample_of_write, writes)), since, abnormal_values(signals))
    return judge.run(_declared(writes, normal), every_range=True)


def _late(dataset: int, writes: Sequence[Write], since: int) -> Iterator[Signal]:
    """The last one lies in the future for as long as the dataset is on time."""
    every_time, start, first = [write.time for write in writes], 0, 0
    times: list[int] = []
    for index, write in enumerate(writes):
        if write.dropped:
            continue
        if not times or times[-1] != write.time:
            times.append(write.time)
        following = writes[index + 1].time if index + 1 < len(writes) else AFTER_ALL
        if following < since or following == write.time or write.is_view or (write.is_stream and not write.label):
            continue
        start = MEASURES.start(every_time, index + 1, start)
        while times[first] < every_time[start]:
            first += 1
        if missed := deadline(times, len(times) - 1, first, following):
            version = uuid_text(write.uuid)
            late = Occurrence(
                missed.due, missed.expected, version, write.run_row, missed.usual_interval, name_key=write.name_key
            )
            yield Signal(signal_id("late", dataset, version), "late", dataset, (), (late,), write.time, following)

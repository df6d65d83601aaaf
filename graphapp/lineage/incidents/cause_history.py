"""The values that led up to an incident's cause and followed it, for its chart."""

from itertools import pairwise
from typing import NamedTuple

from graphapp.lineage.incidents.health import measured_writes
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.quality.anomalies import Judge, sample_of_report
from graphapp.lineage.quality.signals import Kind, Range, Signal
from graphapp.store.health import series
from graphapp.store.runs.jobs import latest_runs
from graphapp.util.ids import uuid_text
from graphapp.util.times import SECOND

_BEFORE, _AFTER = 30, 10


class Value(NamedTuple):
    time: int
    value: float
    expected: Range | None
    is_bad: bool


class CauseHistory(NamedTuple):
    title: str
    measure: Kind  # row_count, size, null_rate or duration: it gives the unit
    values: list[Value]


def history_of(sight: Sight, cause: Signal) -> CauseHistory | None:
    if cause.of_job:
        found = _of_runs(sight, cause)
    elif cause.kind == "late":
        found = _of_intervals(sight, cause)
    else:
        found = _of_metrics(sight, cause) if cause.is_of_metrics else _of_writes(sight, cause)
    first = next((place for place, one in enumerate(found.values) if one.is_bad), len(found.values))
    values = found.values[max(0, first - _BEFORE) : first + _AFTER + 1]
    return found._replace(values=values) if len(values) > 1 and any(one.value for one in values) else None


def _of_runs(sight: Sight, cause: Signal) -> CauseHistory:
    bad, until = {one.run_row for one in cause.occurrences}, sight.moment.until
    asked = ((cause.first.start, _BEFORE + 1), (min(cause.until, until), _AFTER))
    runs = {
        run.row: run
        for at, count in asked
        for run in latest_runs(sight.history, [cause.subject], at, count=count)[cause.subject]
    }
    values = [
        Value(run.start, max(0, min(run.until, until) - run.start) / SECOND, None, row in bad)
        for row, run in runs.items()
    ]
    return CauseHistory("How long each run took", "duration", sorted(values, key=lambda one: one.time))


def _writes_around(sight: Sight, cause: Signal) -> list[series.Write]:
    start = cause.first.start
    until = min(sight.moment.until, max(start + series.MEASURES.span, cause.first.time))
    return series.writes_from({cause.subject: start}, until)[cause.subject]


def _of_intervals(sight: Sight, cause: Signal) -> CauseHistory:
    times = [write.time for write in _writes_around(sight, cause)]
    times += [sight.moment.now] if cause.until > sight.moment.now else []
    values = [Value(later, (later - time) / SECOND, None, time == cause.good_at) for time, later in pairwise(times)]
    return CauseHistory("The wait for each version", "duration", values)


def _of_writes(sight: Sight, cause: Signal) -> CauseHistory:
    """A cause that is no measure, such as a test, is shown on the row counts."""
    kind = cause.kind if cause.kind in ("size", "duration") else "row_count"
    title = {"size": "The size of each write", "duration": "How long each write took"}.get(kind, "Rows in each write")
    times, bad = [one.time for one in _writes_around(sight, cause)], {one.version for one in cause.occurrences}
    first = sum(time < cause.first.start for time in times)
    shown, dataset = (
        times[max(0, first - _BEFORE) : first + _AFTER + 1],
        sight.history.datasets([cause.subject])[cause.subject],
    )
    writes = measured_writes(sight.history, dataset, kind, shown[0], shown[-1]) if shown else []
    values = [Value(write.time, value, expected, uuid_text(write.uuid) in bad) for write, value, expected in writes]
    return CauseHistory(title, kind, values)


def _of_metrics(sight: Sight, cause: Signal) -> CauseHistory:
    since = {cause.subject: cause.first.time}
    reports = series.reports_from(sight.history, since, series.WITH_METRICS, series.MEASURES)[cause.subject]
    samples = [sample_of_report(report) for report in reports if report.known_at <= sight.moment.until]
    bad, measured = {one.time for one in cause.occurrences}, (cause.kind, cause.about[0])
    ranges = {
        found.place: found.expected
        for one, found in Judge(samples, 0, ()).run((), every_range=True)
        if (one.kind, one.column) == measured
    }
    values = [
        Value(sample.time, value, ranges.get(index), sample.time in bad)
        for index, sample in enumerate(samples)
        for one, value in sample.values.items()
        if (one.kind, one.column) == measured
    ]
    return CauseHistory(
        f"Nulls in {cause.about[0]}" if cause.kind == "null_rate" else "As measured", cause.kind, values
    )

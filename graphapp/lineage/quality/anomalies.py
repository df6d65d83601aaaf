"""Judge a dataset's row counts, sizes, nulls and run times, each against the normal ones before it."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from math import sqrt
from typing import NamedTuple

from graphapp.events.facets.metrics import decode_metrics
from graphapp.events.write_modes import Mode
from graphapp.lineage.quality import expected_ranges
from graphapp.lineage.quality.expected_ranges import FEWEST_VALUES, Measure, NormalValues
from graphapp.lineage.quality.signals import Kind, Range
from graphapp.models.db.sql import AFTER_ALL
from graphapp.store.health.series import MEASURES, Report, Write
from graphapp.util.times import SECOND


class Series(NamedTuple):
    """Values that are compared with one another."""

    kind: Kind
    measure: Measure
    column: str
    alike: tuple[object, ...]  # by the same job, and increments apart from full loads
    by_interval: bool = False  # a value may be what has come since the one before


class Sample(NamedTuple):
    time: int
    for_time: int  # the logical date, if there is one
    values: dict[Series, float]
    rows: int | None = None


class Judgement(NamedTuple):
    place: int
    value: float
    expected: Range


@dataclass
class Streak:
    """Abnormal values in a row."""

    series: Series
    good_at: int
    values: list[Judgement] = field(default_factory=list)
    until: int = AFTER_ALL


def sample_of_write(write: Write) -> Sample:
    values: dict[Series, float] = {}
    if not (write.dropped or write.is_view or write.is_stream):
        alike = (write.job_key, write.mode, (write.partitions or "").count(",").bit_length())
        by_interval = write.mode != Mode.REPLACES
        if write.row_count is not None:
            values[Series("row_count", expected_ranges.ROWS, "", alike, by_interval)] = write.row_count
        if write.byte_count is not None:
            values[Series("size", expected_ranges.BYTES, "", alike, by_interval)] = write.byte_count
        if write.took is not None and write.took > 0:
            values[Series("duration", expected_ranges.SECONDS, "", alike, by_interval)] = write.took / SECOND
    return Sample(write.time, write.logical_date or write.time, values)


def sample_of_report(report: Report) -> Sample:
    assert report.metrics is not None
    metrics, alike = decode_metrics(report.metrics), (report.job_key, report.writes, bool(report.partitions))
    rows = report.row_count if metrics.rows is None else metrics.rows
    values: dict[Series, float] = {}
    # A writer's own count is judged with its version.
    if metrics.rows is not None and not (report.writes and report.row_count is not None):
        values[Series("row_count", expected_ranges.ROWS, "", alike)] = metrics.rows
    if metrics.size is not None:
        values[Series("size", expected_ranges.BYTES, "", alike)] = metrics.size
    for column, nulls in metrics.nulls.items() if rows != 0 else ():
        measure = expected_ranges.NULL_SHARE if rows else expected_ranges.NULL_COUNT
        values[Series("null_rate", measure, column, alike)] = nulls / (rows or 1)
    return Sample(report.known_at, report.known_at, values, rows)


@dataclass
class _State:
    normal: NormalValues
    good_at: int = 0
    streak: Streak | None = None


class Judge:
    """Goes through a dataset's samples, oldest first. Those before `since` are only learned from."""

    def __init__(self, samples: Sequence[Sample], since: int, abnormal: Container[tuple[Kind, str, int]]) -> None:
        """`abnormal` has the kind, column and time of each earlier value that was found to be so."""
        self._samples, self._since = samples, since
        self._abnormal, self._found = abnormal, set[tuple[Kind, str, int]]()
        self._states: dict[Series, _State] = {}
        self.streaks: list[Streak] = []

    def run(self, declared_normal: Container[int], every_range: bool = False) -> Iterator[tuple[Series, Judgement]]:
        """Fills `streaks`. A sample that a person has declared normal, by its index, starts the history afresh."""
        times, start = [sample.time for sample in self._samples], 0
        for index, sample in enumerate(self._samples):
            start = MEASURES.start(times, index, start)
            for series, value in sample.values.items():
                state = self._states.get(series) or self._states.setdefault(
                    series, _State(NormalValues(series.measure))
                )
                if index in declared_normal:
                    state.normal = NormalValues(series.measure)
                elif sample.time < self._since and (series.kind, series.column, sample.time) in self._abnormal:
                    continue
                if not state.streak:  # or the bad values would outlast the good ones
                    state.normal.forget_before(start)
                is_judged = sample.time >= self._since and len(state.normal) >= FEWEST_VALUES
                if is_judged and (every_range or not state.normal.is_plainly_normal(sample.for_time, value)):
                    judgement = Judgement(index, value, self._expect(series, state, sample))
                    yield series, judgement
                    if self._is_abnormal(series, state, judgement):
                        self._note_abnormal(series, state, judgement)
                        continue
                if state.streak:
                    state.streak.until, state.streak = sample.time, None
                state.normal.add(index, sample.for_time, value)
                state.good_at = sample.time

    def _expect(self, series: Series, state: _State, sample: Sample) -> Range:
        usual, interval = state.normal.expect(sample.for_time), state.normal.interval
        low, high = usual.low, usual.high
        if series.measure == expected_ranges.NULL_SHARE and sample.rows:
            high = max(high, usual.expected + (4 * sqrt(usual.expected * sample.rows) + 3) / sample.rows)
        if series.by_interval and not (state.streak and _is_high(state.streak.values[-1])):
            # An increment makes up for loads that were missed or short, and is small soon after another.
            intervals = (sample.time - state.good_at) / interval
            high *= intervals if intervals > 1.25 and interval >= 60 * SECOND else 1
            if intervals < 0.75 and not state.streak:
                low = max(0, low * intervals - series.measure.least_change)
        return Range(low, usual.expected, high)

    def _is_abnormal(self, series: Series, state: _State, judgement: Judgement) -> bool:
        if judgement.expected.low <= judgement.value <= judgement.expected.high:
            return False
        return not self._is_rhythm(series, state, judgement)

    def _is_rhythm(self, series: Series, state: _State, judgement: Judgement) -> bool:
        """A time of the week or day that has only ever been like this, with normal values in between, is like this."""
        sample = self._samples[judgement.place]
        tolerance, offset = state.normal.tolerance, series.measure.offset
        return any(
            abs(sample.time - earlier.time - period) <= tolerance
            and earlier.time + period // 7 < state.good_at
            and ((key := (series.kind, series.column, earlier.time)) in self._found or key in self._abnormal)
            and 2 / 3 <= (earlier.values.get(series, -offset) + offset) / (judgement.value + offset) <= 3 / 2
            for period in state.normal.unknown_cycles(sample.for_time)
            for earlier in self._samples[max(0, judgement.place - MEASURES.most) : judgement.place]
        )

    def _note_abnormal(self, series: Series, state: _State, judgement: Judgement) -> None:
        if not state.streak:
            state.streak = Streak(series, state.good_at)
            self.streaks.append(state.streak)
        state.streak.values.append(judgement)
        self._found.add((series.kind, series.column, self._samples[judgement.place].time))


def _is_high(judgement: Judgement) -> bool:
    return judgement.value > judgement.expected.high

"""The geometry of a job's duration chart and of a run's time axis, in percent of the drawing."""

from collections.abc import Sequence
from statistics import median_low
from typing import NamedTuple

from graphapp.pages.details.subject import ShownRun
from graphapp.store.facts import RunFact
from graphapp.util.times import HOUR, SECOND

_STEPS = [
    *(SECOND // 1000 * milliseconds for milliseconds in (1, 10, 100, 500)),
    *(SECOND * seconds for seconds in (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800)),
    *(HOUR * hours for hours in (1, 2, 3, 6, 12, 24, 48, 168, 720, 8760)),
]
_FEWEST_SLOTS = 24  # so that a few runs do not get huge bars
_LOWEST_BAR = 2.5
_NARROWEST_BAR = 0.6


class Bar(NamedTuple):
    x: str
    width: str
    y: str = "0%"
    height: str = "100%"


class Tick(NamedTuple):
    place: str
    value: int


class DurationChart(NamedTuple):
    bars: list[tuple[Bar, ShownRun]]
    ticks: list[Tick]
    median: int | None


class TimeAxis(NamedTuple):
    start: int
    ticks: list[Tick]
    bars: list[Bar | None]  # None for an undated run


def _percent(value: float) -> str:
    return f"{value:.2f}%"


def _step(extent: int, most_steps: int) -> int:
    return next((step for step in _STEPS if step * most_steps >= extent), -(-extent // most_steps))


def _length(run: RunFact) -> int:
    return max(0, run.until - run.start) if run.start else 0


def duration_chart(runs: Sequence[ShownRun]) -> DurationChart | None:
    """Takes runs oldest first. An open run is as long as its latest event. None if no run's length is known."""
    lengths = [_length(shown.run) for shown in runs]
    if not any(lengths):
        return None
    step = _step(max(lengths), 4)
    top = -(-max(lengths) // step) * step
    slot = 100 / max(len(runs), _FEWEST_SLOTS)
    bars = []
    for index, (shown, length) in enumerate(zip(runs, lengths, strict=True)):
        height = max(_LOWEST_BAR, 100 * length / top)
        bars.append((Bar(*map(_percent, ((index + 0.15) * slot, 0.7 * slot, 100 - height, height))), shown))
    completed = [length for shown, length in zip(runs, lengths, strict=True) if shown.run.completed and length]
    ticks = [Tick(_percent(100 - 100 * value / top), value) for value in range(0, top + 1, step)]
    return DurationChart(bars, ticks, median_low(completed) if completed else None)


def time_axis(runs: Sequence[RunFact]) -> TimeAxis:
    dated = [run for run in runs if run.start]
    start = min((run.start for run in dated), default=0)
    extent = max((run.start + _length(run) - start for run in dated), default=0) or SECOND

    def bar(run: RunFact) -> Bar:
        width = max(_NARROWEST_BAR, 100 * _length(run) / extent)
        return Bar(_percent(min(100 * (run.start - start) / extent, 100 - width)), _percent(width))

    # The last tick leaves room for its label.
    values = range(0, max(1, extent * 85 // 100), _step(extent, 4))
    ticks = [Tick(_percent(100 * value / extent), value) for value in values]
    return TimeAxis(start, ticks, [bar(run) if run.start else None for run in runs])

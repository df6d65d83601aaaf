"""Say what range a measure should lie in, from the values that were found to be normal before.

The work is done on logarithms, so that a margin is a ratio and steady growth is a straight line.
"""

from bisect import bisect_left
from collections import deque
from math import exp, log, sqrt
from statistics import median
from typing import NamedTuple

from graphapp.lineage.quality.signals import Range
from graphapp.util.times import DAY, HOUR, MINUTE

WEEK = 7 * DAY
FEWEST_VALUES = 7
_WITHIN_A_DAY = DAY * 3 // 4
_RECENT = 28
_WEEKS_COMPARED = 4
_FEWEST_WEEKLY_STEPS = 7
_SIGMAS = 4.5
_FAR_MISS = 4
_SIGMAS_BEYOND_EXTREMES = 3
_SMOOTH_STEP = log(1.1)
_UNSEEN_TIME_MARGIN = log(4)
_THURSDAY = 3  # the weekday of 1 January 1970


class Measure(NamedTuple):
    """What a change must come to before it matters, however steady the values have been."""

    offset: float  # added before the logarithm is taken, so that small values have a wide range
    least_fall: float | None  # as a ratio. None if a fall is no trouble
    least_rise: float
    least_change: float


ROWS = Measure(5, 1.25, 1.4, 20)
BYTES = Measure(2**12, 1.5, 1.75, 2**12)
SECONDS = Measure(10, None, 2, 120)
NULL_SHARE = Measure(0.001, None, 1.75, 0)
NULL_COUNT = Measure(10, None, 2, 20)


class NormalValues:
    """A window of one measure's normal values. Each has the time that it is for, which may come out of order."""

    def __init__(self, measure: Measure) -> None:
        self.measure = measure
        self._times: list[int] = []
        self._logs: list[float] = []
        self._added: deque[tuple[int, int]] = deque()

    def __len__(self) -> int:
        return len(self._times)

    def add(self, index: int, time: int, value: float) -> None:
        place = bisect_left(self._times, time + 1)
        self._times.insert(place, time)
        self._logs.insert(place, log(value + self.measure.offset))
        self._added.append((index, time))

    def forget_before(self, index: int) -> None:
        while self._added and self._added[0][0] < index:
            place = bisect_left(self._times, self._added.popleft()[1])
            del self._times[place], self._logs[place]

    @property
    def interval(self) -> int:
        """The usual time between values."""
        times = self._times[-8:]
        return max(1, sorted(map(int.__sub__, times[1:], times))[(len(times) - 1) // 2])

    def is_plainly_normal(self, time: int, value: float) -> bool:
        """A short cut, true only of values within `expect`: too small to matter, or as last week, else as the last."""
        if self.measure.least_fall is None and value <= self.measure.least_change:
            return True
        earlier = self._near(time - WEEK, self.tolerance)
        step = log(value + self.measure.offset) - self._logs[-1 if earlier is None else earlier]
        return step <= _SMOOTH_STEP * 2 and (self.measure.least_fall is None or step >= -_SMOOTH_STEP * 1.5)

    def unknown_cycles(self, time: int) -> list[int]:
        """The periods in which this point has too few values to go by."""
        periods = (WEEK, DAY) if self.interval < _WITHIN_A_DAY else (WEEK,)
        return [period for period in periods if len(self._cycles_before(time, period, 7)) < 2]

    def expect(self, time: int) -> Range:
        """Needs FEWEST_VALUES."""
        low, middle, high = self._as_in_other_weeks(time) or self._as_lately(time)
        recent = self._logs[-_RECENT:]
        earlier = self._near(time - WEEK, self.tolerance)
        anchors = [self._logs[-1 if earlier is None else earlier]]
        if max(map(abs, map(float.__sub__, recent[1:], recent))) <= _SMOOTH_STEP:
            anchors.append(recent[-1])
        low, high = min(low, min(anchors) - _SMOOTH_STEP * 1.5), max(high, max(anchors) + _SMOOTH_STEP * 2)
        offset, least_fall, least_rise, least_change = self.measure
        expected = max(0, exp(middle) - offset)
        highest = max(exp(max(high, middle + log(least_rise))) - offset, expected + least_change)
        if least_fall is None:
            return Range(0, expected, highest)
        lowest = min(exp(min(low, middle - log(least_fall))) - offset, max(expected - least_change, expected / 10))
        return Range(max(0, lowest), expected, highest)

    @property
    def tolerance(self) -> int:
        """How far apart two times may be, and still be the same point of a cycle."""
        return min(self.interval // 2, 6 * HOUR)

    def _near(self, time: int, tolerance: int) -> int | None:
        place = bisect_left(self._times, time + tolerance + 1) - 1
        return place if place >= 0 and self._times[place] >= time - tolerance else None

    def _cycles_before(self, time: int, period: int, most: int) -> list[int]:
        """The places of the last values for this point of the cycle, however long ago those were."""
        tolerance, passed = self.tolerance, max(0, time - self._times[-1] - 1) // period
        found = (self._near(time - cycle * period, tolerance) for cycle in range(passed + 1, passed + most + 2))
        return [place for place in found if place is not None][:most]

    def _as_in_other_weeks(self, time: int) -> tuple[float, float, float] | None:
        """The same day and hour of earlier weeks, moved by the trend. The margin is from how weeks have differed."""
        times, logs, tolerance = self._times, self._logs, self.tolerance
        if len(peers := self._cycles_before(time, WEEK, _WEEKS_COMPARED)) < 2:
            return None
        # Spread over a week at least, or a day's chance would pass for a trend.
        stride = max(1, WEEK // self.interval // _RECENT)
        steps = [
            logs[place] - logs[before]
            for place in range(len(times) - 1, -1, -stride)[:_RECENT]
            if (before := self._near(times[place] - WEEK, tolerance)) is not None
        ]
        if len(steps) < _FEWEST_WEEKLY_STEPS:
            return None
        trend = median(steps)
        misses = [abs(step - trend) for step in steps]
        # A rerun that added nothing, or a load that caught up, must not blunt it for weeks.
        most = max(_FAR_MISS * median(misses), _SMOOTH_STEP * 2)
        spread = sum(min(miss, most) for miss in misses) / (len(steps) - 1)
        middle = median(logs[place] + trend * min((time - times[place]) / WEEK, 8) for place in peers)
        margin = (_SIGMAS + 14 / len(steps)) * spread
        return middle - margin, middle, middle + margin

    def _as_lately(self, time: int) -> tuple[float, float, float]:
        """Anything like the last values, or those for this hour, with or without their trend."""
        times, logs, interval = self._times, self._logs, self.interval
        hourly = self._cycles_before(time, DAY, 7) if interval < _WITHIN_A_DAY else []
        recent = logs[-_RECENT:]
        half = len(recent) // 2
        slope = (median(recent[-half:]) - median(recent[:half])) / (len(recent) - half)
        ahead = min(max((time - times[-1]) / interval, 1), len(recent))
        pool = [value + slope * (len(recent) - 1 - place + ahead) for place, value in enumerate(recent)]
        middle = median(pool)
        spread = 1.48 * median(abs(value - middle) for value in pool)
        pool += recent[-FEWEST_VALUES:]
        if len(hourly) >= 2:
            steps = [abs(logs[-back] - logs[-back - 1]) for back in range(1, len(recent))]
            pool, spread = [logs[place] for place in hourly], median(steps)
            middle = median(pool)
        margin = max(_SIGMAS_BEYOND_EXTREMES * spread, _SMOOTH_STEP * 2, 3 / sqrt(exp(middle)) if self._counts else 0)
        if self._is_unseen(time, hourly):
            margin = max(margin, _UNSEEN_TIME_MARGIN)
        return min(pool) - margin, middle, max(pool) + margin

    @property
    def _counts(self) -> bool:
        """Whether the values are counts that vary, and so have at least the noise of counting."""
        return self.measure in (ROWS, NULL_COUNT) and len(set(self._logs[-_RECENT:])) > 1

    def _is_unseen(self, time: int, hourly: list[int]) -> bool:
        """Whether there is no value yet for this hour, or for this sort of day."""
        if not 2 * MINUTE <= self.interval < _WITHIN_A_DAY:
            return False
        return all(is_weekend(self._times[place]) != is_weekend(time) for place in hourly)


def is_weekend(time: int) -> bool:
    return (time // DAY + _THURSDAY) % 7 >= 5

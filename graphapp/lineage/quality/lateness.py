"""Say when a dataset's next version is expected, and when it is late, from the times of its versions so far."""

from bisect import bisect_left
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from graphapp.lineage.quality.expected_ranges import WEEK, is_weekend
from graphapp.util.times import DAY, HOUR

_INTERVALS_SAMPLED = 14
_FEWEST_INTERVALS = 3
_WEEKS_COMPARED = 4
LEAST_LATENESS = HOUR // 4


class Deadline(NamedTuple):
    usual_interval: int
    expected: int
    due: int


def deadline(times: Sequence[int], index: int, first: int, next_time: int) -> Deadline | None:
    """For the version after `times[index]`, if `next_time` misses it. The history starts at `first`."""
    last, recent = times[index], times[max(first, index - _INTERVALS_SAMPLED) : index + 1]
    intervals = sorted(map(int.__sub__, recent[1:], recent))
    if len(intervals) < _FEWEST_INTERVALS:
        return None
    usual = int(median(intervals))
    grace = max(LEAST_LATENESS, min(usual // 2, max(6 * HOUR, usual // 4)))
    if next_time - last <= usual + grace:
        return None
    jitter = int(median(abs(interval - usual) for interval in intervals))
    gaps = sorted(_gaps_in_other_weeks(times, index, first, min(usual // 2, 3 * HOUR)))
    # One week's lateness is not learned from.
    gaps = gaps[:-1] if len(gaps) > 2 else gaps
    if jitter > usual // 4:
        wait, patience = usual, max(3 * intervals[-1], usual + grace)
    elif len(gaps) >= 2:
        wait = max(gaps[-1], usual)
        patience = wait + max(grace, 8 * jitter)
    else:
        wait = max([usual, *gaps])
        patience = max(2 * usual, max([intervals[-1], *gaps]) * 5 // 4, usual + grace)
        if (
            not gaps
            and is_weekend(last + usual)
            and usual <= DAY + grace
            and not any(map(is_weekend, times[first : index + 1]))
        ):
            patience += 2 * DAY  # nothing has shown yet that it runs at weekends
    return Deadline(usual, last + wait, last + patience) if next_time - last > patience else None


def _gaps_in_other_weeks(times: Sequence[int], index: int, first: int, tolerance: int) -> list[int]:
    """How long the next version took after this day and hour."""
    gaps = []
    for weeks in range(1, _WEEKS_COMPARED + 1):
        then = times[index] - weeks * WEEK
        place = bisect_left(times, then + tolerance + 1, first, index) - 1
        if place >= first and times[place] >= then - tolerance:
            gaps.append(times[place + 1] - times[place])
    return gaps

"""Tell the date that a run was for from a date that someone changed."""

import re
from calendar import MONDAY, SUNDAY
from datetime import date, datetime, timedelta
from functools import lru_cache

from graphapp.events.sql.fingerprint import DATE
from graphapp.store.runs.logical_dates import RunDates
from graphapp.util.times import DAY, to_datetime

_USUAL_DAYS = frozenset({*range(-35, 8), -45, -60, -90, -120, -180, -364, -365, -366, -730})
_USUAL_MONTHS = frozenset({1, 0, -1, -3, -6, -12, -24})
# A run's own day, as seen from another time zone or as "yesterday".
_OWN_DAY = 1
_NOT_DIGIT = re.compile("[^0-9]")
_DAY = timedelta(days=1)
_EPOCH = datetime(1970, 1, 1)
_START_JITTER = timedelta(hours=1)


def without_dates(text: str) -> str:
    return DATE.sub("\0", text)


def same_but_for_run_dates(before: str, after: str, was: RunDates, now: RunDates) -> bool:
    is_alike = without_dates(before) == without_dates(after)
    return is_alike and dates_follow_runs(DATE.findall(before), DATE.findall(after), was, now)


def dates_follow_runs(before: list[str], after: list[str], was: RunDates, now: RunDates) -> bool:
    pairs = set(zip(before, after, strict=True))
    return all(old == new or _follows_run(_moment(old), _moment(new), was, now) for old, new in pairs)


def is_day_of(text: str, time: int) -> bool:
    """Whether a date in SQL lies within a day of a time."""
    moment = _moment(text)
    return bool(moment and time and abs((moment - _EPOCH).days - time // DAY) <= _OWN_DAY)


@lru_cache(maxsize=256)
def _moment(text: str) -> datetime | None:
    digits = _NOT_DIGIT.sub("", text)
    if len(digits) == len("YYYYMM"):
        digits += "01"
    try:
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:12]:0<4}")
    except ValueError:
        return None


def _follows_run(old: datetime | None, new: datetime | None, was: RunDates, now: RunDates) -> bool:
    if old is None or new is None:
        return False
    if _is_own_day(old, was) and _is_own_day(new, now):
        return True
    anchors = [(_naive(first), _naive(second)) for first, second in zip(was, now, strict=True) if first and second]
    if old.date() == new.date():
        # Only the time of day moved, as in an hourly job's "last 7 days".
        return any(
            first != second
            and (old - first).days in _USUAL_DAYS
            and abs((new - second) - (old - first)) < _START_JITTER
            for first, second in anchors
        )
    return any(_offsets(old.date(), first.date()) & _offsets(new.date(), second.date()) for first, second in anchors)


def _naive(time: int) -> datetime:
    return to_datetime(time).replace(tzinfo=None)


def _is_own_day(moment: datetime, dates: RunDates) -> bool:
    day = (moment - _EPOCH).days
    return any(abs(day - time // DAY) <= _OWN_DAY for time in dates if time)


def _offsets(day: date, anchor: date) -> set[tuple[str, int]]:
    """Each usual way in which a template gets from the run's date to this one."""
    days, months = (day - anchor).days, (day.year - anchor.year) * 12 + day.month - anchor.month
    ways = {
        ("days", days): days in _USUAL_DAYS,
        ("months", months): months in _USUAL_MONTHS and day.day == anchor.day,
        ("month's start", months): months in _USUAL_MONTHS and day.day == 1,
        ("month's end", months): months in _USUAL_MONTHS and (day + _DAY).day == 1,
        ("week's start", day.weekday()): -14 < days <= 7 and day.weekday() in (MONDAY, SUNDAY),
        ("quarter's start", 0): -3 < months <= 0 and day.day == 1 and day.month % 3 == 1,
        ("year's start", 0): day == date(anchor.year, 1, 1),
    }
    return {way for way, applies in ways.items() if applies}

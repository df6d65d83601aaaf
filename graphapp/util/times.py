"""Instants as microseconds since the Unix epoch."""

import re
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec

UNDATED = 0
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 3600 * SECOND
DAY = 24 * HOUR
CLOCK_SKEW = 300 * SECOND  # how far a producer's clock may be ahead of ours
# A day short of what datetime can hold, so that any time can be shown in any zone.
EARLIEST = (datetime(1, 1, 2, tzinfo=UTC) - EPOCH) // _MICROSECOND
LATEST = (datetime(9999, 12, 31, tzinfo=UTC) - EPOCH) // _MICROSECOND

_NUMBER = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,12})?")
_ZONE_SUFFIX = re.compile(r"\[([\w+\-/]{1,64})\]$")


def now_micros() -> int:
    return time.time_ns() // 1000


def end_of_present() -> int:
    """What is dated later than this lies in the future, and is not current yet."""
    return now_micros() + CLOCK_SKEW


def parse_time(value: object) -> int | None:
    """Read ISO 8601 in its common dialects, or a number since the epoch. None if it is neither."""
    if isinstance(value, str):
        micros = _from_text(value)
    elif isinstance(value, int | float) and not isinstance(value, bool):
        micros = _from_number(value)
    else:
        return None
    if micros is None or not EARLIEST - DAY <= micros <= LATEST + DAY:
        return None
    return min(max(micros, EARLIEST), LATEST)


def _from_text(text: str) -> int | None:
    text = text.strip()
    # Eight digits are a date, as in 20260304.
    if len(text) != 8 and _NUMBER.fullmatch(text):
        return _from_number(float(text) if "." in text else int(text))
    suffix = _ZONE_SUFFIX.search(text) if text.endswith("]") else None
    try:
        moment = datetime.fromisoformat((text[: suffix.start()] if suffix else text).upper().removesuffix(" UTC"))
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=ZoneInfo(suffix[1]) if suffix else UTC)
        return (moment - EPOCH) // _MICROSECOND
    except (ValueError, OverflowError, OSError, ZoneInfoNotFoundError):
        return None


def _from_number(number: float) -> int | None:
    # 10^11 seconds is the year 5138, so anything larger is in a finer unit.
    for bound, micros_per_unit in ((10**11, 10**6), (10**14, 10**3), (10**17, 1)):
        if abs(number) < bound:
            return round(number * micros_per_unit)
    return int(number) // 1000 if abs(number) < 10**20 else None


def to_datetime(micros: int) -> datetime:
    return EPOCH + timedelta(microseconds=micros)


@lru_cache(maxsize=8192)  # a reply holds each run's start and end several times
def format_time(micros: int) -> str:
    text: str = msgspec.to_builtins(EPOCH + _MICROSECOND * micros)  # twice as quick as isoformat
    return text


@lru_cache(maxsize=8192)
def format_known_time(micros: int | None) -> str | None:
    """As format_time, but None for a missing or undated time."""
    return format_time(micros) if micros else None


def earliest(first: int, second: int) -> int:
    """The earlier of two times. An undated one counts only if both are."""
    return min(first, second) if first and second else first or second


def latest(first: int, second: int) -> int:
    return max(first, second) if first and second else first or second

"""The figures of Marquez's dashboard, over the last day by hour or the last week by day."""

from bisect import bisect_right
from collections import Counter
from datetime import datetime, time, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

from graphapp.lineage.catalog.event_pages import counts_by_slot
from graphapp.lineage.catalog.sources import all_sources, first_dated
from graphapp.lineage.catalog.summaries import listed_datasets, listed_jobs
from graphapp.models import Dataset
from graphapp.models.summaries import SLOT
from graphapp.store.history import History
from graphapp.util.times import HOUR, to_datetime


def bounds(period: str, zone: ZoneInfo, now: int) -> list[int]:
    """Where each interval begins, and where the last ends. The last holds `now`."""
    local = to_datetime(now).astimezone(zone)
    if period == "DAY":
        hour = _micros(local.replace(minute=0, second=0, microsecond=0))
        return [hour + step * HOUR for step in range(-23, 2)]
    return [_micros(datetime.combine(local.date() + timedelta(days=step), time(), zone)) for step in range(-6, 2)]


def _micros(moment: datetime) -> int:
    return int(moment.timestamp()) * 10**6


def events_by_kind(history: History, edges: list[int]) -> list[Counter[int]]:
    counts: list[Counter[int]] = [Counter() for _ in pairwise(edges)]
    for slot, kind, events in counts_by_slot(history, edges[0] // SLOT, edges[-1] // SLOT):
        counts[bisect_right(edges, slot * SLOT) - 1][kind] += events
    return counts


def running_totals(history: History, things: str, edges: list[int]) -> list[int]:
    """How many jobs, datasets or sources had been named before the end of each interval."""
    if things == "jobs":
        born = list(listed_jobs(history).values_list("created_at", flat=True))
    elif things == "datasets":
        names = Dataset.objects.filter(shown_as__in=listed_datasets(history).values("id"))
        born = [first for _, first in names.values_list("shown_as").annotate(first=first_dated("created_at"))]
    else:
        born = [source.created_at for source in all_sources(history)]
    born.sort()
    return [bisect_right(born, end - 1) for end in edges[1:]]

"""How many events lie in a range, and a page of them with that count."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Count, Exists, F, Max, OuterRef, QuerySet, Sum

from graphapp.events.event import Kind
from graphapp.lineage.catalog.event_list import SCAN_WINDOW, EventFilter, find_rows
from graphapp.lineage.catalog.summaries import Page
from graphapp.models import Event, Job, Prune, Rebuild, Run
from graphapp.models.summaries import SLOT
from graphapp.store.history import History
from graphapp.store.keyset import Cursor
from graphapp.store.log import read_bytes
from graphapp.store.security.reader_scope import reader_scope
from graphapp.store.security.visible_counts import count_run_events
from graphapp.store.text_matching import among
from graphapp.util.ids import key_of


class Stretch(NamedTuple):
    """From `since` up to but not including `before`. A namespace keeps only the run events of its jobs."""

    since: int
    before: int
    namespace: str | None = None


class LoggedEvent(NamedTuple):
    data: bytes  # as it was sent
    digest: bytes


def count_events(history: History, stretch: Stretch) -> int:
    """Whole slots come from the stored counts, so only the two ends of the range are read."""
    first, end = -(-stretch.since // SLOT), stretch.before // SLOT
    stored = reader_scope().stored_counts()
    if first >= end:
        return _to_count(stretch).count()
    namespace_key = None if stretch.namespace is None else key_of(stretch.namespace)
    if stored is None:
        if (within := count_run_events(history, first, end, namespace_key)) is None:
            return _to_count(stretch).count()
        others = {Kind.JOB: history.has.job_events, Kind.DATASET: history.has.dataset_events}
        for kind in (kind for kind, exists in others.items() if exists and namespace_key is None):
            within += _events(Stretch(first * SLOT, end * SLOT)).filter(kind=kind).count()
    elif namespace_key is None and (whole := _size_of_log_within(stretch)) is not None:
        return whole
    else:
        counts = stored.filter(slot__gte=first, slot__lt=end)
        counts = counts if namespace_key is None else counts.filter(namespace_key=namespace_key)
        within = int(counts.aggregate(total=Sum("events", default=0))["total"])
    ends = (stretch._replace(before=first * SLOT), stretch._replace(since=end * SLOT))
    return within + sum(_events(part).count() for part in ends if part.since < part.before)


def _size_of_log_within(stretch: Stretch) -> int | None:
    """If all of it lies there. Its rows are numbered from 1, with gaps only where some were removed."""
    times = Event.objects.order_by("time").values_list("time", flat=True)
    first, last = times.first(), times.last()
    if first is None or last is None or first < stretch.since or last >= stretch.before:
        return None
    has_gaps = Rebuild.objects.filter(owed=True).values("id").union(Prune.objects.values("id")).exists()
    return None if has_gaps else Event.objects.aggregate(size=Max("id"))["size"]


def counts_by_slot(history: History, first: int, end: int) -> Iterable[tuple[int, int, int]]:
    """The slot, kind and number of the events in these slots, which must not lie before 1970."""
    counts: QuerySet[Any, Any]
    stored = reader_scope().stored_counts()
    if stored is None:
        events = _to_count(Stretch(first * SLOT, end * SLOT))
        counts = events.annotate(slot=F("time") / SLOT).values_list("slot", "kind").annotate(Count("id"))
    else:
        counts = stored.filter(slot__gte=first, slot__lt=end).values_list("slot", "kind", "events")
    return list(counts)


def page_of_events(
    history: History, stretch: Stretch, page: Page, *, newest_first: bool, runs_only: bool
) -> tuple[list[LoggedEvent], int]:
    """By time and then content. The count takes in job and dataset events even where the page leaves them out."""
    total = count_events(history, stretch)
    wanted = EventFilter(
        namespace=stretch.namespace or "",
        runs_only=runs_only or stretch.namespace is not None,
        since=stretch.since,
        until=stretch.before - 1,
    )
    if page.offset >= total:
        return [], total
    are_rare = total < SCAN_WINDOW and reader_scope().few_events(*stretch) is not None
    rows = find_rows(history, wanted, Cursor(newer=not newest_first), page, are_rare=are_rare)
    texts, digests = read_bytes(rows), dict(Event.objects.filter(id__in=among(rows)).values_list("id", "digest"))
    return [LoggedEvent(texts[row], bytes(digests[row])) for row in rows], total


def _to_count(stretch: Stretch) -> QuerySet[Event]:
    own = reader_scope().few_events(*stretch)
    return _events(stretch) if own is None else own


def _events(stretch: Stretch) -> QuerySet[Event]:
    events = Event.objects.filter(time__gte=stretch.since, time__lt=stretch.before)
    if stretch.namespace is None:
        return events
    jobs = Job.objects.filter(namespace_key=key_of(stretch.namespace))
    return events.filter(Exists(Run.objects.filter(id=OuterRef("run"), job__in=jobs)))

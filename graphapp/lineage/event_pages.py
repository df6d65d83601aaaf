"""The log by limit and offset, and how many events lie in a range."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db.models import Count, Exists, F, OuterRef, QuerySet, Sum

from graphapp.access.reader_scope import reader_scope
from graphapp.events.event import Kind
from graphapp.events.ids import key_of
from graphapp.ingest.log import read_bytes
from graphapp.lineage.catalog import Page
from graphapp.lineage.event_log import SCAN_WINDOW
from graphapp.lineage.history import History
from graphapp.models import Event, Job, Run, sql
from graphapp.models.summaries import SLOT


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
    if stored is None or first >= end:
        return _to_count(stretch).count()
    if stretch.namespace is None and (whole := _size_of_log_within(stretch)) is not None:
        return whole
    counts = stored.filter(slot__gte=first, slot__lt=end)
    if stretch.namespace is not None:
        counts = counts.filter(namespace_key=key_of(stretch.namespace))
    ends = (stretch._replace(before=first * SLOT), stretch._replace(since=end * SLOT))
    within = counts.aggregate(total=Sum("events", default=0))["total"]
    return int(within) + sum(_events(part, from_runs=False).count() for part in ends)


def _size_of_log_within(stretch: Stretch) -> int | None:
    """If all of it lies there. Its rows are numbered from 1, with gaps only while a rebuild is owed."""
    ends = ", ".join(f"(SELECT {end} FROM graphapp_event)" for end in ("MIN(time)", "MAX(time)", "MAX(id)"))
    owed = "EXISTS (SELECT 1 FROM graphapp_rebuild WHERE owed)"
    ((first, last, size, has_gaps),) = sql.fetch(f"SELECT {ends}, {owed}")
    return size if size and not has_gaps and stretch.since <= first and last < stretch.before else None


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
    few = stretch.namespace is not None and total <= SCAN_WINDOW
    events = _events(stretch, from_runs=few)
    if (own := reader_scope().few_events(*stretch)) is not None:
        few, events = True, own
    if runs_only:
        events = events.filter(kind__lt=Kind.JOB)
    # An expression has no index, so the planner cannot choose to read the whole log in order for a few events.
    order = (F("time") + 0 if few else F("time"), F("digest"))
    ordered = events.order_by(*(part.desc() if newest_first else part.asc() for part in order))
    rows = list(ordered.values_list("id", "digest")[page.rows]) if page.offset < total else []
    texts = read_bytes(row for row, _ in rows)
    return [LoggedEvent(texts[row], bytes(digest)) for row, digest in rows], total


def _to_count(stretch: Stretch) -> QuerySet[Event]:
    own = reader_scope().few_events(*stretch)
    return _events(stretch, from_runs=False) if own is None else own


def _events(stretch: Stretch, *, from_runs: bool) -> QuerySet[Event]:
    events = Event.objects.filter(time__gte=stretch.since, time__lt=stretch.before)
    if stretch.namespace is None:
        return events
    jobs = Job.objects.filter(namespace_key=key_of(stretch.namespace))
    if from_runs:
        return events.filter(run__in=Run.objects.filter(job__in=jobs))
    return events.filter(Exists(Run.objects.filter(id=OuterRef("run"), job__in=jobs)))

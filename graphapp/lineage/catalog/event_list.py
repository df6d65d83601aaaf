"""The event log, newest first. A page reads the index, and opens only the events that have warnings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from graphapp.access import audit
from graphapp.events.event import Kind, Remark
from graphapp.events.future_times import with_time_checked
from graphapp.events.parse import parse_event
from graphapp.lineage.catalog.summaries import Page
from graphapp.lineage.errors import NotFound
from graphapp.models import Event, JobStatement, Observation, Run
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History, open_history
from graphapp.store.keyset import Cursor, Slice, cut
from graphapp.store.log import read_bytes
from graphapp.store.runs.jobs import matching_job_keys
from graphapp.store.security.event_filter import as_sent
from graphapp.store.security.reader_scope import reader_scope
from graphapp.store.security.unfiltered import time_after
from graphapp.store.text_matching import among
from graphapp.util.ids import key_of, normal_run_id, run_key
from graphapp.util.text import quoted

# An event's time and digest: its place in the log, and its id on every installation.
EVENT_POSITION = "-?[0-9]{1,18}_[0-9a-f]{32}"
# How far a filter reads along the log before it concludes that what it seeks is rare.
SCAN_WINDOW = 10_000
MAX_PARSED_BYTES = 1_000_000
_COMMON_KINDS = (Kind.START, Kind.COMPLETE)  # the others have an index

_JOB_COLUMNS = ("run__job_id", "run__job__namespace", "run__job__name", "run__job__shares_id")


@dataclass(frozen=True)
class EventFilter:
    job_text: str = ""
    namespace: str = ""
    run_id: str = ""
    kind: Kind | None = None
    runs_only: bool = False
    since: int | None = None
    until: int | None = None
    warned: bool = False
    id: str = ""


@dataclass(frozen=True)
class LogEntry:
    id: str
    time: int
    kind: Kind
    size: int
    received_at: int
    sender: str
    run_id: str | None
    subject: JobRef | DatasetRef | None
    warned: bool
    warnings: Sequence[Remark]  # empty, although `warned`, if the event is too large to read for a list


def list_events(history: History, wanted: EventFilter, cursor: Cursor, size: int) -> Slice[LogEntry]:
    rows = find_rows(history, wanted, cursor, Page(size + 1))
    # Not the slim copies, which may be large too.
    events = Event.objects.filter(id__in=rows).values(
        *("id", "time", "digest", "kind", "size", "warned", "block__received_at", "block__sender"),
        *("run__run_id", *_JOB_COLUMNS),
        has_slim=Q(slim__isnull=False),
    )
    ordered = sorted(events, key=lambda event: rows.index(event["id"]))
    subjects = _other_subjects([event["id"] for event in ordered if event["kind"] >= Kind.JOB])
    warnings = _warnings([event for event in ordered[:size] if event["warned"]], whole=bool(wanted.id))
    entries = [
        LogEntry(
            id=event_id_of(event["time"], event["digest"]),
            time=event["time"],
            kind=Kind(event["kind"]),
            size=event["size"],
            received_at=event["block__received_at"],
            sender=event["block__sender"],
            run_id=event["run__run_id"],
            subject=JobRef(*(event[column] for column in _JOB_COLUMNS))
            if event["run__run_id"]
            else subjects.get(event["id"]),
            warned=event["warned"],
            warnings=warnings.get(event["id"], ()),
        )
        for event in ordered
    ]
    return cut([(entry.id, entry) for entry in entries], cursor, size)


def event_id_of(time: int, digest: bytes) -> str:
    return f"{time}_{digest.hex()}"


def reveal_event(event_id: str) -> bytes:
    """The event exactly as it first arrived, once the audit log says who asked."""
    with as_sent(), open_history() as history:
        data = event_bytes(history, event_id)
    if data is None:
        raise NotFound(f"No event has the id {quoted(event_id)}.")
    audit.record("reveal event", event_id)
    return data


def event_bytes(history: History, event_id: str) -> bytes | None:
    """The event as the reader may see it."""
    if not re.fullmatch(EVENT_POSITION, event_id):
        return None
    time, digest = parse_event_id(event_id)
    rows = Event.objects.filter(time=time, digest=digest).values_list("id", flat=True)
    return next(iter(read_bytes(rows).values()), None)


def parse_event_id(position: str) -> tuple[int, bytes]:
    time, digest = position.split("_")
    return int(time), bytes.fromhex(digest)


def find_rows(
    history: History, wanted: EventFilter, cursor: Cursor, page: Page, *, are_rare: bool = False
) -> list[int]:
    """The rows of a page of events. Common ones are found by reading along the log, and rare ones from their runs."""
    stretch = _stretch(wanted, cursor)
    matching = stretch if wanted.kind is None else stretch.filter(kind=wanted.kind)
    matching = matching.filter(kind__lt=Kind.JOB) if wanted.runs_only else matching
    order = ("time", "digest") if cursor.newer else ("-time", "-digest")

    def page_nearby(events: QuerySet[Event], window: int) -> list[int] | None:
        """None if so many events of the log do not fill the page, and there are more."""
        edge = time_after(stretch.order_by(order[0]), window)
        if edge is not None:
            events = events.filter(time__lte=edge) if cursor.newer else events.filter(time__gte=edge)
        rows = list(events.order_by(*order).values_list("id", flat=True)[page.rows])
        return rows if edge is None or len(rows) == page.limit else None

    # A limited reader who sees much of the log is spared the list of its jobs.
    is_plain = not (wanted.namespace or wanted.job_text or wanted.run_id or are_rare)
    if is_plain and reader_scope().is_partial and (rows := page_nearby(matching, SCAN_WINDOW // 20)) is not None:
        return rows
    if (owners := _owners(wanted, _jobs(history, wanted))) is None:
        return list(matching.order_by(*order).values_list("id", flat=True)[page.rows])

    runs, statements, observations = owners
    owned = _has(runs.filter(id=OuterRef("run"))) | _has(statements.filter(event=OuterRef("id")))
    owned |= _has(observations.filter(event=OuterRef("id")))
    if not are_rare and (rows := page_nearby(matching.filter(owned), SCAN_WINDOW)) is not None:
        return rows

    of_runs = Event.objects.filter(run__in=runs).values("id")
    rare = matching.filter(id__in=of_runs.union(statements.values("event"), observations.values("event"), all=True))
    # An expression has no index, so the planner cannot choose to read the whole log in order.
    time = F("time") + 0
    return list(
        rare.order_by(time.asc() if cursor.newer else time.desc(), order[1]).values_list("id", flat=True)[page.rows]
    )


def _has(rows: QuerySet[Any]) -> Q:
    """As Exists, which PostgreSQL answers with a hash of the whole table when it is one of several choices."""
    return Q(IsNull(Subquery(rows.values("pk")[:1]), False)) if not rows.query.is_empty() else Q(pk__in=())


def _jobs(history: History, wanted: EventFilter) -> list[int] | None:
    """None if the events of any job will do."""
    if wanted.namespace or wanted.job_text:
        return matching_job_keys(wanted.namespace, wanted.job_text)
    has_own_index = wanted.warned or wanted.id or wanted.run_id or wanted.kind not in (None, *_COMMON_KINDS)
    return None if has_own_index else reader_scope().job_keys


def _stretch(wanted: EventFilter, cursor: Cursor) -> QuerySet[Event]:
    """The conditions that an index in time order answers."""
    events = Event.objects.filter(warned=True) if wanted.warned else Event.objects.all()
    if wanted.since is not None:
        events = events.filter(time__gte=wanted.since)
    if wanted.until is not None:
        events = events.filter(time__lte=wanted.until)
    if wanted.id:
        time, digest = parse_event_id(wanted.id)
        events = events.filter(time=time, digest=digest)
    if not cursor.position:
        return events
    time, digest = parse_event_id(cursor.position)
    if cursor.newer:
        return events.filter(Q(time__gt=time) | Q(digest__gt=digest), time__gte=time)
    return events.filter(Q(time__lt=time) | Q(digest__lt=digest), time__lte=time)


def _owners(
    wanted: EventFilter, jobs: list[int] | None
) -> tuple[QuerySet[Run], QuerySet[JobStatement], QuerySet[Observation]] | None:
    """The runs, job events and dataset events among which the matches lie. None if nothing narrows them."""
    if jobs is None and not wanted.run_id:
        return None
    runs, statements, observations = Run.objects.all(), JobStatement.objects.all(), Observation.objects.all()
    if jobs is not None:
        runs, statements = runs.filter(job__in=among(jobs)), statements.filter(job__in=among(jobs))
        in_namespace = observations.filter(name__namespace_key=key_of(wanted.namespace))
        observations = in_namespace if wanted.namespace else reader_scope().observations()
    if wanted.kind in (Kind.FAIL, Kind.ABORT):
        runs = runs.filter(troubled=True)
    if wanted.run_id:
        run_id = normal_run_id(wanted.run_id)
        runs = runs.filter(run_key=run_key(run_id), run_id=run_id)
    if wanted.runs_only:
        return runs, statements.none(), observations.none()
    return (
        runs.none() if wanted.kind in (Kind.JOB, Kind.DATASET) else runs,
        statements if wanted.kind in (None, Kind.JOB) and not wanted.run_id else statements.none(),
        observations.filter(event__kind=Kind.DATASET)
        if wanted.kind in (None, Kind.DATASET) and not (wanted.run_id or wanted.job_text)
        else observations.none(),
    )


def _other_subjects(event_rows: list[int]) -> dict[int, JobRef | DatasetRef]:
    """What each job event or dataset event is about."""
    jobs = JobStatement.objects.filter(event__in=event_rows).values_list(
        "event", "job", "job__namespace", "job__name", "job__shares_id"
    )
    datasets = Observation.objects.filter(event__in=event_rows, event__kind=Kind.DATASET).values_list(
        "event", "dataset", "name__namespace", "name__name", "name__shares_id"
    )
    return {
        **{row: JobRef(key, namespace, name, shared) for row, key, namespace, name, shared in jobs},
        **{row: DatasetRef(key, namespace, name, shared) for row, key, namespace, name, shared in datasets},
    }


def _warnings(events: list[Any], whole: bool) -> dict[int, list[Remark]]:
    """Warnings are not stored: reading the event again gives them."""
    readable = [event["id"] for event in events if whole or event["has_slim"] or event["size"] <= MAX_PARSED_BYTES]
    texts = read_bytes(readable, whole=whole)
    parsed = {row: parse_event(data) for row, data in texts.items() if whole or len(data) <= MAX_PARSED_BYTES}
    return {row: with_time_checked(event).remarks for row, event in parsed.items()}

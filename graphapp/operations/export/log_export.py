"""Reads a stretch of the event log in time order, a few megabytes at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from graphapp.events.event import Kind
from graphapp.events.limits import MEGABYTE
from graphapp.events.parse import parse_stored_event
from graphapp.models import Access, Dataset, Event, Observation, Run
from graphapp.store.history import History
from graphapp.store.log import read_bytes
from graphapp.util.ids import key_of

PAGE_EVENTS = 2000
PAGE_BYTES = 16 * MEGABYTE

# JSON has no raw line break inside a string, so each of these is mere layout.
_LINE_BREAK = re.compile(rb"[\r\n][ \t\r\n]*")
# These are legal inside a string, but some readers end a line at them.
_UNICODE_BREAKS = {char.encode(): rb"\u%04x" % ord(char) for char in "\x85\u2028\u2029"}


@dataclass(frozen=True)
class LogSelection:
    """Both ends are included. An event is in a namespace if its job or one of its datasets is.

    A run counts as a whole, so a START that names no dataset stays with the COMPLETE that does.
    """

    since: int | None = None
    until: int | None = None
    namespaces: tuple[str, ...] = ()

    @property
    def namespace_keys(self) -> list[int]:
        return [key_of(namespace) for namespace in self.namespaces]


def selected_events(history: History, selection: LogSelection) -> Iterator[bytes]:
    """Each event as it first arrived. The order is the same on every installation."""
    for page in _pages(_candidates(selection)):
        texts = read_bytes(row for row, _ in page)
        for row, kind in page:
            if kind != Kind.JOB or not selection.namespaces or _job_event_matches(texts[row], selection):
                yield texts[row]


def as_line(event: bytes) -> bytes:
    """The same JSON value on one line, with its numbers and keys spelled as they were."""
    if b"\n" in event or b"\r" in event:
        event = _LINE_BREAK.sub(b"", event)
    if not event.isascii():
        for raw, escaped in _UNICODE_BREAKS.items():
            event = event.replace(raw, escaped)
    return event + b"\n"


def _candidates(selection: LogSelection) -> QuerySet[Event]:
    events = Event.objects.all()
    if selection.since is not None:
        events = events.filter(time__gte=selection.since)
    if selection.until is not None:
        events = events.filter(time__lte=selection.until)
    if not selection.namespaces:
        return events
    keys = selection.namespace_keys
    named_there = Exists(Dataset.objects.filter(shown_as=OuterRef("dataset"), namespace_key__in=keys))
    return events.filter(
        Exists(Run.objects.filter(id=OuterRef("run"), job__namespace_key__in=keys))
        | Exists(Run.objects.filter(id=OuterRef("run"), sent_job__namespace_key__in=keys))
        | Exists(Access.objects.filter(named_there, run=OuterRef("run")))
        | Exists(Observation.objects.filter(named_there, event=OuterRef("id")))
        | Q(kind=Kind.JOB)  # no table has their edges, so they are judged once read
    )


def _job_event_matches(data: bytes, selection: LogSelection) -> bool:
    event = parse_stored_event(data, digest=b"")
    if event.job and event.job.namespace in selection.namespaces:
        return True
    named = Dataset.objects.filter(id__in=[mention.name.key for mention in event.inputs + event.outputs])
    return Dataset.objects.filter(
        shown_as__in=named.values("shown_as"), namespace_key__in=selection.namespace_keys
    ).exists()


def _pages(events: QuerySet[Event]) -> Iterator[list[tuple[int, int]]]:
    """Rows and kinds. Each query starts where the last ended, so the cost of a page does not grow."""
    rest = events
    while found := list(
        rest.order_by("time", "digest").values_list("id", "kind", "size", "time", "digest")[:PAGE_EVENTS]
    ):
        page: list[tuple[int, int]] = []
        page_bytes = 0
        for row, kind, size, _, _ in found:
            if page and page_bytes + size > PAGE_BYTES:
                yield page
                page, page_bytes = [], 0
            page.append((row, kind))
            page_bytes += size
        yield page
        *_, time, digest = found[-1]
        rest = events.filter(Q(time__gt=time) | Q(digest__gt=digest), time__gte=time)

"""Reads a stretch of the event log in time order, a few megabytes at a time."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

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


class LogPosition(NamedTuple):
    """Of an event, in the order of the log."""

    time: int
    digest: bytes


def selected_events(history: History, selection: LogSelection) -> Iterator[bytes]:
    """Each event as it first arrived. The order is the same on every installation."""
    place = None
    while True:
        events, place = next_page(selection, place)
        yield from events
        if place is None:
            return


def next_page(selection: LogSelection, after: LogPosition | None) -> tuple[list[bytes], LogPosition | None]:
    """Some events, and where to go on from unless there are no more. Its cost does not grow from page to page."""
    rest = _candidates(selection)
    if after:
        rest = rest.filter(Q(time__gt=after.time) | Q(digest__gt=after.digest), time__gte=after.time)
    found = list(rest.order_by("time", "digest").values_list("id", "kind", "size", "time", "digest")[:PAGE_EVENTS])
    fitting = bisect_right(list(accumulate(size for _, _, size, _, _ in found)), PAGE_BYTES)
    page = found[: max(fitting, 1)]
    texts = read_bytes(row for row, *_ in page)
    events = [
        texts[row]
        for row, kind, *_ in page
        if kind != Kind.JOB or not selection.namespaces or _job_event_matches(texts[row], selection)
    ]
    is_last = len(page) == len(found) < PAGE_EVENTS
    return events, None if is_last else LogPosition(page[-1][3], bytes(page[-1][4]))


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

"""Import a stream of records in batches."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import msgspec
from django.conf import settings
from django.db import Error, connection, transaction

from graphapp.events.decoding import InvalidEvent, MalformedJson
from graphapp.events.event import Event
from graphapp.events.future_times import with_time_checked
from graphapp.events.limits import MEGABYTE, Limits
from graphapp.events.parse import parse_event
from graphapp.events.records import Item, Record, Skipped, TraceRequest, Unreadable
from graphapp.ingest.batch import store
from graphapp.ingest.receiving.report import Problem, Report
from graphapp.ingest.receiving.rights import refusals
from graphapp.ingest.receiving.traces import SpanBatch
from graphapp.ingest.spans import SPANS_PER_COMMIT, span_transaction, store_spans
from graphapp.models.db.errors import is_outage, store_trouble
from graphapp.store import blocks, signals
from graphapp.store.write_lock import write_transaction

logger = logging.getLogger(__name__)

# A batch holds the write lock for about a fifth of a second, so producers are never kept waiting long.
BATCH_ITEMS = 2500
BATCH_BYTES = 16 * MEGABYTE
PATIENCE_SECONDS = 60


@dataclass
class Batch:
    """Parsed records, and what was wrong with the rest."""

    items: int = 0
    size: int = 0
    skipped: int = 0
    unparsed: int = 0  # the rejected records that were not even JSON
    rejected_spans: int = 0  # among `rejected`
    accepted: list[tuple[Record, Event]] = field(default_factory=list)
    rejected: list[Problem] = field(default_factory=list)
    refused: list[Event] = field(default_factory=list)  # among `rejected`: sound, but beyond the sender's rights
    traces: SpanBatch = field(default_factory=SpanBatch)
    _rejected_before: list[int] = field(default_factory=list)  # for each accepted record
    _limits: Limits = field(default_factory=lambda: settings.LINEAGE_LIMITS)
    blocks: list[bytes] = field(default_factory=list)  # of the accepted events, once `pack` has made them

    def add(self, item: Item) -> None:
        self.items += 1
        if isinstance(item, Skipped):
            self.skipped += item.count
        elif isinstance(item, Unreadable):
            self.rejected.append(Problem(item.file, item.place, "", item.reason))
            self.unparsed += 1
        elif isinstance(item, TraceRequest):
            self.traces.add(item)
            # In the order of the input, so that a report does not depend on where batches end.
            self.rejected += self.traces.rejected
            self.rejected_spans += len(self.traces.rejected)
            self.traces.rejected.clear()
            self.size += len(item.data)
        else:
            try:
                self.accepted.append((item, with_time_checked(parse_event(item.data, self._limits))))
                self._rejected_before.append(len(self.rejected))
                self.size += len(item.data)
            except InvalidEvent as error:
                self.rejected.append(Problem(item.file, item.place, error.field, error.reason))
                self.unparsed += isinstance(error, MalformedJson)

    def without_forbidden(self) -> "Batch":
        """Reject the events that the caller may not send, each in its place among the other problems."""
        for index, remark in reversed(refusals(self.events).items()):
            record, event = self.accepted.pop(index)
            self.refused.insert(0, event)
            problem = Problem(record.file, record.place, remark.field, remark.reason)
            self.rejected.insert(self._rejected_before.pop(index), problem)
        return self

    def pack(self) -> "Batch":
        """Move the events' bytes into the log's blocks, which pass to another process at a thirtieth of the size."""
        self.blocks = [blocks.pack(group) for group in blocks.group_into_blocks(self.events)]
        for record, event in self.accepted:
            record.data = event.data = b""
        return self

    def unpack(self) -> "Batch":
        unpacked = (data for block in self.blocks for data in blocks.unpack(block))
        for (record, event), data in zip(self.accepted, unpacked, strict=True):
            record.data = event.data = data
        return self

    @property
    def events(self) -> list[Event]:
        return [event for _, event in self.accepted]

    def added_to(self, before: Report) -> Report:
        """The report as it stands once this batch is stored."""
        report = msgspec.structs.replace(before, rejections=[*before.rejections], warnings=[*before.warnings])
        new = sum(1 for _, event in self.accepted if event.row)
        report.new += new
        report.duplicate += len(self.accepted) - new
        report.skipped += self.skipped
        report.items_read += self.items
        for problem in self.rejected:
            report.reject(problem)
        for record, event in self.accepted:
            for remark in event.remarks:
                report.warn(Problem(record.file, record.place, remark.field, remark.reason))
        report.node_id = _best_place_to_start(self.events, report.node_id)
        return report


def _best_place_to_start(events: list[Event], so_far: str | None) -> str | None:
    """The output with the most inputs has the graph most worth seeing."""
    if writer := max((event for event in events if event.outputs), key=lambda e: (len(e.inputs), e.time), default=None):
        return f"dataset:{writer.outputs[0].name.namespace}:{writer.outputs[0].name.name}"
    job = next((event.job for event in events if event.job), None)
    return so_far or (f"job:{job.namespace}:{job.name}" if job else None)


def batches(items: Iterable[Item]) -> Iterator[Batch]:
    batch = Batch()
    for item in items:
        batch.add(item)
        if batch.items >= BATCH_ITEMS or batch.size >= BATCH_BYTES or len(batch.traces) >= SPANS_PER_COMMIT:
            yield batch.without_forbidden()
            batch = Batch()
    if batch.items:
        yield batch.without_forbidden()


def import_records(
    items: Iterable[Item],
    *,
    sender: str,
    report: Report | None = None,
    on_batch: Callable[[Report], None] | None = None,
) -> Report:
    """Store the events and spans among `items`, and say what became of each.

    `on_batch` runs inside each batch's transaction, so what it saves is true of what is stored. Pass a report
    that it saved to carry on from there.
    """
    report = report or Report()
    return import_batches(batches(islice(items, report.items_read, None)), sender, report, on_batch)


def import_batches(
    parsed: Iterable[Batch], sender: str, report: Report, on_batch: Callable[[Report], None] | None = None
) -> Report:
    for batch in parsed:
        report = store_with_retries(batch, sender, report, on_batch)
        del batch  # or two would be in memory at once
    return report


def _store_batch(batch: Batch, sender: str, before: Report) -> Report:
    """Inside a transaction. Returns the report as it then stands."""
    if batch.accepted:
        store({sender: batch.events}, batch.blocks)
    report = batch.added_to(before)
    new_events, new_spans = report.new - before.new, store_spans(batch.traces.spans)
    batch.traces.count_in(report, new_spans)
    for kind, accepted, new, rejected in (
        ("events", len(batch.accepted), new_events, len(batch.rejected) - batch.rejected_spans),
        ("spans", len(batch.traces.spans), new_spans, batch.rejected_spans),
    ):
        transaction.on_commit(partial(signals.count, kind, accepted=accepted, new=new, rejected=rejected))
    return report


def store_with_retries(
    batch: Batch,
    sender: str,
    before: Report,
    on_batch: Callable[[Report], None] | None,
    on_wait: Callable[[str], None] | None = None,
) -> Report:
    """It tries again while the database is unavailable, and tells `on_wait` why each time."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    has_warned = False
    while True:
        try:
            # Spans alone must not move the revision, which would void every cache of lineage.
            with write_transaction(only_adds_events=True) if batch.accepted else span_transaction():
                report = _store_batch(batch, sender, before)
                if on_batch:
                    on_batch(report)
            return report
        except Error as error:
            if not is_outage(error) or connection.in_atomic_block or time.monotonic() > deadline:
                raise
            if not has_warned:
                logger.warning("%s The import waits, for up to %s s.", store_trouble(error), PATIENCE_SECONDS)
                has_warned = True
            connection.close_if_unusable_or_obsolete()
            if on_wait:
                on_wait(store_trouble(error))
            time.sleep(0.5)

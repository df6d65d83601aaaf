"""Store several batches in one commit of SQLite, while no other writer waits.

In a long history each batch changes a page of several indexes for every job, and the next changes the same pages.
A commit writes each of them once, however many batches it holds.
"""

from collections.abc import Callable, Iterator

from django.db import InterfaceError, OperationalError

from graphapp.events.parse import parse_event
from graphapp.events.records import Record
from graphapp.ingest import blocks
from graphapp.ingest.importer import Batch, store_batch, store_patiently
from graphapp.ingest.lock import write_transaction
from graphapp.ingest.report import Report
from graphapp.models import turnstile

# The pages that more would change no longer fit in SQLite's cache.
BATCHES_PER_COMMIT = 4


def import_in_long_commits(parsed: Iterator[Batch], next_is_ready: Callable[[], bool], sender: str) -> Report:
    """As import_batches. The write lock is never held while waiting for input."""
    report = Report()
    while batch := next(parsed, None):
        earlier: list[list[bytes]] = []  # the blocks of this commit's other batches, which have left memory
        if batch.traces:
            report = store_patiently(batch, sender, report, None)
            continue
        try:
            with write_transaction(changes_answers=bool(batch.accepted)):
                while batch:
                    after, packed = store_batch(batch, sender, report)
                    is_full = len(earlier) + 1 == BATCHES_PER_COMMIT or batch.traces or not batch.accepted
                    if is_full or turnstile.is_awaited() or not next_is_ready():
                        break
                    earlier.append(packed)
                    report, batch = after, None
                    batch = next(parsed, None)
            report = after
        except (OperationalError, InterfaceError):
            for packed in earlier:
                store_patiently(_read_again(packed), sender, Report(), None)
            if batch:
                report = store_patiently(batch, sender, report, None)
        del batch  # or two would be in memory at once
    return report


def _read_again(packed: list[bytes]) -> Batch:
    events = (data for block in packed for data in blocks.unpack(block))
    return Batch(accepted=[(Record(data, "", ""), parse_event(data)) for data in events])

"""Make every fact again from the log."""

from collections.abc import Callable, Iterator

from graphapp import models
from graphapp.events.parse import parse_event
from graphapp.ingest import blocks, log
from graphapp.ingest.batch import derive
from graphapp.ingest.importer import BATCH_BYTES, BATCH_ITEMS
from graphapp.ingest.lock import write_transaction
from graphapp.models import sql
from graphapp.models.names import NameWithoutRows, RowSighting

DERIVED_MODELS = (
    *(models.Event, models.Run, models.Access, models.Version, models.Observation, models.JobStatement),
    *(models.Namespace, models.Dataset, models.Job, models.Link, models.JobEdge, models.ColumnFeed, models.Content),
    *(RowSighting, NameWithoutRows),
    *(models.EventCount, models.SourceUse, models.PendingName, models.PendingRun),
)


def rebuild(on_progress: Callable[[int, int], None] | None = None) -> int:
    """Returns the number of events.

    It is one transaction: readers see the old facts until it ends, and an interrupted rebuild changes nothing.
    """
    done = 0
    with write_transaction():
        total = models.Event.objects.count()
        for model in DERIVED_MODELS:
            sql.execute(f"DELETE FROM {model._meta.db_table}")
        for logged in _replay():
            derive(logged)
            done += len(logged)
            if on_progress:
                on_progress(done, max(done, total))
    return done


def _replay() -> Iterator[list[log.Logged]]:
    batch: list[log.Logged] = []
    size = last_block = 0
    while page := sql.fetch("SELECT id, data FROM graphapp_block WHERE id > %s ORDER BY id LIMIT 64", (last_block,)):
        for last_block, data in page:
            events = [parse_event(record) for record in blocks.unpack(data)]
            batch += log.locate(last_block, events)
            size += sum(len(event.data) for event in events)
            if len(batch) >= BATCH_ITEMS or size >= BATCH_BYTES:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch

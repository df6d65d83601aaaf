"""Import an upload's parts, one after another, beside any other task that does the same."""

import io
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from django.conf import settings
from django.db import InterfaceError, OperationalError, transaction

from graphapp.access import grants
from graphapp.access.caller import Caller, acting_as
from graphapp.events.files import read_stream
from graphapp.events.files.sections import read_section
from graphapp.events.flat.records import with_job_namespace
from graphapp.events.records import Item
from graphapp.ingest.importer import batches, store_patiently
from graphapp.ingest.report import Report
from graphapp.ingest.uploads import parts
from graphapp.ingest.uploads.progress import add_batch
from graphapp.ingest.uploads.storage import UNFINISHED, StoredFile, Superseded, delete_chunks
from graphapp.models.uploads import Upload, UploadPart

MOST_TAKEOVERS = 10


class _Contents:
    """The items of a part, and how many bytes lie behind them."""

    def __init__(self, part: UploadPart) -> None:
        self._part = part
        self.done_bytes = 0

    def __iter__(self) -> Iterator[Item]:
        part, start, limits = self._part, parts.start_of(self._part), settings.LINEAGE_LIMITS
        for file in part.upload.files.filter(id__range=(part.first_file_id, part.last_file_id)):
            before, stored = self.done_bytes, StoredFile(file)
            if start.offset or part.stop:
                items = read_section(io.BufferedReader(stored), file.name, limits, start, part.stop)
            else:
                items = read_stream(io.BufferedReader(stored), file.name, limits, encoding=part.upload.encoding)
            for item in items:
                self.done_bytes = before + min(stored.bytes_read, file.size)
                yield item
            self.done_bytes = before + file.size


def import_upload(upload_id: uuid.UUID | str, claim: uuid.UUID, must_stop: Callable[[], bool] = lambda: False) -> None:
    """Import parts until none is free. Whoever imports the last one ends the upload."""
    parts.divide(upload_id)
    while not must_stop() and (part := parts.take(upload_id, claim)):
        try:
            if part.takeovers >= MOST_TAKEOVERS:
                fail_upload(upload_id, f"{part.takeovers} workers in a row died on {part.first_file.name!r}.")
            else:
                _import_part(part, must_stop)
        except Superseded:
            pass
        finally:
            with suppress(OperationalError, InterfaceError):  # then the claim lapses
                parts.release(claim)


def _import_part(part: UploadPart, must_stop: Callable[[], bool]) -> None:
    if part.may_be_cut:
        parts.cut(part)
    upload, contents = part.upload, _Contents(part)
    items = islice(with_job_namespace(contents, upload.job_namespace), part.items_read, None)
    with acting_as(Caller(upload.caller, grants.decode(upload.grants))):
        for batch in batches(items):
            store_patiently(batch, upload.sender, Report(), lambda report: _save(part, report, contents.done_bytes))
            part.items_read += batch.items
            if must_stop():
                return
            del batch  # or two would be in memory at once
    _finish(part)


def _save(part: UploadPart, batch: Report, done_bytes: int) -> None:
    """Runs in the batch's transaction, which `Superseded` rolls back."""
    with parts.holding(part) as upload:
        saved = UploadPart.objects.get(id=part.id)
        gained = max(0, min(done_bytes, saved.size) - saved.done_bytes)
        saved.done_bytes += gained
        saved.items_read += batch.items_read
        saved.takeovers = 0
        saved.save(update_fields=["done_bytes", "items_read", "takeovers"])
        upload.done_bytes += gained
        add_batch(upload, batch, [part.first_file_id, parts.start_of(part).offset])
        upload.save(update_fields=["done_bytes", "report", "problem_parts"])


def _finish(part: UploadPart) -> None:
    with parts.holding(part) as upload:
        saved = UploadPart.objects.get(id=part.id)
        upload.done_bytes += saved.size - saved.done_bytes
        saved.delete()
        if not upload.parts.exists():
            upload.state, upload.problem_parts = Upload.State.DONE, "{}"
        upload.save(update_fields=["done_bytes", "state", "problem_parts"])
    if upload.state == Upload.State.DONE:
        delete_chunks(upload.id)


def fail_upload(upload_id: uuid.UUID | str, cause: str) -> None:
    """Its other tasks stop at their next batch."""
    error = f"{cause} The events counted so far are stored."
    with transaction.atomic():
        Upload.objects.filter(id=upload_id, state__in=UNFINISHED).update(state=Upload.State.FAILED, error=error)
        UploadPart.objects.filter(upload_id=upload_id).delete()
    delete_chunks(upload_id)

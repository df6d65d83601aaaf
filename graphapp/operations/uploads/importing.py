"""Import an upload. Each batch commits together with a bookmark, from which any later task goes on."""

import errno
import io
import logging
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import F, QuerySet

from graphapp.access import grants
from graphapp.access.caller import Caller, acting_as
from graphapp.events.files import read_stream
from graphapp.events.flat.records import with_job_namespace
from graphapp.events.records import Item
from graphapp.ingest.receiving.importer import batches, store_with_retries
from graphapp.ingest.receiving.report import Report
from graphapp.models.db.errors import is_outage, store_trouble
from graphapp.models.uploads import Upload
from graphapp.operations.uploads.progress import encode_report, saved_report
from graphapp.operations.uploads.storage import UNFINISHED, StoredFile, Superseded, delete_chunks
from graphapp.store import leases

logger = logging.getLogger(__name__)

LEASE_SECONDS = 6
MOST_DEATHS = 10
RETRY_SECONDS = 2
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class _HandedBack(Exception):
    """The worker is shutting down."""


def import_upload(upload_id: uuid.UUID | str, must_stop: Callable[[], bool] = lambda: False) -> None:
    """It does nothing if the upload has ended, or if another task has it."""
    lease = leases.Holder(_lease_name(upload_id), LEASE_SECONDS)
    if must_stop() or not _unfinished(upload_id).exists() or not lease.take():
        return
    with lease.keeping(), suppress(leases.TakenOver, _HandedBack):
        _Import(upload_id, lease, must_stop).run()


def unattended_ids() -> Iterator[uuid.UUID]:
    """The unfinished uploads that no task has, oldest first."""
    ids = Upload.objects.filter(state__in=UNFINISHED).order_by("created_at").values_list("id", flat=True)
    return (upload_id for upload_id in ids if not leases.is_held(_lease_name(upload_id)))


def _lease_name(upload_id: uuid.UUID | str) -> str:
    return f"upload {upload_id}"


def _unfinished(upload_id: uuid.UUID | str) -> QuerySet[Upload]:
    return Upload.objects.filter(id=upload_id, state__in=UNFINISHED)


class _Reader:
    """The items after an upload's bookmark, and the bookmark after the last item given."""

    def __init__(self, upload: Upload) -> None:
        self._upload = upload
        self.files_done, self.items_done, self.done_bytes = upload.files_done, upload.items_done, upload.done_bytes

    def __iter__(self) -> Iterator[Item]:
        files = list(self._upload.files.all())
        before = sum(file.size for file in files[: self.files_done])
        for file in files[self.files_done :]:
            stored = StoredFile(file)
            stream = io.BufferedReader(stored)
            items = read_stream(stream, file.name, settings.LINEAGE_LIMITS, encoding=self._upload.encoding)
            for item in islice(items, self.items_done, None):
                self.items_done += 1
                self.done_bytes = max(self.done_bytes, before + min(stored.bytes_read, file.size))
                yield item
            before += file.size
            self.files_done, self.items_done, self.done_bytes = self.files_done + 1, 0, before

    def bookmark(self) -> dict[str, int]:
        return {"files_done": self.files_done, "items_done": self.items_done, "done_bytes": self.done_bytes}


class _Import:
    def __init__(self, upload_id: uuid.UUID | str, lease: leases.Holder, must_stop: Callable[[], bool]) -> None:
        self._id, self._lease, self._must_stop = upload_id, lease, must_stop
        self._row = _unfinished(upload_id)

    def run(self) -> None:
        """It waits for the database or for space for as long as that takes, since failing would lose the files."""
        self._row.update(state=Upload.State.RUNNING, starts=F("starts") + 1)
        while True:
            try:
                if upload := self._row.first():
                    self._import_rest(upload)
                return
            except Superseded:
                continue
            except (leases.TakenOver, _HandedBack):
                raise
            except Exception as error:
                if is_outage(error):
                    connection.close()
                    reason = store_trouble(error)
                elif isinstance(error, OSError) and error.errno in _NO_ROOM:
                    reason = f"The worker's temporary folder has no room: {error.strerror}."
                else:
                    self._fail(f"The import stopped on {error!r}.")
                    raise
            logger.warning("Upload %s waits. %s", self._id, reason)
            self._note_waiting(reason)
            time.sleep(RETRY_SECONDS)

    def _import_rest(self, upload: Upload) -> None:
        if upload.starts > MOST_DEATHS:
            self._fail(f"{MOST_DEATHS} workers in a row died on it.")
            return
        reader, report = _Reader(upload), saved_report(upload)
        saved = reader.bookmark()

        def save(after: Report) -> None:
            """In the batch's transaction. The bookmark has moved on if the reply to an earlier commit was lost."""
            self._lease.renew()
            progress = {"report": encode_report(after), "starts": 0, "waiting_reason": "", **reader.bookmark()}
            if not self._row.filter(**saved).update(**progress):
                raise Superseded

        with acting_as(Caller.holding(upload.caller, grants.decode(upload.grants))):
            for batch in batches(with_job_namespace(reader, upload.job_namespace)):
                report = store_with_retries(batch, upload.sender, report, save, self._note_waiting)
                saved = reader.bookmark()
                del batch  # or two would be in memory at once
                if self._must_stop():
                    raise _HandedBack
        self._end(state=Upload.State.DONE, **reader.bookmark())

    def _note_waiting(self, reason: str) -> None:
        with suppress(Error):
            self._row.update(waiting_reason=reason, starts=0)
        if self._must_stop():
            raise _HandedBack

    def _fail(self, cause: str) -> None:
        self._end(state=Upload.State.FAILED, error=f"{cause} The events counted so far are stored.")

    def _end(self, **fields: object) -> None:
        with transaction.atomic():
            self._lease.renew()
            self._row.update(**fields)
        delete_chunks(self._id)

"""Divide an upload into parts, and hand each to one task at a time.

A claim lapses unless it is renewed, by the database's clock. Taking a part from a task that is only slow is safe,
because every change checks the claim in its own transaction.
"""

import io
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta

import msgspec
from django.conf import settings
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from graphapp.events.files.sections import Bookmark, find_cut
from graphapp.ingest.uploads.storage import StoredFile, Superseded
from graphapp.models.uploads import Upload, UploadFile, UploadPart

LEASE = timedelta(seconds=6)


def start_of(part: UploadPart) -> Bookmark:
    return msgspec.json.decode(part.bookmark, type=Bookmark)


def divide(upload_id: uuid.UUID | str) -> None:
    """Start a queued upload. Small files share a part, so that they share commits too."""
    queued = Upload.objects.filter(id=upload_id, state=Upload.State.QUEUED)
    if not queued.exists():
        return
    with transaction.atomic():
        if queued.update(state=Upload.State.RUNNING):
            UploadPart.objects.bulk_create(_grouped(UploadFile.objects.filter(upload_id=upload_id)))


def _grouped(files: Iterable[UploadFile]) -> list[UploadPart]:
    most = settings.LINEAGE_UPLOAD_PART_BYTES
    parts: list[UploadPart] = []
    for file in files:
        if not parts or parts[-1].size + file.size > most:
            may_be_cut = file.size > most and not file.upload.encoding
            parts.append(UploadPart(upload_id=file.upload_id, first_file=file, size=0, may_be_cut=may_be_cut))
        parts[-1].last_file = file
        parts[-1].size += file.size
    return parts


def _free_parts() -> QuerySet[UploadPart]:
    return UploadPart.objects.filter(Q(claim=None) | Q(renewed_at__lt=Now() - LEASE))


def waiting_ids() -> list[uuid.UUID]:
    """The uploads that have work for one more worker, oldest first."""
    waiting = Upload.objects.filter(state=Upload.State.QUEUED).values_list("created_at", "id")
    return [id for _, id in sorted(waiting.union(_free_parts().values_list("upload__created_at", "upload_id")))]


def take(upload_id: uuid.UUID | str, claim: uuid.UUID) -> UploadPart | None:
    free = _free_parts().filter(upload_id=upload_id)
    while part := free.order_by("first_file_id", "id").first():
        takeovers = F("takeovers") + int(part.claim is not None)
        if free.filter(id=part.id).update(claim=claim, renewed_at=Now(), takeovers=takeovers):
            return UploadPart.objects.filter(id=part.id, claim=claim).first()
    return None


def renew(claim: uuid.UUID) -> None:
    UploadPart.objects.filter(claim=claim).update(renewed_at=Now())


def release(claim: uuid.UUID) -> None:
    UploadPart.objects.filter(claim=claim).update(claim=None)


@contextmanager
def holding(part: UploadPart) -> Iterator[Upload]:
    """A transaction in which the part is still as its task last saw it, and no other task changes the upload.

    Comparing `items_read` catches a batch that is tried again because the reply to its commit was lost.
    """
    with transaction.atomic():
        upload = Upload.objects.select_for_update().filter(id=part.upload_id).first()
        unchanged = UploadPart.objects.filter(id=part.id, claim=part.claim, items_read=part.items_read)
        if upload is None or not unchanged.update(renewed_at=Now()):
            raise Superseded
        yield upload


def cut(part: UploadPart) -> None:
    """Keep the first section of a large file's part, and leave the rest as a part for whoever comes next."""
    start, stream = start_of(part), io.BufferedReader(StoredFile(part.first_file))
    end = find_cut(stream, settings.LINEAGE_LIMITS, start, settings.LINEAGE_UPLOAD_PART_BYTES)
    with holding(part):
        if end:
            rest = part.first_file.size - end.offset
            UploadPart.objects.create(
                upload_id=part.upload_id,
                first_file=part.first_file,
                last_file=part.first_file,
                bookmark=msgspec.json.encode(end).decode(),
                size=rest,
                may_be_cut=rest > settings.LINEAGE_UPLOAD_PART_BYTES,
            )
            part.stop, part.size = end.offset, end.offset - start.offset
        part.may_be_cut = False
        part.save(update_fields=["stop", "size", "may_be_cut"])

"""Imports an upload from its chunks in the database. Any number of tasks may try the same upload at once."""

import io
import json
import uuid
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import msgspec
from django.conf import settings
from django.db.models.functions import Greatest
from django.utils import timezone

from graphapp.access import grants
from graphapp.access.caller import Caller, acting_as
from graphapp.events.files import read_stream
from graphapp.events.flat.records import with_job_namespace
from graphapp.events.records import Item
from graphapp.ingest.importer import import_records
from graphapp.ingest.report import Report
from graphapp.models.uploads import Upload, UploadChunk, UploadFile

UNFINISHED = (Upload.State.QUEUED, Upload.State.RUNNING)
ENDED = (Upload.State.DONE, Upload.State.FAILED)
CHUNKS_PER_DELETE = 16
ABANDONED_AFTER = timedelta(days=1)


class Superseded(Exception):
    """Another task has claimed the upload, and carries on from the last committed batch."""


class StoredFile(io.RawIOBase):
    """An uploaded file as a seekable stream that holds one chunk in memory."""

    def __init__(self, file: UploadFile) -> None:
        self._file = file
        self._position = 0
        self._chunk_offset = 0
        self._chunk = memoryview(b"")
        self.bytes_read = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._file.size}[whence]
        if position < 0:
            raise OSError("Cannot seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._file.size:
            return 0
        if not 0 <= self._position - self._chunk_offset < len(self._chunk):
            self._load_chunk()
        start = self._position - self._chunk_offset
        part = self._chunk[start : start + len(buffer)]
        buffer[: len(part)] = part
        self._position += len(part)
        self.bytes_read += len(part)
        return len(part)

    def _load_chunk(self) -> None:
        chunk = self._file.chunks.filter(offset__lte=self._position).order_by("-offset").first()
        if chunk is None or chunk.offset + len(chunk.data) <= self._position:
            raise Superseded  # chunks go only once the upload has ended
        self._chunk_offset, self._chunk = chunk.offset, memoryview(chunk.data)


class _Contents:
    """The items of an upload's files, and how many bytes lie behind them."""

    def __init__(self, upload: Upload) -> None:
        self._files = list(upload.files.all())
        self.done_bytes = 0

    def __iter__(self) -> Iterator[Item]:
        for file in self._files:
            before, stored = self.done_bytes, StoredFile(file)
            for item in read_stream(io.BufferedReader(stored), file.name, settings.LINEAGE_LIMITS):
                self.done_bytes = before + min(stored.bytes_read, file.size)
                yield item
            self.done_bytes = before + file.size


def saved_report(upload: Upload) -> Report:
    return msgspec.convert(json.loads(upload.report), Report)


def import_upload(upload_id: uuid.UUID | str, claim: uuid.UUID) -> None:
    """Claim the upload and import what is left of it. An earlier claimant stops at its next batch."""
    unfinished = Upload.objects.filter(id=upload_id, state__in=UNFINISHED)
    if not unfinished.update(state=Upload.State.RUNNING, claim=claim):
        return
    upload = Upload.objects.get(id=upload_id)
    contents = _Contents(upload)

    def save(report: Report, state: str = Upload.State.RUNNING) -> None:
        saved = unfinished.filter(claim=claim).update(
            state=state,
            report=json.dumps(msgspec.to_builtins(report)),
            done_bytes=Greatest("done_bytes", contents.done_bytes),
        )
        if not saved:
            raise Superseded  # rolls the batch back

    try:
        with acting_as(Caller(upload.caller, grants.decode(upload.grants))):
            items = with_job_namespace(contents, upload.job_namespace)
            report = import_records(items, sender=upload.sender, report=saved_report(upload), on_batch=save)
        save(report, Upload.State.DONE)
    except Superseded:
        return
    delete_chunks(upload_id)


def fail_upload(upload_id: uuid.UUID | str, claim: uuid.UUID, error: str) -> None:
    mine = Upload.objects.filter(id=upload_id, state__in=UNFINISHED, claim=claim)
    if mine.update(state=Upload.State.FAILED, error=error):
        delete_chunks(upload_id)


def delete_chunks(upload_id: uuid.UUID | str) -> None:
    """Delete a few at a time, so that producers never wait long for the write lock."""
    chunks = UploadChunk.objects.filter(file__upload_id=upload_id)
    while ids := list(chunks.values_list("id", flat=True)[:CHUNKS_PER_DELETE]):
        UploadChunk.objects.filter(id__in=ids).delete()


def discard(upload_id: uuid.UUID) -> None:
    """Forget an upload that was never accepted."""
    delete_chunks(upload_id)
    Upload.objects.filter(id=upload_id).delete()


def sweep_leftovers() -> None:
    """Free what a process left behind when it died while receiving or deleting chunks."""
    abandoned = Upload.objects.filter(state=Upload.State.RECEIVING, created_at__lt=timezone.now() - ABANDONED_AFTER)
    for upload_id in list(abandoned.values_list("id", flat=True)):
        discard(upload_id)
    ended = Upload.objects.filter(state__in=ENDED, files__chunks__isnull=False)
    for upload_id in list(ended.values_list("id", flat=True).distinct()):
        delete_chunks(upload_id)


def unfinished_ids() -> list[uuid.UUID]:
    return list(Upload.objects.filter(state__in=UNFINISHED).order_by("created_at").values_list("id", flat=True))

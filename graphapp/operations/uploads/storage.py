"""An upload's bytes in the database: reading them, and freeing them."""

import io
import uuid
from datetime import timedelta
from typing import Any

from django.utils import timezone

from graphapp.models.uploads import Upload, UploadChunk, UploadFile

UNFINISHED = (Upload.State.QUEUED, Upload.State.RUNNING)
ENDED = (Upload.State.DONE, Upload.State.FAILED)
CHUNKS_PER_DELETE = 16
ABANDONED_AFTER = timedelta(days=1)


class Superseded(Exception):
    """The upload is further on than this reader knew, or has ended."""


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

    def tell(self) -> int:
        return self._position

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

"""Store the files of a multipart body in the database, as they are parsed."""

from typing import Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation, TooManyFilesSent
from django.core.files.uploadhandler import FileUploadHandler
from django.db import transaction
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from rest_framework.exceptions import ParseError
from rest_framework.request import Request

from graphapp.events.limits import MEGABYTE
from graphapp.models.uploads import Upload, UploadChunk, UploadFile


def store_files(request: Request, upload: Upload) -> None:
    try:
        MultiPartParser(request.META, request.stream, [_ChunkWriter(upload)]).parse()
    except TooManyFilesSent:
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        raise ParseError(f"The upload has more files than the limit of {most:,}. Zip them.") from None
    except (MultiPartParserError, SuspiciousOperation) as error:
        raise ParseError(f"Cannot read the body as multipart/form-data: {error}") from None
    if not upload.files.exists():
        raise ParseError("Send one or more files as multipart/form-data parts named 'file'.")


class _ChunkWriter(FileUploadHandler):
    """Stores the `file` parts as they are parsed, a megabyte to a transaction, so that producers can write between."""

    chunk_size = MEGABYTE

    def __init__(self, upload: Upload) -> None:
        super().__init__()
        self._upload = upload
        self._open_file: UploadFile | None = None
        self._files: list[UploadFile] = []
        self._chunks: list[UploadChunk] = []
        self._held_bytes = 0

    def new_file(self, field_name: str, file_name: str, *args: Any, **kwargs: Any) -> None:
        if field_name != "file":
            raise ParseError(f"Files belong in parts named 'file', not {field_name!r}.")
        self._open_file = UploadFile(upload=self._upload, name=file_name, size=0)
        self._files.append(self._open_file)

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        if self._open_file and raw_data:
            self._chunks.append(UploadChunk(file=self._open_file, offset=start, data=raw_data))
            self._held_bytes += len(raw_data)
            if self._held_bytes >= self.chunk_size // 2:
                self._save()

    def file_complete(self, file_size: int) -> None:
        assert self._open_file
        self._open_file.size = file_size
        if self._open_file.pk:
            self._open_file.save(update_fields=["size"])
        self._open_file = None

    def upload_complete(self) -> None:
        if self._open_file:
            raise ParseError(f"The body ends in the middle of {self._open_file.name!r}.")
        self._save()

    def _save(self) -> None:
        with transaction.atomic():
            for file in self._files:  # before SQLite 3.35, bulk_create gives no ids
                file.save()
            UploadChunk.objects.bulk_create(self._chunks)
        self._files, self._chunks, self._held_bytes = [], [], 0

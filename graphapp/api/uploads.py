"""Upload files of events, and follow their import."""

import uuid
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import SuspiciousOperation, TooManyFilesSent
from django.core.files.uploadhandler import FileUploadHandler
from django.db import DatabaseError, transaction
from django.db.models import QuerySet
from django.http.multipartparser import MultiPartParser, MultiPartParserError
from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from kombu.exceptions import KombuError
from rest_framework import serializers
from rest_framework.exceptions import APIException, NotFound, ParseError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphapp import tasks
from graphapp.access import grants
from graphapp.access.caller import Role, current_caller
from graphapp.access.identity import sender_of
from graphapp.api.params import TextField
from graphapp.events.flat.to_event import DEFAULT_JOB_NAMESPACE
from graphapp.events.limits import MEGABYTE
from graphapp.events.times import format_time
from graphapp.ingest.uploads import ENDED, UNFINISHED, discard, saved_report
from graphapp.models.uploads import Upload, UploadChunk, UploadFile

RECENT_UPLOADS = 20
FILES_BODY = {
    "multipart/form-data": {
        "type": "object",
        "properties": {"file": {"type": "array", "items": {"type": "string", "format": "binary"}}},
        "required": ["file"],
    }
}


class UploadProblemSerializer(serializers.Serializer):
    file = serializers.CharField()
    place = serializers.CharField()
    field = serializers.CharField()
    reason = serializers.CharField()


@extend_schema_field({"type": "string", "format": "date-time"})
class _Instant(serializers.Field):
    def to_representation(self, value: int) -> str:
        return format_time(value)


class UploadReportSerializer(serializers.Serializer):
    new = serializers.IntegerField()
    duplicate = serializers.IntegerField()
    rejected = serializers.IntegerField()
    skipped = serializers.IntegerField()
    warned = serializers.IntegerField()
    rejections = UploadProblemSerializer(many=True, help_text="The first 1,000")
    warnings = UploadProblemSerializer(many=True, help_text="The first 1,000")
    nodeId = serializers.CharField(source="node_id", allow_null=True, help_text="Where to open the graph")
    spanTimes = serializers.ListField(
        source="span_times", child=_Instant(), allow_null=True, help_text="The first and last start of its spans"
    )


class UploadFileSerializer(serializers.Serializer):
    name = serializers.CharField()
    size = serializers.IntegerField()


class UploadSerializer(serializers.Serializer):
    id = serializers.UUIDField()
    state = serializers.ChoiceField([state.value for state in UNFINISHED + ENDED])
    files = UploadFileSerializer(many=True)
    totalBytes = serializers.IntegerField(source="total_bytes")
    doneBytes = serializers.IntegerField(source="done_bytes")
    report = UploadReportSerializer()
    error = serializers.CharField(allow_null=True)
    createdAt = serializers.DateTimeField(source="created_at")

    def to_representation(self, instance: Upload) -> dict[str, Any]:
        total_bytes = sum(file.size for file in instance.files.all())
        derived = {"total_bytes": total_bytes, "report": saved_report(instance), "error": instance.error or None}
        return super().to_representation({**vars(instance), "files": instance.files.all(), **derived})


class UploadQuery(serializers.Serializer):
    jobNamespace = TextField(
        default=DEFAULT_JOB_NAMESPACE,
        help_text="For flat rows: the namespace of their jobs, and of datasets with no instance",
    )


class BrokerUnavailable(APIException):
    status_code = 503
    default_detail = "The task broker does not answer, so the upload was not kept. Send it again."
    wait = 1  # DRF's name for Retry-After


class ChunkWriter(FileUploadHandler):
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
            UploadFile.objects.bulk_create(self._files)
            UploadChunk.objects.bulk_create(self._chunks)
        self._files, self._chunks, self._held_bytes = [], [], 0


class UploadList(APIView):
    @extend_schema(
        operation_id="listUploads",
        summary="The most recent uploads, newest first",
        responses=inline_serializer("UploadList", {"uploads": UploadSerializer(many=True)}),
    )
    def get(self, request: Request) -> Response:
        recent = _accepted_uploads().order_by("-created_at")[:RECENT_UPLOADS]
        return Response({"uploads": UploadSerializer(recent, many=True).data})

    @extend_schema(
        operation_id="createUpload",
        summary="Upload files of events or flat rows, for a worker to import",
        parameters=[UploadQuery],
        request=FILES_BODY,
        responses={202: UploadSerializer},
    )
    def post(self, request: Request) -> Response:
        query = UploadQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        caller = current_caller()
        sender = sender_of(request, f"upload from {request.META.get('REMOTE_ADDR', 'an unknown address')}")
        upload = Upload.objects.create(
            sender=sender,
            caller=caller.name,
            grants=grants.encode(caller.grants),
            job_namespace=query.validated_data["jobNamespace"],
        )
        try:
            _store_files(request, upload)
            _queue(upload)
        except Exception:
            with suppress(DatabaseError):  # a worker sweeps up what cannot be deleted now
                discard(upload.id)
            raise
        return Response(UploadSerializer(upload).data, status=202)


class UploadDetail(APIView):
    @extend_schema(operation_id="getUpload", summary="An upload's progress and report", responses=UploadSerializer)
    def get(self, request: Request, id: uuid.UUID) -> Response:
        upload = _accepted_uploads().filter(id=id).first()
        if upload is None:
            raise NotFound(f"There is no upload {id}.")
        return Response(UploadSerializer(upload).data)


def _accepted_uploads() -> QuerySet[Upload]:
    """A report quotes the files, so it is for their sender and for admins of everything."""
    caller = current_caller()
    uploads = Upload.objects.exclude(state=Upload.State.RECEIVING).prefetch_related("files")
    return uploads if caller.may(Role.ADMIN) else uploads.filter(caller=caller.name)


def _store_files(request: Request, upload: Upload) -> None:
    try:
        MultiPartParser(request.META, request.stream, [ChunkWriter(upload)]).parse()
    except TooManyFilesSent:
        most = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        raise ParseError(f"The upload has more files than the limit of {most:,}. Zip them.") from None
    except (MultiPartParserError, SuspiciousOperation) as error:
        raise ParseError(f"Cannot read the body as multipart/form-data: {error}") from None
    if not upload.files.exists():
        raise ParseError("Send one or more files as multipart/form-data parts named 'file'.")


def _queue(upload: Upload) -> None:
    upload.state = Upload.State.QUEUED
    upload.save(update_fields=["state"])
    try:
        tasks.import_upload.delay(str(upload.id))
    except (KombuError, OSError) as error:
        # Workers look in the database too. Once one has begun, it is too late to refuse.
        if Upload.objects.filter(id=upload.id, state=Upload.State.QUEUED).update(state=Upload.State.RECEIVING):
            raise BrokerUnavailable from error

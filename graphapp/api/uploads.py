"""Upload files of events, and follow their import."""

import uuid
from contextlib import suppress
from typing import Any

from django.db import DatabaseError
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field, inline_serializer
from kombu.exceptions import KombuError
from rest_framework import serializers
from rest_framework.exceptions import APIException, NotFound
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphapp import tasks
from graphapp.access import grants
from graphapp.access.caller import Role, current_caller
from graphapp.access.identity import sender_of
from graphapp.api.upload_files import store_files
from graphapp.events.files.encoding import checked_encoding
from graphapp.events.flat.to_event import DEFAULT_JOB_NAMESPACE
from graphapp.models.uploads import Upload
from graphapp.operations.uploads import ENDED, UNFINISHED, discard, saved_report, waiting_reason
from graphapp.queries.params import TextField
from graphapp.util.times import format_time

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
    waitingReason = serializers.CharField(
        source="waiting_reason", allow_null=True, help_text="Why it cannot go on for now, such as a full disk"
    )
    createdAt = serializers.DateTimeField(source="created_at")

    def to_representation(self, instance: Upload) -> dict[str, Any]:
        total_bytes = sum(file.size for file in instance.files.all())
        derived = {
            "total_bytes": total_bytes,
            "report": saved_report(instance),
            "error": instance.error or None,
            "waiting_reason": waiting_reason(instance),
        }
        return super().to_representation({**vars(instance), "files": instance.files.all(), **derived})


class UploadQuery(serializers.Serializer):
    jobNamespace = TextField(
        default=DEFAULT_JOB_NAMESPACE,
        help_text="For flat rows: the namespace of their jobs, and of datasets with no instance",
    )
    encoding = TextField(default="", help_text="The encoding of text that is not Unicode, such as windows-1250")

    def validate_encoding(self, name: str) -> str:
        try:
            return name and checked_encoding(name)
        except ValueError as error:
            raise serializers.ValidationError(f"{error}.") from None


class BrokerUnavailable(APIException):
    status_code = 503
    default_detail = "The task broker does not answer, so the upload was not kept. Send it again."
    wait = 1  # DRF's name for Retry-After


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
            grants=grants.encode(caller.grants | caller.outputs),
            job_namespace=query.validated_data["jobNamespace"],
            encoding=query.validated_data["encoding"],
        )
        try:
            store_files(request, upload)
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


def _queue(upload: Upload) -> None:
    upload.state = Upload.State.QUEUED
    upload.save(update_fields=["state"])
    try:
        tasks.import_upload.delay(str(upload.id))
    except (KombuError, OSError) as error:
        # Workers also queue uploads that no task has. Once one has begun, it is too late to refuse.
        if Upload.objects.filter(id=upload.id, state=Upload.State.QUEUED).update(state=Upload.State.RECEIVING):
            raise BrokerUnavailable from error

"""Events in: POST /lineage and /lineage/batch."""

from collections.abc import Iterable
from typing import Literal

from django.conf import settings
from django.http import HttpResponse
from drf_spectacular.utils import OpenApiResponse, extend_schema
from msgspec.structs import replace
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphapp.access.identity import sender_of
from graphapp.api.errors import error_reply, try_again_reply
from graphapp.events.decoding import EventTooLarge, InvalidEvent, MalformedJson
from graphapp.events.files import TooLarge, read_body
from graphapp.events.future_times import with_time_checked
from graphapp.events.limits import no_room_to_spool
from graphapp.events.parse import parse_event
from graphapp.events.records import Item, Record, Skipped, Unreadable
from graphapp.ingest.receiving.importer import batches
from graphapp.ingest.receiving.posting import NotKept, commit_or_spool, hold_if_worth_it
from graphapp.ingest.receiving.rights import refusals
from graphapp.queries.shapes.common import Error, Shape
from graphapp.store import signals

MOST_LISTED = 10_000
MOST_FAILED = 50_000

_EVENT = {"type": "object", "description": "An OpenLineage run, job or dataset event", "additionalProperties": True}


class EventWarning(Shape):
    index: int
    field: str
    reason: str


class FailedEvent(EventWarning):
    retriable: bool


class Warnings(Shape):
    warnings: list[EventWarning]


class BatchSummary(Shape, rename=None):
    received: int = 0
    successful: int = 0
    failed: int = 0
    retriable: int = 0
    non_retriable: int = 0
    new: int = 0
    duplicate: int = 0
    spooled: int = 0


class BatchResult(Shape, rename=None):
    """OpenLineage's summary of a batch. The counts are exact, and each list stops at 10,000."""

    status: Literal["success", "partial_success"]
    summary: BatchSummary
    failed_events: list[FailedEvent]
    warnings: list[EventWarning]


_SPOOLED = "The database cannot take the events now. They wait on the server's disk, and need not be sent again."
_REFUSALS = dict.fromkeys((400, 403, 413, 503), Error)

_describe_receiving = extend_schema(
    operation_id="sendEvent",
    summary="Send an event, or an array of them",
    description="The body may be gzip or zstd. A 2xx means that the events are on disk, and a 200 or 201 that they are "
    "visible to the next read.",
    request={"application/json": {"oneOf": [_EVENT, {"type": "array", "items": _EVENT}]}},
    responses={
        201: OpenApiResponse(Warnings, "One event was accepted. The body is empty unless there are warnings."),
        200: BatchResult,
        202: OpenApiResponse(description=f"{_SPOOLED} The body is that of a 201 or a 200."),
        422: Error,
        **_REFUSALS,
    },
    tags=["events"],
)


class ReceivingView(APIView):
    @_describe_receiving
    def post(self, request: Request) -> HttpResponse:
        return _receive(request)


class BatchView(APIView):
    @extend_schema(
        operation_id="sendEvents",
        summary="Send a batch of events",
        description="A bad event costs no good one: the reply lists each by its index.",
        request={"application/json": {"type": "array", "items": _EVENT}},
        responses={200: BatchResult, 202: OpenApiResponse(BatchResult, _SPOOLED), **_REFUSALS},
        tags=["events"],
    )
    def post(self, request: Request) -> HttpResponse:
        return _receive(request, always_batch=True)


def _receive(request: Request, *, always_batch: bool = False) -> HttpResponse:
    try:
        return _read_and_keep(request, always_batch)
    except NotKept as error:
        return try_again_reply(str(error))


def _read_and_keep(request: Request, always_batch: bool) -> HttpResponse:
    sender = sender_of(request)
    try:
        body = read_body(request._request, settings.LINEAGE_LIMITS)  # type: ignore[arg-type]
    except TooLarge as error:
        return _refusal(413, str(error))
    except OSError as error:
        return try_again_reply(no_room_to_spool(error))
    if body.is_batch:
        try:
            return _receive_batch(body.items, sender)
        except TooLarge as error:
            return _refusal(413, f"{error}, so the rest was not read. Events before that point may be stored")
    (item,) = body.items
    if isinstance(item, Record):
        return _receive_batch([item], sender) if always_batch else _receive_one(item, sender)
    assert isinstance(item, Unreadable)
    return _refusal(413 if item.too_large else 400, item.reason)


def _refusal(status: int, reason: str) -> Response:
    signals.count("events", rejected=1)
    return error_reply(status, reason, errors=[reason])


def _status(error: InvalidEvent) -> int:
    return 413 if isinstance(error, EventTooLarge) else 400 if isinstance(error, MalformedJson) else 422


def _receive_one(record: Record, sender: str) -> HttpResponse:
    try:
        event = with_time_checked(parse_event(record.data, settings.LINEAGE_LIMITS))
    except InvalidEvent as error:
        return _refusal(_status(error), str(error))
    if refused := refusals([event]).get(0):
        held = "\nThe event is held until then." if hold_if_worth_it([event], sender) else ""
        return error_reply(403, f"{refused.field}: {refused.reason}{held}")
    status = 201 if commit_or_spool([event], sender) else 202
    if status == 201:
        signals.count("events", accepted=1, new=int(bool(event.row)))
    warnings = [EventWarning(index=0, field=remark.field, reason=remark.reason) for remark in event.remarks]
    if warnings:
        return Response(Warnings(warnings=warnings), status=status)
    accepted = HttpResponse(status=status)
    del accepted["Content-Type"]
    return accepted


def _receive_batch(items: Iterable[Item], sender: str) -> Response:
    summary, unparsed = BatchSummary(), 0
    failures: list[FailedEvent] = []
    warnings: list[EventWarning] = []
    for batch in batches(
        replace(item, place=str(index)) for index, item in enumerate(items) if not isinstance(item, Skipped)
    ):
        if batch.accepted and not commit_or_spool(batch.events, sender):
            summary.spooled += len(batch.accepted)
        else:
            summary.new += sum(1 for event in batch.events if event.row)
        hold_if_worth_it(batch.refused, sender)
        summary.received += batch.items
        summary.successful += len(batch.accepted)
        unparsed += batch.unparsed
        failures += [
            FailedEvent(index=int(problem.place), field=problem.field, reason=problem.reason, retriable=False)
            for problem in batch.rejected
        ]
        warnings += [
            EventWarning(index=int(record.place), field=remark.field, reason=remark.reason)
            for record, event in batch.accepted
            for remark in event.remarks
        ]
        del failures[MOST_LISTED:], warnings[MOST_LISTED:]
        if summary.received - summary.successful > MOST_FAILED:
            first = f"index {failures[0].index}: {failures[0].reason}"
            raise TooLarge(f"the batch has more bad items than the limit of {MOST_FAILED:,} ({first})")
    if unparsed and unparsed == summary.received:
        return _refusal(400, failures[0].reason)
    summary.failed = summary.non_retriable = summary.received - summary.successful
    summary.duplicate = summary.successful - summary.spooled - summary.new
    signals.count("events", accepted=summary.new + summary.duplicate, new=summary.new, rejected=summary.failed)
    status: Literal["success", "partial_success"] = "partial_success" if summary.failed else "success"
    result = BatchResult(status=status, summary=summary, failed_events=failures, warnings=warnings)
    return Response(result, status=202 if summary.spooled else 200)

"""Pins, which `prune` spares, and erasures."""

from typing import Annotated, Literal, cast

from drf_spectacular.utils import extend_schema
from msgspec import Meta
from rest_framework import serializers
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp import models
from graphapp.access.caller import Role, current_caller
from graphapp.api.base import ReadView
from graphapp.api.errors import error_reply
from graphapp.api.schema import reads
from graphapp.models.db.disk_space import NoRoom
from graphapp.operations.retention import erasing, pins
from graphapp.queries.params import NoQuery, TextField
from graphapp.queries.shapes.common import Error, Shape, Time
from graphapp.util.times import format_time

_ERRORS = dict.fromkeys((400, 403, 404, 503), Error)


class PinQuery(serializers.Serializer):
    nodeId = TextField(help_text="A dataset version's id")


class Pin(Shape):
    node_id: str
    pinned_at: Time
    pinned_by: str


class Pins(Shape):
    pins: list[Pin]


class PinState(Shape):
    node_id: str
    pinned: bool


class PinList(ReadView):
    @reads("listPins", "The versions that pruning keeps with their whole upstream", Pins, NoQuery, "retention")
    def get(self, request: Request) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            found = pins.pinned_versions(history).items()
        return Response(Pins([Pin(version.id, format_time(pin.pinned_at), pin.pinned_by) for pin, version in found]))

    @extend_schema(
        operation_id="pinVersion",
        summary="Pin a version",
        parameters=[PinQuery],
        request=None,
        responses={200: PinState, **_ERRORS},
        tags=["retention"],
    )
    def put(self, request: Request) -> Response:
        return self._set(request, True)

    @extend_schema(
        operation_id="unpinVersion",
        summary="Unpin a version",
        parameters=[PinQuery],
        responses={200: PinState, **_ERRORS},
        tags=["retention"],
    )
    def delete(self, request: Request) -> Response:
        return self._set(request, False)

    def _set(self, request: Request, pinned: bool) -> Response:
        with self.reading(request, PinQuery) as (history, query):
            version = pins.version_to_pin(history, query.validated_data["nodeId"])
        pins.set_pinned(version, pinned)
        return Response(PinState(version.id, pinned))


class NewErasureSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(models.Erasure.Kind.values)
    name = TextField(help_text="The namespace, or the run's id")
    dryRun = serializers.BooleanField(default=False, help_text="Say what would be erased, and change nothing")


class Erasure(Shape):
    kind: Literal["namespace", "run"]
    name: str


class Erasures(Shape):
    pending: Annotated[list[Erasure], Meta(description="An erasure leaves this list when it is done")]


class ErasurePreview(Shape):
    deleted_events: int
    deleted_runs: int
    deleted_others: Annotated[dict[str, int], Meta(description="Spans, notes, pins and so on, by a noun")]
    redacted_events: Annotated[int, Meta(description="Events that stay, without the erased names")]
    names: Annotated[dict[str, list[str]], Meta(description="The first few jobs and datasets concerned, in words")]

    @classmethod
    def of(cls, preview: erasing.Preview) -> "ErasurePreview":
        return cls(preview.events.removed, len(preview.runs), preview.others, preview.events.redacted, preview.names())


def _pending() -> Erasures:
    rows = models.Erasure.objects.order_by("id")
    return Erasures(
        [Erasure(cast(Literal["namespace", "run"], row.kind), erasing.subject_of(row).label) for row in rows]
    )


class ErasureList(ReadView):
    parser_classes = [JSONParser]

    @reads("listErasures", "The erasures that are not finished", Erasures, NoQuery, "retention")
    def get(self, request: Request) -> Response:
        current_caller().require(Role.ADMIN)
        with self.reading(request, NoQuery):
            return Response(_pending())

    @extend_schema(
        operation_id="erase",
        summary="Have a worker erase a namespace or a run for good",
        request=NewErasureSerializer,
        responses={200: ErasurePreview, 202: Erasures, 507: Error, **_ERRORS},
        tags=["retention"],
    )
    def post(self, request: Request) -> Response:
        current_caller().require(Role.ADMIN)
        body = NewErasureSerializer(data=request.data)
        body.is_valid(raise_exception=True)
        subject = body.validated_data["kind"], body.validated_data["name"]
        if body.validated_data["dryRun"]:
            return Response(ErasurePreview.of(erasing.preview_erasure(*subject)))
        try:
            erasing.request_erasure(*subject)
        except NoRoom as error:
            return error_reply(507, f"Nothing was erased. {error}")
        return Response(_pending(), status=202)

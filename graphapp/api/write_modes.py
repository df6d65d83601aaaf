"""The write modes that people declare where events give none."""

from typing import Literal

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.schema import reads
from graphapp.curation.write_modes import MODE_NAMES, MODES, declarations, declare_mode, find_target
from graphapp.queries.params import NoQuery, TextField, WordField
from graphapp.queries.shapes.common import Error, Shape, Time
from graphapp.util.times import format_time

_ERRORS = dict.fromkeys((400, 403, 404, 503), Error)


class WriterQuery(serializers.Serializer):
    nodeId = TextField(help_text="A plain dataset or job id")


class WriteModeQuery(WriterQuery):
    mode = WordField(list(MODES))


class WriteMode(Shape):
    node_id: str
    mode: Literal["append", "overwrite"] | None


class DeclaredWriteMode(Shape):
    node_id: str
    mode: str
    declared_at: Time
    declared_by: str


class WriteModes(Shape):
    write_modes: list[DeclaredWriteMode]


class WriteModeList(ReadView):
    @reads("listWriteModes", "The write modes that people have declared", WriteModes, NoQuery, "lineage")
    def get(self, request: Request) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            declared = [
                DeclaredWriteMode(subject.id, MODE_NAMES[row.mode], format_time(row.declared_at), row.declared_by)
                for subject, row in declarations(history)
            ]
        return Response(WriteModes(declared))

    @extend_schema(
        operation_id="declareWriteMode",
        summary="Say whether a dataset's or job's writes add or replace, where their events do not",
        parameters=[WriteModeQuery],
        request=None,
        responses={200: WriteMode, **_ERRORS},
        tags=["lineage"],
    )
    def put(self, request: Request) -> Response:
        return self._declare(request, WriteModeQuery)

    @extend_schema(
        operation_id="withdrawWriteMode",
        summary="Withdraw a declared write mode",
        parameters=[WriterQuery],
        responses={200: WriteMode, **_ERRORS},
        tags=["lineage"],
    )
    def delete(self, request: Request) -> Response:
        return self._declare(request, WriterQuery)

    def _declare(self, request: Request, asked: type[WriterQuery]) -> Response:
        with self.reading(request, asked) as (history, query):
            target = find_target(history, query.validated_data["nodeId"])
        declare_mode(target, mode := query.validated_data.get("mode"))
        return Response(WriteMode(str(target), mode))

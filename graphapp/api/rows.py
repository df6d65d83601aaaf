"""GET /lineage/rows: completed runs in skade's flat form."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import APIException
from rest_framework.request import Request

from graphapp.api.base import ReadView
from graphapp.events.flat.arrow import ArrowMissing
from graphapp.events.flat.rows import FlatRow
from graphapp.events.flat.writing import ROW_FORMATS
from graphapp.operations.export.rows import selected_rows
from graphapp.queries.log_selection import SelectionQuery
from graphapp.queries.params import MOST_ROWS, PageQuery, WordField
from graphapp.queries.shapes.common import Error, Shape


class RowsQuery(SelectionQuery, PageQuery):
    limit = serializers.IntegerField(default=100, min_value=0, max_value=MOST_ROWS)
    format = WordField(list(ROW_FORMATS), default="json")


class FlatRows(Shape):
    rows: list[FlatRow]


class FormatNotInstalled(APIException):
    status_code = 501


_BODIES = {
    (200, form.media_type.partition(";")[0]): FlatRows
    if name == "json"
    else OpenApiTypes.BINARY
    if form.is_binary
    else str
    for name, form in ROW_FORMATS.items()
}


class RowsView(ReadView):
    @extend_schema(
        operation_id="listFlatRows",
        summary="Completed runs as skade's flat rows, oldest first",
        parameters=[RowsQuery],
        responses={**_BODIES, **dict.fromkeys((400, 501, 503), Error)},
        tags=["lineage"],
    )
    def get(self, request: Request) -> HttpResponse:
        with self.reading(request, RowsQuery) as (_, query):
            given = query.validated_data
            form = ROW_FORMATS[given["format"]]
            try:
                parts = form.write(selected_rows(query.selection(), given["offset"], given["limit"]))
            except ArrowMissing as error:
                raise FormatNotInstalled(str(error)) from None
            response = HttpResponse(parts, content_type=form.media_type)
        if given["format"] != "json":
            response["Content-Disposition"] = f'attachment; filename="lineage_events.{given["format"]}"'
        return response

"""The two tables of the entity graph."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from msgspec import UNSET
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.access.caller import current_caller
from graphapp.api.base import ReadView
from graphapp.entities import tables
from graphapp.entities.rows import WINDOW, EdgeFilter, EntityFilter, TimeRange
from graphapp.queries.params import MOST_ROWS, PageQuery, RangeQuery, TextField, WordField
from graphapp.queries.shapes.common import Error, Shape
from graphapp.queries.shapes.entities import Entities, EntityRow, RelationshipRow, Relationships
from graphapp.render.formats.spreadsheets import spreadsheet_csv
from graphapp.util.times import now_micros

_DEFAULT_RANGE = 60 * WINDOW


def _any_of(help_text: str = "", child: serializers.Field | None = None) -> serializers.ListField:
    return serializers.ListField(child=child or TextField(), default=list, help_text=help_text)


class EntityFilterQuery(PageQuery):
    """Each filter may be repeated, to allow several values."""

    limit = serializers.IntegerField(default=10_000, min_value=0, max_value=MOST_ROWS)
    entity_type = _any_of("For an edge, the type of either end")
    entity_id = _any_of("For an edge, the id of either end")
    type = _any_of("Short for `entity_type`")
    id = _any_of("Short for `entity_id`")

    def _given(self, *names: str) -> set[str]:
        return {value for name in names for value in self.validated_data[name] if value}

    def entity_filter(self) -> EntityFilter:
        return EntityFilter(self._given("entity_type", "type"), self._given("entity_id", "id"))


class EdgeFilterQuery(EntityFilterQuery):
    src_type = _any_of()
    src_id = _any_of()
    dst_type = _any_of()
    dst_id = _any_of()
    rel_type = _any_of()
    provenance = _any_of(child=WordField(["trace", "attribute", "declared", "agent"]))

    def edge_filter(self) -> EdgeFilter:
        src, dst = (EntityFilter(self._given(f"{end}_type"), self._given(f"{end}_id")) for end in ("src", "dst"))
        return EdgeFilter(src, dst, self.entity_filter(), self._given("rel_type"), self._given("provenance"))


class EntitiesQuery(RangeQuery, EntityFilterQuery):
    format = WordField(["json", "csv"], default="json")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "to" in attrs and "from" not in attrs:
            raise serializers.ValidationError(
                {"from": "Give `from` with `to`. With neither, the range is the last hour."}
            )
        return super().validate(attrs)

    def during(self) -> TimeRange:
        now = now_micros()
        return TimeRange(self.validated_data.get("from", now - _DEFAULT_RANGE), self.validated_data.get("to", now))


class RelationshipsQuery(EntitiesQuery, EdgeFilterQuery):
    pass


def _reads_table(operation_id: str, summary: str, reply: type[Shape], query: type[EntitiesQuery]) -> Callable[..., Any]:
    responses = {(200, "application/json"): reply, (200, "text/csv"): OpenApiTypes.STR, 400: Error, 503: Error}
    return extend_schema(
        operation_id=operation_id, summary=summary, parameters=[query], responses=responses, tags=["entities"]
    )


class EntityList(ReadView):
    @_reads_table("listEntities", "Each entity in each minute in which it was seen", Entities, EntitiesQuery)
    def get(self, request: Request) -> HttpResponse:
        with self.reading(request, EntitiesQuery) as (history, query):
            limit, offset = query.page()
            rows = tables.entities(history, current_caller(), query.during(), query.entity_filter(), limit + 1, offset)
        return _reply(request, query, Entities, EntityRow, rows)


class RelationshipList(ReadView):
    @_reads_table("listRelationships", "Each edge in each minute, with its figures", Relationships, RelationshipsQuery)
    def get(self, request: Request) -> HttpResponse:
        with self.reading(request, RelationshipsQuery) as (history, query):
            (limit, offset), only = query.page(), query.edge_filter()
            rows = tables.relationships(history, current_caller(), query.during(), only, limit + 1, offset)
        return _reply(request, query, Relationships, RelationshipRow, rows)


def _reply(
    request: Request, query: EntitiesQuery, page_shape: Any, row_shape: Any, found: Sequence[Any]
) -> HttpResponse:
    """`found` has one row more than the page, if there is another."""
    limit, offset = query.page()
    rows, has_more = [row_shape.of(row) for row in found[:limit]], len(found) > limit
    if query.validated_data["format"] == "csv":
        response = HttpResponse(_as_csv(row_shape.__struct_fields__, rows), content_type="text/csv; charset=utf-8")
        response["Content-Disposition"] = f'attachment; filename="{page_shape.__name__.lower()}.csv"'
    else:
        response = Response(page_shape(rows, offset + limit if has_more else UNSET))
    if has_more:
        following = request.query_params.copy()
        following["offset"] = str(offset + limit)
        response["Link"] = f'<?{following.urlencode()}>; rel="next"'
    return response


def _as_csv(columns: Sequence[str], rows: Sequence[Shape]) -> str:
    return spreadsheet_csv([columns, *(map(_cell, msgspec.structs.astuple(row)) for row in rows)])


def _cell(value: Any) -> Any:
    return msgspec.json.encode(value).decode() if isinstance(value, dict | list) else value

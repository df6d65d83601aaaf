"""The figures of Marquez's dashboard."""

from itertools import pairwise
from typing import Any, cast
from zoneinfo import ZoneInfo

import msgspec
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.events.event import Kind
from graphapp.lineage.catalog import statistics
from graphapp.queries.params import WordField
from graphapp.queries.shapes.common import Error, Shape, Time
from graphapp.queries.zones import zone_named
from graphapp.util.times import format_time, now_micros


@extend_schema_field({"type": "string", "examples": ["Europe/Stockholm"]})
class ZoneField(serializers.Field):
    def to_internal_value(self, data: Any) -> ZoneInfo:
        return zone_named(str(data))


class PeriodQuery(serializers.Serializer):
    period = WordField(["DAY", "WEEK"], help_text="24 hours or 7 days, up to and including the present one")
    timezone = ZoneField(required=False, help_text="Where hours and days begin")

    def edges(self) -> list[int]:
        given = self.validated_data
        return statistics.bounds(given["period"], given.get("timezone") or ZoneInfo("UTC"), now_micros())


class EventPeriodQuery(PeriodQuery):
    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["period"] == "WEEK" and "timezone" not in attrs:
            raise serializers.ValidationError({"timezone": "It is required when `period` is WEEK."})
        return attrs


class Interval(Shape):
    start_interval: Time
    end_interval: Time


class EventCounts(Interval):
    fail: int
    start: int
    complete: int
    abort: int


class RunningTotal(Interval):
    count: int


def _described(operation_id: str, summary: str, item: type[Interval], query: type[PeriodQuery]) -> Any:
    (_,), components = msgspec.json.schema_components([item])
    array = {"type": "array", "items": components[item.__name__]}
    responses = {200: array, 400: Error, 503: Error}
    return extend_schema(
        operation_id=operation_id, summary=summary, parameters=[query], responses=responses, tags=["statistics"]
    )


def _intervals(edges: list[int]) -> list[tuple[str, str]]:
    return list(pairwise(map(format_time, edges)))


class EventStats(ReadView):
    @_described("getEventStats", "Run events by type, oldest interval first", EventCounts, EventPeriodQuery)
    def get(self, request: Request) -> Response:
        with self.reading(request, EventPeriodQuery) as (history, query):
            edges = query.edges()
            counts = statistics.events_by_kind(history, edges)
        return Response(
            [
                EventCounts(*interval, of[Kind.FAIL], of[Kind.START], of[Kind.COMPLETE], of[Kind.ABORT])
                for interval, of in zip(_intervals(edges), counts, strict=True)
            ]
        )


def totals_of(things: str) -> type[ReadView]:
    class Totals(ReadView):
        def get(self, request: Request) -> Response:
            with self.reading(request, PeriodQuery) as (history, query):
                edges = query.edges()
                totals = statistics.running_totals(history, things, edges)
            return Response([RunningTotal(*span, total) for span, total in zip(_intervals(edges), totals, strict=True)])

    summary = f"How many {things} there were at the end of each interval"
    described = _described(f"get{things[:-1].title()}Stats", summary, RunningTotal, PeriodQuery)
    return cast(type[ReadView], extend_schema_view(get=described)(Totals))

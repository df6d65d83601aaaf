"""GET /map: the whole estate, as JSON for the viewer or as a file, and the times that its slider stops at."""

from typing import Annotated

from django.http import HttpResponse
from msgspec import Meta
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.exports import draws
from graphapp.api.schema import reads
from graphapp.lineage.node_ids import resolve
from graphapp.queries.exports import ExportQuery
from graphapp.queries.params import MOST_NODES, NoQuery, TextField, TimeField, WordField
from graphapp.queries.shapes.common import Shape, Time
from graphapp.render.map.colours import SHADES
from graphapp.render.map.compose import DEFAULT_MAX_CARDS, MapQuestion, draw_map
from graphapp.render.picture import MapPicture
from graphapp.store.datasets.estate import runs_ended
from graphapp.store.history import History
from graphapp.util.times import format_time


class MapQuery(ExportQuery):
    at = TimeField(required=False, help_text="Answer as of this time")
    group = WordField(["system", "owner", "tag"], default="system", help_text="Owners and tags are today's")
    colour = WordField(list(SHADES), default="health")
    open = serializers.ListField(child=TextField(), default=list, help_text="Groups to open, or `all`")
    close = serializers.ListField(child=TextField(), default=list, help_text="Groups to keep closed")
    show = TextField(required=False, help_text="A dataset whose groups open")
    incident = TextField(required=False, help_text="Mark what this incident has reached")
    compareAt = TimeField(required=False, help_text="Mark what was added, removed or rewired since this time")
    maxNodes = serializers.IntegerField(
        default=DEFAULT_MAX_CARDS, min_value=1, max_value=MOST_NODES, help_text="No group opens past this many cards"
    )

    def question(self, history: History) -> MapQuestion:
        given = self.validated_data
        return MapQuestion(
            at=given.get("at"),
            grouping=given["group"],
            colour=given["colour"],
            open=frozenset(given["open"]),
            close=frozenset(given["close"]),
            shown=resolve(history, given["show"]).dataset if given.get("show") else None,
            incident=given.get("incident"),
            compare_at=given.get("compareAt"),
            max_cards=given["maxNodes"],
        )


class MapStop(Shape):
    time: Time
    runs: Annotated[int, Meta(description="How many ended then, or in a large store in the quarter of an hour before")]
    failures: int


class MapTimeline(Shape):
    stops: Annotated[list[MapStop], Meta(description="Oldest first")]


class MapView(ReadView):
    @draws("getMap", "Every dataset, in groups that open, laid out for drawing", MapPicture, MapQuery, "lineage")
    def get(self, request: Request) -> HttpResponse:
        with self.reading(request, MapQuery) as (history, query):
            picture = draw_map(history, query.question(history))
        return query.reply(picture, "map")


class MapTimelineView(ReadView):
    @reads("getMapTimeline", "When runs ended, for replaying them on the map", MapTimeline, NoQuery, "timeline")
    def get(self, request: Request) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            ended = runs_ended(history.as_of(None))
        return Response(MapTimeline([MapStop(format_time(time), runs, failures) for time, runs, failures in ended]))

"""GET /services/graph and /services/timeline: the entity graph of a range, laid out, and its minutes."""

from typing import Annotated

from django.http import HttpResponse
from msgspec import Meta
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.exports import draws
from graphapp.api.schema import reads
from graphapp.queries.services import ServicesPictureQuery, TrafficQuery
from graphapp.queries.shapes.common import Shape, Time
from graphapp.render.picture import ServicesPicture
from graphapp.render.services.compose import compose_services
from graphapp.render.services.selection import select
from graphapp.render.services.timeline import minutes_of
from graphapp.util.times import format_time


class ServicesPictureView(ReadView):
    @draws(
        "getServicesGraph", "The entity graph of a range, laid out", ServicesPicture, ServicesPictureQuery, "entities"
    )
    def get(self, request: Request) -> HttpResponse:
        with self.reading(request, ServicesPictureQuery) as (history, query):
            traffic = query.traffic(history)
        return query.reply(compose_services(traffic, query.wanted(), query.shown(traffic.whole)), "services")


class TrafficMinute(Shape):
    time: Time
    requests: int
    errors: int
    unanswered: Annotated[int, Meta(description="Calls with no answer, to services that send spans")]
    silent: Annotated[list[str], Meta(description="The callees that left most of a caller's calls unanswered")]
    stopped: Annotated[list[str], Meta(description="The senders whose steady traffic stopped in this minute")]


class TrafficTimeline(Shape):
    start: Time
    end: Time
    minutes: list[TrafficMinute]


class ServicesTimelineView(ReadView):
    @reads("getServicesTimeline", "The traffic of a range, by minute", TrafficTimeline, TrafficQuery, "entities")
    def get(self, request: Request) -> Response:
        with self.reading(request, TrafficQuery) as (history, query):
            traffic = query.traffic(history)
        minutes = [
            TrafficMinute(
                time=format_time(minute.start),
                requests=minute.requests,
                errors=minute.errors,
                unanswered=minute.unanswered,
                silent=sorted(minute.silent),
                stopped=sorted(minute.stopped),
            )
            for minute in minutes_of(traffic, select(traffic, query.wanted()).edges)
        ]
        start, end = map(format_time, traffic.whole)
        return Response(TrafficTimeline(start=start, end=end, minutes=minutes))

"""The slider's routes."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.api.base import ReadView
from graphapp.api.schema import reads
from graphapp.lineage.node_ids import Focus, resolve
from graphapp.lineage.timeline import moves
from graphapp.lineage.timeline.by_time import ByTime
from graphapp.lineage.timeline.logical import ByLogicalDate
from graphapp.lineage.timeline.order import Order
from graphapp.lineage.timeline.overview import FEWEST_STOPS, MOST_STOPS, timeline_of
from graphapp.queries.params import MOST_ROWS, NodeQuery, NoQuery, RangeQuery, TextField, TimeField, WordField
from graphapp.queries.shapes.timeline import Nearest, Revision, Surroundings, Timeline, landmark_shape
from graphapp.queries.slider_marks import Marks, MarksQuery
from graphapp.store.facts import DatasetRef, JobRef
from graphapp.store.history import History

_MOST_AROUND = 100


class OrderQuery(NodeQuery):
    order = WordField(
        ["time", "logical"],
        default="time",
        help_text="With `logical`, stops are in the order of their logical dates, and then of time. Positions count in "
        "that order, and `from`, `to`, `first`, `last` and a plain id's `at` are logical dates",
    )

    def ordered(self, history: History, subject: DatasetRef | JobRef) -> Order[Any]:
        return (ByLogicalDate if self.validated_data["order"] == "logical" else ByTime)(history, subject)


class TimelineQuery(RangeQuery, OrderQuery):
    limit = serializers.IntegerField(
        default=MOST_STOPS,
        min_value=FEWEST_STOPS,
        max_value=MOST_STOPS,
        help_text="With more stops or attempts than this in the range, the reply has buckets instead",
    )
    newest = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=MOST_ROWS,
        help_text="Narrows the range to this many of its newest stops, and any others of the same instant. Their "
        "buckets are never sampled. It has no effect with `order=logical`",
    )


class PlaceQuery(OrderQuery):
    stop = TextField(
        required=False, help_text="A version or run in the history of `nodeId`, which may also name one itself"
    )
    at = TimeField(required=False, help_text="The place, if no version or run is named. By default the end")

    def place(self, history: History) -> tuple[DatasetRef | JobRef, Focus]:
        """Whose history is meant, and what in it."""
        focus, given = self.focus(history), self.validated_data
        if not given.get("stop"):
            return focus.subject, focus
        return focus.subject, resolve(history, given["stop"], namespace=given.get("namespace"), name=given.get("name"))


class StopQuery(PlaceQuery):
    position = serializers.IntegerField(required=False, min_value=1, help_text="Ask by position, from 1, instead")
    around = serializers.IntegerField(
        default=0, min_value=0, max_value=_MOST_AROUND, help_text="How many neighbours to give on each side"
    )


class NearestQuery(PlaceQuery):
    kind = WordField(["change", "failure"], help_text="A failure is a failed, aborted or unfinished attempt")
    direction = WordField(["previous", "next"])


class TimelineView(ReadView):
    @reads(
        "getTimeline", "A dataset's versions or a job's runs, or buckets of them", Timeline, TimelineQuery, "timeline"
    )
    def get(self, request: Request) -> Response:
        with self.reading(request, TimelineQuery) as (history, query):
            given, order = query.validated_data, query.ordered(history, query.focus(history).subject)
            timeline = timeline_of(order, given.get("from"), given.get("to"), given["limit"], given.get("newest"))
        return Response(Timeline.of(timeline))


class StopView(ReadView):
    @reads("getStop", "One stop, by id, time or position, with its neighbours", Surroundings, StopQuery, "timeline")
    def get(self, request: Request) -> Response:
        with self.reading(request, StopQuery) as (history, query):
            given, (subject, standing) = query.validated_data, query.place(history)
            order, at = query.ordered(history, subject), given.get("at")
            found = moves.surroundings(order, standing, at=at, position=given.get("position"), around=given["around"])
        return Response(Surroundings.of(found, standing, subject.id, at))


class NearestView(ReadView):
    @reads("getNearest", "The previous or next change of schema or SQL, or failure", Nearest, NearestQuery, "timeline")
    def get(self, request: Request) -> Response:
        with self.reading(request, NearestQuery) as (history, query):
            given, (subject, standing) = query.validated_data, query.place(history)
            order = query.ordered(history, subject)
            nearest = order.nearest_change if given["kind"] == "change" else order.nearest_attempt
            found = nearest(standing, given.get("at"), backwards=given["direction"] == "previous")
        return Response(Nearest(found=landmark_shape(found)))


class MarksView(ReadView):
    @reads("getMarks", "Changes upstream, signals, incidents and expected ranges", Marks, MarksQuery, "timeline")
    def get(self, request: Request) -> Response:
        with self.reading(request, MarksQuery) as (history, query):
            return Response(query.marks(history))


class RevisionView(ReadView):
    @reads(
        "getRevision", "A number that changes whenever events are stored, for polling", Revision, NoQuery, "timeline"
    )
    def get(self, request: Request) -> Response:
        with self.reading(request, NoQuery) as (history, _):
            return Response(Revision(revision=history.revision), headers={"Cache-Control": "no-store"})

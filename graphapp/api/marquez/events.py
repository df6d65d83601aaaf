"""The event log."""

from contextlib import nullcontext
from typing import Annotated, Any

import msgspec
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from graphapp.access import audit
from graphapp.access.caller import Role, current_caller
from graphapp.api.base import ReadView
from graphapp.api.schema import reads
from graphapp.events.decoding import decode
from graphapp.events.parse import parse_stored_event
from graphapp.lineage.catalog.event_list import event_id_of, reveal_event
from graphapp.lineage.catalog.event_pages import LoggedEvent, Stretch, page_of_events
from graphapp.operations.imports.marquez_client import WITHHELD_HEADER
from graphapp.queries.params import PageQuery, TimeField, WordField
from graphapp.queries.shapes.common import Error, Shape
from graphapp.store.security.event_filter import MaskingFilter, as_sent
from graphapp.util.text import storable
from graphapp.util.times import LATEST, format_time

_YEAR_2030 = 1_893_456_000 * 10**6


class EventQuery(PageQuery):
    after = TimeField(required=False, help_text="Inclusive. By default the start of 1970, where undated events stand")
    before = TimeField(required=False, help_text="Exclusive. By default the start of 2030")
    sortDirection = WordField(["asc", "desc"], default="desc")
    kinds = WordField(["run", "all"], default="run", help_text="`all` adds job and dataset events, and `ids`")
    reveal = serializers.BooleanField(
        default=False,
        help_text="With `kinds=all`, for copying a store: an admin of all namespaces gets each event exactly as sent, "
        f"and a reply with secrets is audited. Any other reply to `kinds=all` has the header `{WITHHELD_HEADER}`, "
        "with `secrets`, and `names` too if the caller may not read everything",
    )


class Events(Shape):
    events: list[dict[str, Any]]
    total_count: Annotated[int, msgspec.Meta(description="Job and dataset events count even where none is listed")]
    ids: Annotated[list[str], msgspec.Meta(description="Of the events, in order")] | msgspec.UnsetType = msgspec.UNSET


class EventList(ReadView):
    @reads("listEvents", "Run events, by their time", Events, EventQuery, "events")
    def get(self, request: Request, namespace: str | None = None) -> Response:
        caller = current_caller()
        with self.reading(request, EventQuery) as (history, query):
            given = query.validated_data
            before = given.get("before", _YEAR_2030)
            before += before == LATEST  # later times are read as this one, so no bound could otherwise include it
            stretch = Stretch(given.get("after", 0), before, namespace and storable(namespace))
            runs_only = given["kinds"] == "run"
            reveals = given["reveal"] and not runs_only and caller.may(Role.ADMIN)
            with as_sent() if reveals else nullcontext():
                found, total = page_of_events(
                    history, stretch, query.page(), newest_first=given["sortDirection"] == "desc", runs_only=runs_only
                )
        if runs_only:
            return Response(Events(events=list(map(_with_run_and_job, found)), total_count=total))
        events: list[Any] = [msgspec.Raw(event.data) for event in found]
        ids = [event_id_of(parse_stored_event(*event).time, event.digest) for event in found]
        if reveals:
            _audit_secrets_in(found, stretch)
            headers = {"Cache-Control": "no-store"}
        else:
            headers = {WITHHELD_HEADER: "secrets, names" if caller.is_limited else "secrets"}
        return Response(Events(events=events, total_count=total, ids=ids), headers=headers)


def _audit_secrets_in(events: list[LoggedEvent], stretch: Stretch) -> None:
    masking = MaskingFilter()
    if count := sum(masking.event(event.data) != event.data for event in events):
        since, before = (format_time(min(time, LATEST)) for time in (stretch.since, stretch.before))
        audit.record("reveal events", f"{count:,} with secrets, from {since} to {before}")


class RevealedEvent(APIView):
    @extend_schema(
        operation_id="revealEvent",
        summary="One event exactly as it was sent, with its secrets. It is for admins, and is audited",
        request=None,
        responses={200: OpenApiTypes.OBJECT, 404: Error},
        tags=["events"],
    )
    def post(self, request: Request, id: str) -> Response:
        return Response(msgspec.Raw(reveal_event(id)), headers={"Cache-Control": "no-store"})


class ClientEventList(EventList):
    @reads("listEventsForClients", "As /events/lineage. Marquez's Python client calls it", Events, EventQuery, "events")
    def get(self, request: Request, namespace: str | None = None) -> Response:
        return super().get(request)


class NamespaceEventList(EventList):
    @reads("listEventsInNamespace", "The run events of one namespace's jobs", Events, EventQuery, "events")
    def get(self, request: Request, namespace: str | None = None) -> Response:
        return super().get(request, namespace)


def _with_run_and_job(logged: LoggedEvent) -> Any:
    """Marquez's web UI fails on an event that lacks either, so such an event gets those that it was filed under."""
    document = decode(logged.data)[0]
    run, job = document.get("run") or {}, document.get("job") or {}
    if all(isinstance(text, str) and text for text in (run.get("runId"), job.get("namespace"), job.get("name"))):
        return msgspec.Raw(logged.data)
    event = parse_stored_event(logged.data, logged.digest)
    assert event.job is not None
    named = {"namespace": event.job.namespace, "name": event.job.name}
    return document | {"run": run | {"runId": event.run_id}, "job": job | named}

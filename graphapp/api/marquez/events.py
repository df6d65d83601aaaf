"""The event log."""

from typing import Annotated, Any

import msgspec
from rest_framework.request import Request
from rest_framework.response import Response

from graphapp.access.caller import Role, current_caller
from graphapp.api.base import ReadView
from graphapp.api.params import PageQuery, TimeField, WordField
from graphapp.api.schema import reads
from graphapp.api.shapes.common import Shape
from graphapp.events.decoding import decode
from graphapp.events.parse import parse_stored_event
from graphapp.events.text import storable
from graphapp.events.times import LATEST
from graphapp.exchange.marquez_client import WITHHELD_HEADER
from graphapp.lineage.event_pages import LoggedEvent, Stretch, page_of_events

_YEAR_2030 = 1_893_456_000 * 10**6


class EventQuery(PageQuery):
    after = TimeField(required=False, help_text="Inclusive. By default the start of 1970, where undated events stand")
    before = TimeField(required=False, help_text="Exclusive. By default the start of 2030")
    sortDirection = WordField(["asc", "desc"], default="desc")
    kinds = WordField(
        ["run", "all"],
        default="run",
        help_text="`all` adds job and dataset events, and gives each exactly as sent to an admin of all namespaces. "
        f"Others get the header `{WITHHELD_HEADER}`, with `secrets`, and `names` too if they may not read everything",
    )


class Events(Shape):
    events: list[dict[str, Any]]
    total_count: Annotated[int, msgspec.Meta(description="Job and dataset events count even where none is listed")]


class EventList(ReadView):
    @reads("listEvents", "Run events, by their time", Events, EventQuery, "events")
    def get(self, request: Request, namespace: str | None = None) -> Response:
        with self.reading(request, EventQuery) as (history, query):
            given = query.validated_data
            before = given.get("before", _YEAR_2030)
            before += before == LATEST  # later times are read as this one, so no bound could otherwise include it
            stretch = Stretch(given.get("after", 0), before, namespace and storable(namespace))
            runs_only = given["kinds"] == "run"
            found, total = page_of_events(
                history, stretch, query.page(), newest_first=given["sortDirection"] == "desc", runs_only=runs_only
            )
        events: list[Any] = [_with_run_and_job(event) if runs_only else msgspec.Raw(event.data) for event in found]
        caller, headers = current_caller(), {}
        if not (runs_only or caller.may(Role.ADMIN)):
            headers[WITHHELD_HEADER] = "secrets, names" if caller.is_limited else "secrets"
        return Response(Events(events=events, total_count=total), headers=headers)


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

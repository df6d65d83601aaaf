"""The Services page. The browser fetches and draws the graph, and asks here for its panel."""

import shlex

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.access.caller import current_caller
from graphapp.access.deadline import Stopped, why_stopped
from graphapp.access.identity import login_is_required
from graphapp.entities.tables import span_extent
from graphapp.lineage.errors import BadQuestion
from graphapp.pages.producers import Producer, producers_context
from graphapp.pages.services.panel import Panel
from graphapp.queries.links import site_url
from graphapp.queries.services import MinuteQuery
from graphapp.store.history import open_history
from graphapp.util.text import storable

LENGTHS = ((15, "15 minutes"), (60, "hour"), (360, "6 hours"), (1440, "24 hours"))


@require_safe
def services_page(request: HttpRequest) -> HttpResponse:
    with open_history() as history:
        has_spans = span_extent(history, current_caller()) is not None
    if has_spans or request.GET:
        return render(request, "services/graph.html", {"lengths": LENGTHS})
    return render(request, "services/start.html", producers_context(request) | {"producers": _senders(request)})


@require_safe
def services_panel(request: HttpRequest) -> HttpResponse:
    query = MinuteQuery(data=request.GET)
    try:
        if not query.is_valid():
            raise BadQuestion(f"The address has a bad value for {', '.join(query.errors)}.")
        with open_history() as history:
            traffic = query.traffic(history)
    except BadQuestion as error:
        return render(request, "services/panel/failure.html", {"message": error}, status=400)
    except (Stopped, DatabaseError) as error:
        if (stop := why_stopped(error)) is None:
            raise
        return render(request, "services/panel/failure.html", {"message": stop}, status=503)
    panel = Panel(traffic, query.shown(traffic.whole), query.wanted())
    template, context = panel.about(storable(request.GET.get("select", "")))
    return render(request, f"services/panel/{template}.html", context)


def _senders(request: HttpRequest) -> list[Producer]:
    endpoint = request.build_absolute_uri(site_url("v1/traces"))
    needs_token = login_is_required(request)
    sdk = [
        f"export OTEL_EXPORTER_OTLP_TRACES_ENDPOINT={shlex.quote(endpoint)}",
        "export OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf",
        *(["export OTEL_EXPORTER_OTLP_TRACES_HEADERS=Authorization=Bearer%20TOKEN"] if needs_token else []),
        "export OTEL_SERVICE_NAME=checkout",
    ]
    collector = [
        "exporters:",
        "  otlphttp/lineage:",
        f"    traces_endpoint: {endpoint}",
        *(["    headers:", "      Authorization: Bearer TOKEN"] if needs_token else []),
        "service:",
        "  pipelines:",
        "    traces:",
        "      exporters: [otlphttp/lineage]",
    ]
    return [
        Producer("SDK", "Set these for a service that uses OpenTelemetry.", "\n".join(sdk)),
        Producer("Collector", "Add an exporter to its traces pipeline.", "\n".join(collector)),
        Producer("File", "Import what the Collector's file exporter wrote.", "lineage-viewer ingest traces.jsonl"),
    ]

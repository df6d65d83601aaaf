"""The graph viewer's page. The browser fetches and draws the graph."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.lineage.catalog.summaries import listed_datasets, listed_jobs
from graphapp.lineage.graph.model import DEFAULT_DEPTH
from graphapp.models import Dataset, Job
from graphapp.pages.first_picture import first_picture, modules_of
from graphapp.pages.producers import producers_context
from graphapp.store.history import open_history

DEPTHS = (0, 1, 2, 3, 5, 10, DEFAULT_DEPTH, 100)
SUGGESTED = 8


@require_safe
def viewer(request: HttpRequest) -> HttpResponse:
    if not request.GET.get("nodeId"):
        return render(request, "viewer/start.html", {"starts": _places_to_start(), **producers_context(request)})
    first = first_picture(request.GET)
    context = {"depths": DEPTHS, "modules": modules_of("js/viewer/entry.js"), "first": first and first._asdict()}
    return render(request, "viewer.html", context)


def _places_to_start() -> list[tuple[str, list[Dataset] | list[Job]]]:
    newest_first = ("-updated_at", "sort_name", "pk")
    with open_history() as history:
        datasets = list(listed_datasets(history).order_by(*newest_first)[:SUGGESTED])
        jobs = list(listed_jobs(history).filter(sent=True).order_by(*newest_first)[:SUGGESTED])
    return [("dataset", datasets), ("job", jobs)] if datasets or jobs else []


@require_safe
def map_page(request: HttpRequest) -> HttpResponse:
    with open_history() as history:
        is_empty = not listed_datasets(history).exists()
    if is_empty:
        return render(request, "viewer/start.html", {"starts": _places_to_start(), **producers_context(request)})
    return render(request, "map/map.html", {"modules": modules_of("js/map/main.js")})

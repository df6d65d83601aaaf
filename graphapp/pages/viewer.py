"""The graph viewer's page. The browser fetches and draws the graph."""

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.lineage.graph import DEFAULT_DEPTH
from graphapp.lineage.hidden import hidden_dataset_keys, hidden_job_keys
from graphapp.models import Dataset, Job
from graphapp.pages.producers import producers_context

DEPTHS = (0, 1, 2, 3, 5, 10, DEFAULT_DEPTH, 100)
SUGGESTED = 8


@require_safe
def viewer(request: HttpRequest) -> HttpResponse:
    if not request.GET.get("nodeId"):
        return render(request, "viewer/start.html", {"starts": _places_to_start(), **producers_context(request)})
    return render(request, "viewer.html", {"depths": DEPTHS})


def _places_to_start() -> list[tuple[str, list[Dataset] | list[Job]]]:
    newest_first = ("-updated_at", "sort_name", "pk")
    listed = Dataset.objects.filter(shown_as=F("pk")).exclude(id__in=hidden_dataset_keys())
    datasets = list(listed.order_by(*newest_first)[:SUGGESTED])
    jobs = list(Job.objects.filter(sent=True).exclude(id__in=hidden_job_keys()).order_by(*newest_first)[:SUGGESTED])
    return [("dataset", datasets), ("job", jobs)] if datasets or jobs else []

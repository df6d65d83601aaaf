"""The lists of datasets, jobs, runs and events."""

from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.events.event import Kind
from graphapp.lineage.catalog.event_list import EventFilter, event_bytes, list_events
from graphapp.lineage.catalog.labels import labels_of
from graphapp.lineage.catalog.listings import NameFilter, list_datasets, list_jobs, namespace_names, page_of_datasets
from graphapp.lineage.catalog.summaries import Page
from graphapp.lineage.incidents.health import Health, HealthState, dataset_health, job_health
from graphapp.lineage.quality.estate_freshness import all_stale
from graphapp.lineage.quality.freshness import stale_datasets
from graphapp.models import Dataset, Job
from graphapp.pages.filters import KIND_LABELS, DatasetFilters, EventFilters, Filters, JobFilters, RunFilters
from graphapp.pages.health_words import shown_health
from graphapp.pages.paging import PAGE_SIZE, NumberedPage, first_page_url, keyset_pager
from graphapp.store.history import History, open_history
from graphapp.store.runs.run_list import RunFilter, list_runs
from graphapp.util.text import quoted

Context = dict[str, Any]
Loader = Callable[[HttpRequest, History, Filters], Context]

KIND_TONES = {Kind.COMPLETE: "ok", Kind.FAIL: "bad", Kind.ABORT: "warn", Kind.START: "", Kind.RUNNING: ""}
WARNINGS_IN_LIST = 5
WARNINGS_OF_ONE_EVENT = 1000


@require_safe
def datasets_page(request: HttpRequest) -> HttpResponse:
    return _list_page(request, "datasets", DatasetFilters, _datasets, Dataset)


@require_safe
def jobs_page(request: HttpRequest) -> HttpResponse:
    return _list_page(request, "jobs", JobFilters, _jobs, Job)


@require_safe
def runs_page(request: HttpRequest) -> HttpResponse:
    return _list_page(request, "runs", RunFilters, _runs, Job)


@require_safe
def events_page(request: HttpRequest) -> HttpResponse:
    return _list_page(request, "events", EventFilters, _events, None)


@require_safe
def raw_event(request: HttpRequest) -> HttpResponse:
    event_id = request.GET.get("id", "")
    with open_history() as history:
        data = event_bytes(history, event_id)
    if data is None:
        raise Http404(f"No event has the id {quoted(event_id)}.")
    headers = {"Content-Disposition": f'inline; filename="event-{event_id}.json"'}
    return HttpResponse(data, content_type="application/json", headers=headers)


def _list_page(
    request: HttpRequest, noun: str, form: type[Filters], load: Loader, namespaces_of: type[Dataset | Job] | None
) -> HttpResponse:
    with open_history() as history:
        filters = form(request.GET, namespace_names(history, namespaces_of))
        context = load(request, history, filters) if filters.is_valid() else {}
    context |= {"noun": noun, "filters": filters, "first_page_url": first_page_url(request)}
    return render(request, f"lists/{noun}.html", context, status=400 if filters.errors else 200)


def _name_filter(filters: Filters, health: dict[int, Health]) -> tuple[NameFilter, Collection[int] | None]:
    """With the only keys that have the wanted health, if that narrows them."""
    given = filters.cleaned_data
    times, recent_first, state = (given["since"], given["until"]), given["sort"] == "recent", given["health"]
    without = frozenset(health if state == "well" else ())
    wanted = NameFilter(given["q"], given["namespace"], *times, recent_first, given["tag"], given["owner"], without)
    if state in ("", "well"):
        return wanted, None
    return wanted, [key for key, one in health.items() if state in ("unwell", one.state)]


def _numbered(page: NumberedPage, rows: list[Any], total: int) -> Context:
    shown, pager = page.cut(rows, total)
    return {"rows": shown, "pager": pager, "total": total}


def _datasets(request: HttpRequest, history: History, filters: Filters) -> Context:
    page, health, only_stale = NumberedPage(request), dataset_health(history), filters.cleaned_data["stale"]
    wanted, only = _name_filter(filters, health)
    if only_stale:
        keys = {dataset.key for dataset in all_stale(history)}
        only = keys if only is None else keys.intersection(only)
    rows, total = list_datasets(history, wanted, page.size, page.offset, only)
    stale = all_stale(history) if only_stale else stale_datasets(history, [row.dataset for row in rows])
    labels = labels_of(history, "dataset", [row.dataset.key for row in rows])
    shown = [
        (row, stale.get(row.dataset), labels[key], shown_health(health.get(key)))
        for row in rows
        for key in [row.dataset.key]
    ]
    by_state: dict[HealthState, list[int]] = defaultdict(list)
    for key, one in health.items() if only is None and not wanted.without else ():
        by_state[one.state].append(key)
    is_whole = replace(wanted, recent_first=False) == NameFilter()  # then all that are late are listed
    unwell = {
        (state, *shown_health(health[keys[0]])[:2]): count
        for state, keys in by_state.items()
        if (count := len(keys) if is_whole and state == "late" else page_of_datasets(history, wanted, Page(0), keys)[1])
    }
    return _numbered(page, shown, total) | {"unwell": sorted(unwell.items()), "is_narrowed": only is not None}


def _jobs(request: HttpRequest, history: History, filters: Filters) -> Context:
    page, health = NumberedPage(request), job_health(history)
    wanted, only = _name_filter(filters, health)
    rows, total = list_jobs(history, wanted, filters.cleaned_data["state"], page.size, page.offset, only)
    labels = labels_of(history, "job", [row.job.key for row in rows])
    return _numbered(page, [(row, labels[row.job.key], shown_health(health.get(row.job.key))) for row in rows], total)


def _runs(request: HttpRequest, history: History, filters: Filters) -> Context:
    given = filters.cleaned_data
    wanted = RunFilter(given["q"], given["namespace"], given["state"], given["since"], given["until"])
    page = list_runs(history, wanted, filters.cursor(), PAGE_SIZE)
    return {"rows": page.rows, "pager": keyset_pager(request, page)}


def _events(request: HttpRequest, history: History, filters: Filters) -> Context:
    given = filters.cleaned_data
    wanted = EventFilter(
        job_text=given["q"],
        namespace=given["namespace"],
        run_id=given["runId"],
        kind=Kind[given["type"]] if given["type"] else None,
        since=given["since"],
        until=given["until"],
        warned=given["warnings"],
        id=given["id"],
    )
    page = list_events(history, wanted, filters.cursor(), PAGE_SIZE)
    return {
        "rows": [(event, KIND_LABELS[event.kind], KIND_TONES.get(event.kind, "plain")) for event in page.rows],
        "pager": keyset_pager(request, page),
        "shown_warnings": WARNINGS_OF_ONE_EVENT if wanted.id else WARNINGS_IN_LIST,
    }

"""The panel's fragments, and the pages of one dataset, job or run."""

import re
from collections.abc import Callable
from functools import wraps

import msgspec
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from graphapp.lineage.catalog.run_links import is_web_url
from graphapp.lineage.errors import Ambiguous, LineageError, NotFound
from graphapp.lineage.node_ids import resolve
from graphapp.pages.details.changes import Changes
from graphapp.pages.details.dataset import DatasetSubject
from graphapp.pages.details.impact import Reach
from graphapp.pages.details.job import JobSubject
from graphapp.pages.details.listing import Context, Listing, Tab, TabFilters, time_parameter
from graphapp.pages.details.loads import page_of_loads
from graphapp.pages.details.reads import REASONS
from graphapp.pages.details.run import RunSubject
from graphapp.pages.details.subject import Subject, omitted_size
from graphapp.pages.paging import first_page_url, url_with
from graphapp.queries.links import page_url, site_url
from graphapp.store.history import History, open_history
from graphapp.util.text import quoted, storable

SubjectView = Callable[[HttpRequest, Subject], HttpResponse]
View = Callable[[HttpRequest], HttpResponse]

# Laying out more text than this would be felt in a slider step, or on a page.
PANEL_CHARACTERS = 10_000
PAGE_CHARACTERS = 100_000
_DETAILS = Tab("details", "Details", lambda listing: {"reasons": REASONS})
_JSON_STRING = re.compile(r'"((?:[^"\\]+|\\.)*+)"')


def _about_subject(failure_template: str) -> Callable[[SubjectView], View]:
    def decorate(view: SubjectView) -> View:
        @require_safe
        @wraps(view)
        def resolving(request: HttpRequest) -> HttpResponse:
            with open_history() as history:
                try:
                    return view(request, _subject(request, history))
                except NotFound as error:
                    return _failure(request, failure_template, error, 404)
                except Ambiguous as error:
                    return _failure(request, failure_template, error, 400)

        return resolving

    return decorate


def _subject(request: HttpRequest, history: History) -> Subject:
    given = request.GET
    if not given.get("nodeId"):
        raise BadRequest("The address has no nodeId, so it does not say which dataset, job or run to show.")
    at = time_parameter(request, "at")
    node_id, choice = given.get("nodeId", ""), {}
    try:
        focus = resolve(history, node_id, at=at)
    except Ambiguous:
        # The choice is kept in links only where it is needed.
        choice = {part: text for part in ("namespace", "name") if (text := given.get(part))}
        focus = resolve(history, node_id, at=at, **choice)
    kind = RunSubject if focus.runs else DatasetSubject if focus.dataset else JobSubject
    return kind(history, focus, at, choice)


def _failure(request: HttpRequest, template: str, error: LineageError, status: int) -> HttpResponse:
    context: Context = {"message": str(error)}
    if isinstance(error, Ambiguous):
        context["candidates"] = [
            (
                found,
                site_url(
                    found.node_id.partition(":")[0], nodeId=found.node_id, namespace=found.namespace, name=found.name
                ),
            )
            for found in error.candidates
        ]
    elif isinstance(error, NotFound):
        context["suggestions"] = [(node_id, page_url(node_id)) for node_id in error.suggestions]
    return render(request, template, context, status=status)


def _inquiries(request: HttpRequest, subject: Subject) -> tuple[Changes, Reach]:
    return Changes(subject, request), Reach(subject, storable(request.GET.get("field", "")))


def _tabbed(request: HttpRequest, subject: Subject, own_tabs: list[Tab]) -> Context:
    changes, reach = (inquiry.tab() for inquiry in _inquiries(request, subject))
    leading = 1 + any(tab.key == "schema" for tab in own_tabs)
    tabs = [*own_tabs[:leading], changes, reach, *own_tabs[leading:]]
    tab = next((tab for tab in tabs if tab.key == request.GET.get("tab")), tabs[0])
    filters = TabFilters(request.GET, tab)
    loaded = tab.load(Listing(request, tab, filters)) if filters.is_valid() else {}
    return loaded | {
        "subject": subject,
        "tab": tab,
        "tabs": [(other, subject.url(subject.kind, tab=other.key, **other.parameters)) for other in tabs],
        "tab_url": subject.url(subject.kind, tab=tab.key, **tab.parameters),
        "findings_url": subject.url("panel/findings", **{**changes.parameters, **reach.parameters}),
        "filters": filters,
    }


@_about_subject("panel/failure.html")
def panel(request: HttpRequest, subject: Subject) -> HttpResponse:
    context = _tabbed(request, subject, [_DETAILS, *subject.panel_tabs()])
    return render(request, "panel/panel.html", context | {"in_panel": True, "most_characters": PANEL_CHARACTERS})


@_about_subject("details/failure.html")
def page(request: HttpRequest, subject: Subject) -> HttpResponse:
    if request.path_info.strip("/") != subject.kind:
        return redirect(subject.page_url)
    context = _tabbed(request, subject, subject.page_tabs())
    context["most_characters"] = PAGE_CHARACTERS
    context["first_page_url"] = first_page_url(request)
    return render(request, "details/page.html", context, status=400 if context["filters"].errors else 200)


@_about_subject("panel/failure.html")
def findings(request: HttpRequest, subject: Subject) -> HttpResponse:
    """What takes a walk of the graph. The browser asks for it once the slider rests."""
    changes, reach = _inquiries(request, subject)
    return render(request, "panel/findings.html", {"subject": subject, "changes": changes, "reach": reach})


@_about_subject("panel/failure.html")
def loads(request: HttpRequest, subject: Subject) -> HttpResponse:
    if not (isinstance(subject, DatasetSubject) and subject.version):
        raise NotFound("Only a dataset's version has earlier loads.")
    return render(request, "panel/loads.html", page_of_loads(request, subject.history, subject.version))


@_about_subject("panel/failure.html")
def facet(request: HttpRequest, subject: Subject) -> HttpResponse:
    """One facet's start as a fragment, or with `download`, all of it as JSON."""
    key, name = request.GET.get("group"), request.GET.get("facet", "")

    def find(whole: bool) -> object:
        facets = next((group.facets for group in subject.facet_groups(whole) if group.key == key), {})
        if name not in facets:
            raise NotFound(f"This {subject.kind} has no facet {quoted(name)}. A newer event may have removed it.")
        return facets[name]

    value = find(whole=False)
    data = msgspec.json.encode(find(whole=True) if omitted_size(value) else value)
    if request.GET.get("download"):
        headers = {"Content-Disposition": 'attachment; filename="facet.json"'}
        return HttpResponse(data, content_type="application/json", headers=headers)
    text = msgspec.json.format(data)[: PAGE_CHARACTERS + 1]
    context = {
        "pieces": _with_links(text[:PAGE_CHARACTERS].decode(errors="ignore")),
        "cut": len(text) > PAGE_CHARACTERS,
        "size": len(data),
        "download_url": url_with(request, {"download": "1"}),
    }
    return render(request, "panel/facet.html", context)


def _with_links(text: str) -> list[tuple[str, bool]]:
    """JSON text in pieces, with whether each is a web address."""
    pieces, done = [], 0
    for string in _JSON_STRING.finditer(text):
        if is_web_url(string[1]) and "\\" not in string[1]:
            pieces += [(text[done : string.start(1)], False), (string[1], True)]
            done = string.end(1)
    return [*pieces, (text[done:], False)]

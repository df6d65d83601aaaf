"""The list of incidents, an incident's page, and the form that marks a version as bad or normal."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from graphapp.access.caller import Role, current_caller
from graphapp.curation.incident_notes import LONGEST_TEXT, VERDICTS, add_note, give_verdict, writable_signal
from graphapp.lineage.errors import LineageError, NotFound
from graphapp.lineage.incidents.cause_history import history_of
from graphapp.lineage.incidents.incidents import Action, find_incident
from graphapp.lineage.incidents.sight import Sight
from graphapp.lineage.incidents.verdicts import incident_of_mark
from graphapp.lineage.node_ids import resolve
from graphapp.lineage.quality.signals import CHANGES, Kind
from graphapp.models import Verdict
from graphapp.pages.details.listing import time_parameter
from graphapp.pages.incidents.chart import chart_of
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage
from graphapp.queries.incidents import IncidentsQuery, detail
from graphapp.queries.links import changes_url, incident_url, page_url
from graphapp.queries.shapes.incidents import ReachedDataset
from graphapp.store.history import open_history
from graphapp.util.ids import key_of

_LISTS = {"unresolved": "Unresolved", "resolved": "Resolved"}
_MAY_BE_NORMAL: tuple[Kind, ...] = ("row_count", "size", "null_rate", "duration", "schema_changed")
_DEEPEST_INDENT = 8
_SHOWN = 200
_WAITING_SHOWN = 20


@contextmanager
def _as_page_errors() -> Iterator[None]:
    try:
        yield
    except NotFound as error:
        raise Http404(str(error)) from None
    except LineageError as error:
        raise BadRequest(str(error)) from None


@require_safe
def incidents_page(request: HttpRequest) -> HttpResponse:
    page, given = (
        NumberedPage(request),
        {name: request.GET[name] for name in ("at", "state", "nodeId") if request.GET.get(name)},
    )
    query = IncidentsQuery(data={"state": "unresolved", **given, "limit": page.size, "offset": min(page.offset, 10**9)})
    if not query.is_valid():
        raise BadRequest(" ".join(f"{name}: {why[0]}" for name, why in query.errors.items()))
    with _as_page_errors(), open_history() as history:
        found = query.reply(history)
        subject = resolve(history, given["nodeId"]).subject if "nodeId" in given else None
    incidents, pager = page.cut(found.incidents, found.total_count)
    context = {"incidents": incidents, "pager": pager, "lists": _LISTS, "subject": subject, "at": given.get("at")}
    return render(request, "incidents/list.html", context | {"state": query.validated_data["state"]})


@takes_a_form
def incident_page(request: HttpRequest) -> HttpResponse:
    incident_id = request.GET.get("id", "")
    if request.method == "POST":
        with _as_page_errors():
            return redirect(
                incident_url(add_note(incident_id, request.POST.get("action", ""), request.POST.get("text", "")))
            )
    with _as_page_errors(), open_history() as history:
        sight = Sight(history, time_parameter(request, "at"))
        incident = find_incident(sight, incident_id)
        told, cause, values = detail(sight, incident), incident.cause, history_of(sight, incident.cause)
        may = {
            action: sight.at is None and writable_signal(sight, incident, action) is not None
            for action in Action.values
        }
        waiting = sorted(history.datasets(incident.waiting).values(), key=lambda one: one.id)[:_WAITING_SHOWN]
    symptoms: dict[str, list[Any]] = {}
    for symptom in told.symptoms:
        symptoms.setdefault(symptom.plain_id, []).append(symptom)
    path = [(one, depth, symptoms.pop(one.node_id, [])) for one, depth in _with_depths(told.datasets[:_SHOWN])]
    reads: Counter[str] = Counter()
    for reading in told.services:
        reads[reading.service_id] += reading.reads
    context = {
        "incident": told,
        "at": request.GET.get("at"),
        "chart": values and chart_of(values, cause),
        "path": path,
        "waiting": waiting,
        "services": reads.most_common(),
        "other_symptoms": [symptom for some in symptoms.values() for symptom in some][:_SHOWN],
        "done": sum(step.state == "done" for step in told.plan.steps),
        "may": may,
        "may_be_normal": may[Action.RESOLVE]
        and cause.kind in _MAY_BE_NORMAL
        and not (cause.inferred or incident.resolution),
        "changes_url": changes_url(told.cause.node_id)
        if cause.kind in CHANGES or (not cause.of_job and cause.kind != "late")
        else None,
        "longest_text": LONGEST_TEXT,
    }
    return render(request, "incidents/incident.html", context)


def _with_depths(datasets: list[ReachedDataset]) -> Iterator[tuple[ReachedDataset, int]]:
    depths: dict[str | None, int] = {None: -1}
    for dataset in datasets:
        depths[dataset.node_id] = depths[dataset.source_id] + 1
        yield dataset, min(depths[dataset.node_id], _DEEPEST_INDENT)


@takes_a_form
def verdict_page(request: HttpRequest) -> HttpResponse:
    node_id = request.GET.get("nodeId", "")
    if request.method == "POST":
        if (verdict := request.POST.get("verdict")) not in (*VERDICTS, ""):
            raise BadRequest("verdict must be bad, normal, or empty to withdraw one.")
        with _as_page_errors():
            node_id = give_verdict(node_id, verdict or None, request.POST.get("reason", ""))
            with open_history() as history:
                opened = incident_of_mark(Sight(history, None), node_id)
        return redirect(incident_url(opened) if opened else page_url(node_id))
    with _as_page_errors(), open_history() as history:
        if (version := resolve(history, node_id).version) is None:
            raise BadRequest("nodeId must be a dataset's version.")
        given = Verdict.objects.filter(id=key_of(version.uuid)).first()
    may_write = current_caller().may(Role.WRITE, version.dataset.namespace, version.dataset.name)
    context = {"version": version, "given": given, "may_write": may_write, "longest_text": LONGEST_TEXT}
    return render(request, "incidents/verdict.html", context)

"""Try a change: edit a dataset's SQL, and see what that would break. Nothing is stored."""

from typing import Any

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from graphapp.lineage.catalog.run_details import sql_of
from graphapp.lineage.catalog.summaries import dataset_nodes
from graphapp.lineage.diff.sql import as_script, without_housekeeping
from graphapp.lineage.errors import BadQuestion, LineageError
from graphapp.lineage.node_ids import resolve
from graphapp.pages.methods import takes_a_form
from graphapp.queries.check import answer_check
from graphapp.queries.check_wording import changes_of, headline, link_of, sections
from graphapp.queries.links import site_url
from graphapp.queries.shapes.check import CheckRequest
from graphapp.store.facts import DatasetRef
from graphapp.store.history import History, open_history
from graphapp.store.security.event_filter import WITHHELD
from graphapp.util.times import parse_time

_MOST_SHOWN = 200  # of each verdict
_TONES = {"breaks": "bad", "blocked": "bad", "changes": "warn", "unknown": "plain"}


@takes_a_form
def check_page(request: HttpRequest) -> HttpResponse:
    if not (node_id := request.GET.get("nodeId")):
        raise BadRequest("The address has no nodeId, so it does not say which dataset to change.")
    with open_history() as history:
        try:
            dataset = resolve(history, node_id).dataset
        except LineageError as error:
            raise Http404(str(error)) from None
        if dataset is None:
            raise BadRequest("Only a dataset's SQL can be tried.")
        if request.method != "POST":
            return render(request, "check.html", {"dataset": dataset, "sql": _last_sql(history, dataset)})
        context = _checked(history, dataset, request.POST.get("sql", "").replace("\r\n", "\n"))
    return render(request, "check.html", context, status=400 if "error" in context else 200)


def _last_sql(history: History, dataset: DatasetRef) -> str:
    version = dataset_nodes(history, [dataset])[0].version
    runs = list(history.runs([version.run_row if version else None]).values())
    statements = [found.query for some in sql_of(history, runs).values() for found in some]
    statements = without_housekeeping(statements) or statements
    return as_script(statements).strip() if statements and WITHHELD not in statements else ""


def _checked(history: History, dataset: DatasetRef, sql: str) -> dict[str, Any]:
    context = {"dataset": dataset, "sql": sql}
    if not sql.strip():
        return context | {"error": "Enter the SQL that would build it."}
    try:
        reply = answer_check(history, CheckRequest(dataset=dataset.id, sql=sql))
    except BadQuestion as error:
        return context | {"error": str(error)}
    lists = [
        (
            title,
            _TONES[verdict],
            len(found),
            [(one, (link := link_of(one)) and site_url(link), parse_time(one.last_ran)) for one in found[:_MOST_SHOWN]],
        )
        for verdict, title, found in sections(reply)
    ]
    changes = [change for model in reply.models for change in changes_of(model)]
    return context | {"reply": reply, "headline": headline(reply), "changes": changes, "sections": lists}

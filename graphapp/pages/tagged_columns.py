"""The page of the columns that have a tag, and of those made from them."""

from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from graphapp.lineage.columns.tagged import follow_tag
from graphapp.queries.links import site_url
from graphapp.queries.tagged_columns import HOLDS, notices_of, summary_of
from graphapp.store.history import open_history

_MOST_COLUMNS = 2000
_TONES = {"tagged": "", "plain": "bad", "masked": "ok", "indirect": "plain"}


@require_safe
def tagged_columns_page(request: HttpRequest) -> HttpResponse:
    if not (tag := request.GET.get("tag")):
        raise BadRequest("The address has no tag to follow.")
    with open_history() as history:
        trace = follow_tag(history, tag, _MOST_COLUMNS)
    rows = [(one, HOLDS[one.holds], _TONES[one.holds], site_url("graph", nodeId=one.node.id)) for one in trace.columns]
    context = {"tag": tag, "rows": rows, "summary": summary_of(trace), "notices": list(notices_of(trace))}
    return render(request, "tagged_columns.html", context)

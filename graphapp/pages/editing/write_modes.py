"""List the declared write modes, and declare or withdraw one."""

from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from graphapp.access.caller import Role, current_caller
from graphapp.curation.changes import Target
from graphapp.curation.write_modes import MODE_NAMES, MODES, declarations, declare_mode
from graphapp.lineage.errors import NotFound
from graphapp.pages.methods import takes_a_form
from graphapp.queries.links import site_url
from graphapp.store.history import open_history


@takes_a_form
def write_modes_page(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _declare(request)
    with open_history() as history:
        rows = [
            (named, row, MODE_NAMES[row.mode], current_caller().may(Role.WRITE, named.namespace, named.name))
            for named, row in declarations(history)
        ]
    return render(request, "editing/write_modes.html", {"rows": rows})


def _declare(request: HttpRequest) -> HttpResponse:
    kind, namespace, name = (request.GET.get(part, "") for part in ("kind", "namespace", "name"))
    mode = request.POST.get("mode")
    if kind not in ("dataset", "job") or mode not in (*MODES, ""):
        raise BadRequest("Give a kind (dataset or job), a namespace, a name, and a mode (append, overwrite or none).")
    try:
        declare_mode(Target(kind, namespace, name), mode or None)
    except NotFound as error:
        raise Http404(str(error)) from None
    back = request.headers.get("Referer", "")
    return redirect(back if url_has_allowed_host_and_scheme(back, {request.get_host()}) else site_url("write-modes"))

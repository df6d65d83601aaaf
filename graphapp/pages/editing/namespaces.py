"""The list of namespaces, the page of one, and the list of what is hidden."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from graphapp.access.caller import Role, current_caller
from graphapp.curation.hiding import hide_namespace, unhide_namespace
from graphapp.curation.notes import save_namespace
from graphapp.lineage.errors import NotFound
from graphapp.lineage.hidden import all_hidden
from graphapp.lineage.history import open_history
from graphapp.lineage.namespaces import all_namespaces, find_namespace
from graphapp.lineage.overview import namespace_rows
from graphapp.pages.editing.forms import NamespaceForm
from graphapp.pages.links import site_url
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage


@require_safe
def namespaces_page(request: HttpRequest) -> HttpResponse:
    page = NumberedPage(request)
    with open_history() as history:
        sizes = {row.name: row for row in namespace_rows(history)}
        listed = [(one, sizes[one.name]) for one in all_namespaces(history) if not one.hidden]
    rows, pager = page.cut(listed[page.offset :], len(listed))
    return render(request, "editing/namespaces.html", {"rows": rows, "pager": pager, "total": len(listed)})


@takes_a_form
def namespace_page(request: HttpRequest) -> HttpResponse:
    with open_history() as history:
        try:
            namespace = find_namespace(history, request.GET.get("name", ""))
        except NotFound as error:
            raise Http404(str(error)) from None
    here, action = site_url("namespace", name=namespace.name), request.POST.get("action")
    if action == "hide":
        hide_namespace(namespace.name)
        return redirect(here)
    if action == "unhide":
        unhide_namespace(namespace.name, with_contents=True)
        return redirect(site_url("hidden") if request.POST.get("from") == "hidden" else here)
    initial = {"description": namespace.description, "owner": namespace.owner}
    form = NamespaceForm(request.POST if request.method == "POST" else None, initial=initial, label_suffix="")
    if form.is_valid():
        save_namespace(namespace.name, form.cleaned_data["owner"], form.cleaned_data["description"])
        return redirect(here if namespace.hidden else site_url("namespaces"))
    context = {"namespace": namespace, "form": form, "may_edit": current_caller().may(Role.WRITE, namespace.name)}
    return render(request, "editing/namespace.html", context, status=400 if form.errors else 200)


@require_safe
def hidden_page(request: HttpRequest) -> HttpResponse:
    page, caller = NumberedPage(request), current_caller()
    with open_history() as history:
        hidden = all_hidden(history)
    shown, pager = page.cut(hidden[page.offset :], len(hidden))
    rows = [(one, caller.may(Role.WRITE, one.namespace, one.name)) for one in shown]
    return render(request, "editing/hidden.html", {"rows": rows, "pager": pager, "total": len(hidden)})

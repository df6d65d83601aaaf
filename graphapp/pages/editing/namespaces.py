"""The list of namespaces, the page of one, and the list of what is hidden."""

from collections.abc import Callable
from functools import partial

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe

from graphapp.access.caller import Role, current_caller
from graphapp.curation.hiding import hide_namespace, unhide_namespace
from graphapp.curation.notes import save_namespace
from graphapp.lineage.catalog.hidden import all_hidden
from graphapp.lineage.catalog.namespaces import NamespaceFact, all_namespaces, find_namespace
from graphapp.lineage.catalog.overview import namespace_rows
from graphapp.lineage.errors import NotFound
from graphapp.pages.editing.forms import NamespaceForm
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage
from graphapp.queries.links import site_url
from graphapp.store.history import History, open_history
from graphapp.store.write_lock import write_transaction

_HIDING: dict[str, Callable[[str], None]] = {
    "hide": hide_namespace,
    "unhide": partial(unhide_namespace, with_contents=True),
}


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
    form = NamespaceForm(request.POST if request.method == "POST" else None, _texts(namespace))
    if form.is_valid():
        action = request.POST.get("action", "")
        with write_transaction():
            if action not in _HIDING or form.was_shown:
                _save(namespace.name, form)
            if action in _HIDING and not form.conflicts:
                _HIDING[action](namespace.name)
        if not form.conflicts:
            if request.POST.get("from") == "hidden":
                return redirect(site_url("hidden"))
            stays = action in _HIDING or namespace.hidden
            return redirect(site_url("namespace", name=namespace.name) if stays else site_url("namespaces"))
    context = {"namespace": namespace, "form": form, "may_edit": current_caller().may(Role.WRITE, namespace.name)}
    return render(request, "editing/namespace.html", context, status=form.status)


def _texts(namespace: NamespaceFact) -> dict[str, str | None]:
    return {"description": namespace.description, "owner": namespace.owner}


def _save(name: str, form: NamespaceForm) -> None:
    """Under the write lock, so that nobody saves between the comparison and the change."""
    current_caller().require(Role.WRITE, name)
    current = _texts(find_namespace(History(), name))
    if (changes := form.changes_to(current)) and not form.conflicts:
        save_namespace(name, **current | changes)


@require_safe
def hidden_page(request: HttpRequest) -> HttpResponse:
    page, caller = NumberedPage(request), current_caller()
    with open_history() as history:
        hidden = all_hidden(history)
    shown, pager = page.cut(hidden[page.offset :], len(hidden))
    rows = [(one, caller.may(Role.WRITE, one.namespace, one.name)) for one in shown]
    return render(request, "editing/hidden.html", {"rows": rows, "pager": pager, "total": len(hidden)})

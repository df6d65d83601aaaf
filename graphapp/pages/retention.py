"""Pin a version, list the pins, and erase a namespace or a run."""

from django import forms
from django.core.exceptions import BadRequest
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from graphapp.access.caller import Role, current_caller
from graphapp.lineage.errors import LineageError, NotFound
from graphapp.models import Erasure
from graphapp.models.db.disk_space import NoRoom
from graphapp.operations.retention import erasing, pins
from graphapp.pages.methods import takes_a_form
from graphapp.queries.links import site_url
from graphapp.store.history import open_history


@takes_a_form
def pins_page(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _set_pin(request)
    with open_history() as history:
        return render(request, "upkeep/pins.html", {"pins": list(pins.pinned_versions(history).items())})


def _set_pin(request: HttpRequest) -> HttpResponse:
    try:
        with open_history() as history:
            version = pins.version_to_pin(history, request.POST.get("nodeId", ""))
    except NotFound as error:
        raise Http404(str(error)) from None
    except LineageError as error:
        raise BadRequest(str(error)) from None
    pins.set_pinned(version, request.POST.get("action") == "pin")
    back = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(back, {request.get_host()})
    return redirect(back if is_ours else site_url("pins"))


class _EraseForm(forms.Form):
    kind = forms.ChoiceField(label="What", choices=Erasure.Kind.choices)
    name = forms.CharField(label="Namespace or run id", strip=False)


class _ConfirmForm(forms.Form):
    again = forms.CharField(label="Type it again to confirm", strip=False)


@takes_a_form
def erase_page(request: HttpRequest) -> HttpResponse:
    """The first post shows what would be erased, and the second confirms it."""
    current_caller().require(Role.ADMIN)
    initial = {key: request.GET.get(key) for key in ("kind", "name")}
    form = _EraseForm(request.POST if request.method == "POST" else None, initial=initial, label_suffix="")
    confirm = _ConfirmForm(request.POST if "again" in request.POST else None, label_suffix="")
    preview = None
    if form.is_valid():
        kind, name = form.cleaned_data["kind"], form.cleaned_data["name"]
        try:
            if confirm.is_valid() and _request_erasure(kind, name, confirm):
                return redirect(site_url("admin/erase", asked="1"))
            preview = erasing.preview_erasure(kind, name)
        except LineageError as error:
            form.add_error("name", str(error))
    context = {
        "form": form,
        "confirm": confirm,
        "preview": preview,
        "pending": list(Erasure.objects.order_by("id")),
        "asked": "asked" in request.GET and request.method == "GET",
    }
    return render(request, "upkeep/erase.html", context, status=400 if form.errors or confirm.errors else 200)


def _request_erasure(kind: str, name: str, confirm: _ConfirmForm) -> bool:
    if confirm.cleaned_data["again"] != name:
        confirm.add_error("again", "The two differ, so nothing was erased.")
        return False
    try:
        erasing.request_erasure(kind, name)
    except NoRoom as error:
        confirm.add_error("again", f"Nothing was erased. {error}")
    return not confirm.errors

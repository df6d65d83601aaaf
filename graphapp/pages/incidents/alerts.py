"""The admin's page of alert routes, with what has been sent and what has failed."""

from django.db.models import Count, Max, Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from graphapp.access.caller import Role, current_caller
from graphapp.access.grants import BadInput
from graphapp.lineage.incidents.wording import LABELS
from graphapp.models import Alert, AlertRoute
from graphapp.operations.alerts import destinations, routes
from graphapp.pages.methods import takes_a_form
from graphapp.pages.paging import NumberedPage
from graphapp.queries.links import site_url

_LISTS = ("namespaces", "owners", "tags")
_FAILING = Q(alerts__state=Alert.State.SENDING) & ~Q(alerts__error="")


@takes_a_form
def alerts_page(request: HttpRequest) -> HttpResponse:
    current_caller().require(Role.ADMIN)
    error, done, typed = None, "", {"wait_seconds": routes.DEFAULT_WAIT_SECONDS, "kinds": []}
    form, action = request.POST, request.POST.get("action")
    try:
        if action == "save":
            typed = {**form.dict(), "destination": "", "kinds": form.getlist("kinds")}
            route_id = _number(form, "id") if form.get("id") else None
            routes.save_route(_settings_in(form), request.build_absolute_uri(site_url("")), route_id)
        elif action == "remove":
            routes.remove_route(_number(form, "id"))
        elif action == "test":
            routes.try_route(_number(form, "id"))
            done = "The test message was delivered."
        elif request.method == "POST":
            raise BadInput("The form names no action.")
        elif request.GET.get("id"):
            route = routes.find_route(_number(request.GET, "id"))
            typed = {name: getattr(route, name) for name in ("id", "name", "kinds", "wait_seconds")}
            typed |= {name: "\n".join(getattr(route, name)) for name in _LISTS}
        if action in ("save", "remove"):
            return redirect(site_url("admin/alerts"))
    except (BadInput, destinations.NotDelivered) as refusal:
        error = refusal
    listed = AlertRoute.objects.annotate(failing=Count("alerts", filter=_FAILING), last_sent=Max("alerts__sent_at"))
    page = NumberedPage(request, 20)
    alerts, pager = page.cut(
        list(Alert.objects.select_related("route").order_by("-id")[page.offset :][: page.size + 1])
    )
    context = {
        "routes": [(route, destinations.kind_of(route.destination)) for route in listed.order_by("name", "id")],
        "alerts": alerts,
        "pager": pager,
        "kinds": LABELS,
        "typed": typed,
        "error": error,
        "done": done,
    }
    status = 200 if error is None else 400 if isinstance(error, BadInput) else 502
    return render(request, "incidents/alerts.html", context, status=status)


def _number(form: QueryDict, name: str) -> int:
    text = form.get(name, "")
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise BadInput(f"{name} must be a whole number.")
    return int(text)


def _settings_in(form: QueryDict) -> routes.RouteSettings:
    namespaces, owners, tags = (
        [line.strip() for line in form.get(name, "").splitlines() if line.strip()] for name in _LISTS
    )
    wait = _number(form, "wait_seconds") if "wait_seconds" in form else routes.DEFAULT_WAIT_SECONDS
    return routes.RouteSettings(
        form.get("name", ""), form.get("destination", ""), namespaces, owners, tags, form.getlist("kinds"), wait
    )
